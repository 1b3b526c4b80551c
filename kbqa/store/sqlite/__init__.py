"""The embedded store: a folder that holds one SQLite database. ../README.md describes the format."""
