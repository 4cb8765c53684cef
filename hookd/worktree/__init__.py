"""Projects, and the one reader of git."""
