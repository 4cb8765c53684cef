"""Sentences for a terminal, broken between words."""

import shutil
import sys
import textwrap

from hookd.support.text import escaped

_WIDEST = 120


def wrapped(text: str, label: str = "") -> str:
    """Hanging from `label`. A path is never broken, and in a pipe nothing is, for grep's sake."""
    if not sys.stdout.isatty():
        return label + text
    return hanging(escaped(text), label, min(shutil.get_terminal_size().columns, _WIDEST))


def hanging(text: str, label: str, width: int) -> str:
    return textwrap.fill(
        text,
        width,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )
