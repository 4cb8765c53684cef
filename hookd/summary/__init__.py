"""Turns a prompt into a tab title of three to five words, by rules alone."""

from hookd.summary.title import summarise

__all__ = ["summarise"]
