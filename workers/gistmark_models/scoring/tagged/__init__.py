"""The default scorer: a small encoder reads the summary, tagged with what it copies."""
