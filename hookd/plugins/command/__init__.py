"""Hooks that are commands: how one is started, what it reads, and what it meant."""
