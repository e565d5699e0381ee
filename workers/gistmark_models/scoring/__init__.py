"""Content and Wording scores for summaries. Start at `scorer.Scorer`."""
