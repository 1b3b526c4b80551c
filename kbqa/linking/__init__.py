"""From the words of a question to the entities and values that they name."""
