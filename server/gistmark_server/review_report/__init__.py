"""The report on a whole set of reviews."""
