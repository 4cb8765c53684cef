"""JSON as agents really send it.

A flaw in one corner of a payload must not hide the command in another, so what the strict decoder
refuses is repaired and read again.
"""

import json
import re
from typing import Any

import msgspec

MAX_DEPTH = 200
"""When a payload is too deep to read, what lies below this depth is dropped."""
_MAX_TOKENS = 100_000  # bounds the time spent on that repair

_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)
_TOKEN = re.compile(r'"(?>[^"\\]++|\\.)*+"?|\[+|\]+|[{}]', re.DOTALL)
_decode = msgspec.json.Decoder().decode


def decode(data: bytes | memoryview) -> Any:
    """The JSON value in `data`. Raises ValueError, whose message quotes none of it."""
    try:
        return _decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        text = _ESCAPE.sub(_replace_lone_surrogate, str(data, "utf-8-sig", "replace"))
    try:
        try:
            return _loads(text)
        except RecursionError:
            return _loads(_without_depths(text))
    except (ValueError, RecursionError):
        raise ValueError("not JSON" if text.strip() else "empty") from None


def _loads(text: str) -> Any:
    def number(digits: str) -> float:
        return int(digits) if len(digits) < 19 else float(digits)

    return json.loads(text, strict=False, parse_int=number)


def _replace_lone_surrogate(escape: re.Match[str]) -> str:
    return "\ufffd" if escape[1] else escape[0]


def _without_depths(text: str) -> str:
    kept = []
    depth = resume = 0
    for count, token in enumerate(_TOKEN.finditer(text)):
        if count > _MAX_TOKENS:
            raise ValueError
        first, run = text[token.start()], token.end() - token.start()
        if first in "[{":
            if depth <= MAX_DEPTH < depth + run:
                kept += [text[resume : token.start() + MAX_DEPTH - depth], "null"]
            depth += run
        elif first in "]}":
            if depth - run <= MAX_DEPTH < depth:
                resume = token.start() + depth - MAX_DEPTH
            depth -= run
    return "".join([*kept, text[resume:]])
