"""The daemon. An event's path reads from `server` through `dispatcher` to the hooks."""
