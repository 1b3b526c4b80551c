"""Works out what a write changes, in the same way for every store."""
