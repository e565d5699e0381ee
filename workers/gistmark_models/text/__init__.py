"""Reading files and preparing text, for every model."""
