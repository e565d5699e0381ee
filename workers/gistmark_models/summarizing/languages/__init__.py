"""Summaries in other languages, after Dou, Kumar and Tsvetkov (2020)."""
