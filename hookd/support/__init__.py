"""Plumbing that knows nothing of agents: files, locks, the log, redaction, text and threads."""
