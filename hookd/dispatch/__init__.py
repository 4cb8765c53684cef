"""An event's way through the hooks."""
