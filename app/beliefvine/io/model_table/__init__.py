"""A model as a table, with a row for each node or seed."""
