"""Following a script without running it."""
