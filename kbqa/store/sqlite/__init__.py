"""The embedded store: a folder that holds one SQLite database. docs/storage.md describes the format."""
