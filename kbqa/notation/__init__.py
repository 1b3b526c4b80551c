"""Query trees in a short notation, with labels in the place of ids. Training and definitions use it."""
