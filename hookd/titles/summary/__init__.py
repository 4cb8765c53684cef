"""Turns a prompt into a tab title of three to five words, by rules alone.

`excerpt` takes the prompt's two ends and tells what was typed from what was pasted. `words` cuts
the typed part into clauses, `request` finds the one that asks for something and `phrase` shortens
it. `errors` names what a pasted trace is about. `foreign` and `unspaced` serve other languages.
"""

from hookd.titles.summary.title import summarise

__all__ = ["summarise"]
