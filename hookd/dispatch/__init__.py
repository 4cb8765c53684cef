"""An event's way through the hooks: `dispatcher` takes it in, and `phases` is what follows."""
