"""Measure replies against questions whose answers are known."""
