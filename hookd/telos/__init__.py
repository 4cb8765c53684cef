"""The user's TELOS folder: the context that is made of it, and its backups."""
