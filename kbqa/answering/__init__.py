"""One question, one way through: link, list the readings, rank them, then decline or answer."""
