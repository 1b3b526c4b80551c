"""Readers of the RDF syntaxes."""
