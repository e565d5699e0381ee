"""LEAR Lab's scorer: two Longformers that read the summary, then the reading."""
