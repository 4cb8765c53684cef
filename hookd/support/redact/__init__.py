"""Removes secrets from text before it is stored or shown.

It looks for known formats and for values that their surroundings call secret. It does not guess
from randomness, which would take commit hashes, ids and paths with it.
"""

from collections.abc import Iterable
from functools import cache

from hookd.support.redact import code, commands, flags, formats, prose, tables
from hookd.support.redact.rule import LONG_WORD, Rule, has_long_word
from hookd.support.redact.values import MARK, Span, compiled

__all__ = ["MARK", "head", "redact", "tail"]

_MARGIN = 2048  # how far beyond an excerpt to look, so that a secret on its edge is seen whole
_MAX_PASSES = 4  # hiding one secret can bring another within reach of its flag

_RULES = [rule for kind in (formats, code, flags, commands, prose, tables) for rule in kind.RULES]
_RAREST_FIRST = "qzjxwkvybfhgumdplcnroaist"


def _hints_by_letter() -> dict[str, list[str]]:
    """Each under its rarest letter: one look at a text then rules out several."""
    groups: dict[str, list[str]] = {}
    for hint in {hint for rule in _RULES for hint in rule.hints.split("|")}:
        letter = next((it for it in _RAREST_FIRST if it in hint), hint[0])
        groups.setdefault(letter if hint.isascii() else "", []).append(hint)
    return groups


_HINTS = _hints_by_letter()
_OTHER_SCRIPTS = _HINTS.pop("")


def redact(text: str) -> str:
    """The text with `MARK` in place of each secret."""
    for _ in range(_MAX_PASSES):
        spans = _secrets(text)
        if not spans or (hidden := _hide(text, spans)) == text:
            break
        text = hidden
    return text


def head(text: str, limit: int) -> str:
    """At most `limit` characters from the start, redacted. Costs the same for any size of text."""
    if len(text) <= limit + _MARGIN:
        kept = text and redact(text)
        if len(kept) <= limit:
            return kept
    else:
        # The margin is never shown: it may end in half a secret, which no rule would know.
        kept = _hide(text[:limit], _secrets(text[: limit + _MARGIN]))
    return kept[: limit - 1] + "…" if limit > 0 else ""


def tail(text: str, limit: int) -> str:
    """At most `limit` characters from the end, redacted. Costs the same for any size of text."""
    if len(text) <= limit + _MARGIN:
        kept = redact(text)
        if len(kept) <= limit:
            return kept
    else:
        window = text[-limit - _MARGIN :]
        spans = _secrets(window)
        # A word that fills the margin may be a token whose telling start is out of sight.
        if cut_word := compiled(r"(?=\D{0,99}\d)(?=.{0,99}[A-Za-z])[\w+/=.%-]++").match(window):
            spans.append(cut_word.span())
        kept = _hide(window[_MARGIN:], ((start - _MARGIN, end - _MARGIN) for start, end in spans))
    return "…" + kept[max(len(kept) - limit + 1, 0) :] if limit > 0 else ""


def _secrets(text: str) -> list[Span]:
    """Every rule sees the original text, so that none hides what another needs to see."""
    clues = text.lower()
    if has_long_word(text):
        clues += LONG_WORD
    hints = [
        it for letter, group in _HINTS.items() if letter in clues for it in group if it in clues
    ]
    if not text.isascii():
        hints += [hint for hint in _OTHER_SCRIPTS if hint in clues]
    if not hints:
        return []
    rules = {rule for hint in hints for rule in _rules_for(hint)}
    needed = [rule for rule in rules if any(map(clues.__contains__, rule.needs))]
    return [span for rule in needed for span in rule.find(text)]


def _hide(text: str, spans: Iterable[Span]) -> str:
    """Spans may overlap, and may reach beyond either end of the text."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if end > position and start < len(text):
            if start > position or not pieces:
                pieces += text[position : max(start, 0)], MARK
            position = end
    return "".join(pieces) + text[position:]


@cache
def _rules_for(hint: str) -> list[Rule]:
    return [rule for rule in _RULES if hint in rule.hints.split("|")]
