"""Readers of rows and columns, which hold either triples or a table."""
