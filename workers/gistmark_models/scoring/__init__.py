"""Content and Wording scores for summaries. Start at `loading.load_scorer`."""
