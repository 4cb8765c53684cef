"""One SQLite file for each project: its present `files`, a `log` of changes, their `contents`."""
