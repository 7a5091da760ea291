"""The model as a table."""
