"""Shared sequence parts."""
