"""Outline and summarise a reading, after StructSum (Balachandran et al. 2021)."""
