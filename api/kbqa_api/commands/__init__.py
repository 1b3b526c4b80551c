"""One module for each command, or pair of commands. Heavy imports wait until a command runs."""
