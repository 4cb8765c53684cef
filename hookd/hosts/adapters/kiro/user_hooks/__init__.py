"""Hooks that were written for Kiro: how they are declared, what they match, and what they read."""
