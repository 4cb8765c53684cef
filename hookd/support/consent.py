"""The words with which a user approves a blocked call."""

import re

_CODE = r"\b[a-z][0-9][a-z0-9]{4}(?![\w-])"  # A slip near a code's end is still an answer.
_WHOLE_CODE = r"\b(?:[a-z][2-9]){3}\b"
_GAP = r"""[\s,.;:!&+*`'"“”‘’]"""
_YES = r"(?:y|yes|yep|yeah|ok(?:ay)?|sure|go ahead|do it|allow it|confirm)\b"
_COURTESY = rf"{_YES}|(?:please|pls|thanks|thx|thank you|and|both|codes?|i)\b"
_FILLER = rf"{_GAP}|{_COURTESY}|[-–—•()]"
_APPROVE = r"(?<![\w-])approved?\b"
_MISSPELT = r"\bap+rov\w{0,2}\b"
_MAX_REPLY = 1000

APPROVAL = rf"{_APPROVE}(?:{_GAP}|{_COURTESY}){{1,{_MAX_REPLY}}}+{_CODE}"
"""Every reply holds this, in some letter case."""
_REPLY = rf"(?>{_FILLER})*+{APPROVAL}(?>{_CODE}|{_FILLER}|{_APPROVE})*+"
_ATTEMPT = rf"(?>{_CODE}|{_FILLER}|{_MISSPELT}|\W|hookctl)++"


def codes_in(prompt: str) -> list[str]:
    """Only a whole prompt counts, so that pasting a refusal, which quotes one, approves nothing."""
    if not _is(_REPLY, prompt):
        return []
    return list(dict.fromkeys(re.findall(_CODE, prompt.upper(), re.IGNORECASE)))


def is_attempt(prompt: str, *, is_awaited: bool) -> bool:
    """The prompt is an approval, right or wrong, and nothing else. A bare yes is, if one is due."""
    telling = f"{_WHOLE_CODE}|{_MISSPELT}|\\b{_YES}" if is_awaited else _WHOLE_CODE
    return _is(_ATTEMPT, prompt) and bool(re.search(telling, prompt, re.IGNORECASE))


def holds_approval(prompt: str) -> bool:
    """Among other words, which void it."""
    return bool(re.search(rf"(?i)(?<!not )(?<!n't )(?<!n’t ){APPROVAL}", prompt[:_MAX_REPLY]))


def _is(pattern: str, prompt: str) -> bool:
    return len(prompt) <= _MAX_REPLY and bool(re.fullmatch(pattern, prompt, re.IGNORECASE))
