"""The words with which a user approves a blocked call."""

import re

_CODE = r"\b[a-z][0-9][a-z0-9]{4}(?![\w-])"  # A slip near a code's end is still an answer.
_GAP = r"""[\s,.;:!&+*`'"“”‘’]"""
_COURTESY = r"(?:please|pls|thanks|thank you|yes|ok(?:ay)?|sure|go ahead|and|both|codes?|i)\b"
_APPROVE = r"(?<![\w-])approved?\b"
_MAX_REPLY = 1000

APPROVAL = rf"{_APPROVE}(?:{_GAP}|{_COURTESY}){{1,{_MAX_REPLY}}}+{_CODE}"
"""Every reply holds this, in some letter case."""
REPLY = rf"(?:{_GAP}|{_COURTESY})*+{APPROVAL}(?:{_GAP}|{_COURTESY}|{_APPROVE}|{_CODE})*+"


def codes_in(prompt: str) -> list[str]:
    """Only a whole prompt counts, so that pasting a refusal, which quotes one, approves nothing."""
    if len(prompt) > _MAX_REPLY or not re.fullmatch(REPLY, prompt, re.IGNORECASE):
        return []
    return list(dict.fromkeys(re.findall(_CODE, prompt.upper(), re.IGNORECASE)))


def looks_like_approval(prompt: str) -> bool:
    """It holds a code, begins with the word, or is a bare yes."""
    start = rf"\A(?:{_GAP}|{_COURTESY})*+(?:ap+rov|(?<=\S)\s*\Z)"
    return bool(re.search(rf"(?i){start}|{APPROVAL}|\b(?:[a-z]\d){{3}}\b", prompt[:_MAX_REPLY]))
