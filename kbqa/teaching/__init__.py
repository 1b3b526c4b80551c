"""Makes the glossary's entries from what a user says, and lists, removes and imports them."""
