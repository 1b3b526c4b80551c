"""Keeps the index and the embedding built, so that nobody has to run a command on the server."""
