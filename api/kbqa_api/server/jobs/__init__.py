"""Uploads that load in the background, each in a process of its own."""
