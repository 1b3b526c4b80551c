"""Readings beyond one fact: the path decoder builds them from the moves that the graph offers."""
