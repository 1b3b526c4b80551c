"""Many questions at once: a batch is shared among processes."""
