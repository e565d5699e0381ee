"""Aspect ratings for reviews, and the sentences that explain them. Start at `model`."""
