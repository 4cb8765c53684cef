"""The policy on paths."""
