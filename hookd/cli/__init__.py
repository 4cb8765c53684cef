"""`hookctl`. Only the module of the command that is called gets loaded."""
