"""The typed query: its enumeration, execution and SPARQL."""
