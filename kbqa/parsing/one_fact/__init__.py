"""CFO: the readings of a question as one fact, from its likely subjects and the paths that they have."""
