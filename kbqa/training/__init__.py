"""Training the model, and adapting it to one graph."""
