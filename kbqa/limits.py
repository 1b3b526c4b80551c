"""Limits and defaults of asking, shared by every interface."""

MAX_QUESTION_LENGTH = 500
DEFAULT_LIMIT = 100
MAX_LIMIT = 1_000_000
MAX_OFFSET = 1_000_000_000
DEFAULT_MIN_CONFIDENCE = 0.4
