"""The work journal: one entry for each turn, and one when a chat ends."""
