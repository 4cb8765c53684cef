"""Chooses the words of a title."""

import re

from hookd import redact

MAX_LENGTH = 48
_FILLER = frozenset({"a", "an", "the", "please", "ok", "yes", "thanks", "go", "ahead", "redacted"})


def summarise(prompt: str) -> str | None:
    """The title for a prompt, or None when the previous title should stay."""
    if prompt.startswith(("!", "/", "approve ")):
        return None
    words = re.findall(r"\w[\w.-]*", redact.head(prompt, 300))
    words = [word for word in words if word.lower() not in _FILLER][:5]
    if len(words) < 2:
        return None
    if words[0].lower() in ("fix", "add", "test", "review"):
        words[0] += "ing"
    title = " ".join(words)[:MAX_LENGTH]
    return title[0].upper() + title[1:]
