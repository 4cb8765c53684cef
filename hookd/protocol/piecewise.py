"""Decoding a large payload without holding the interpreter's lock for long.

One call to a JSON decoder cannot be interrupted, and takes 10 to 600 ms on 10 MB: even from a
thread it would stall every other chat. So the text is cut at commas into runs, and each run is
decoded by itself, between brackets that stand for the lists and objects that are open around it.
The inside of a long string is left out of its run, and decoded in pieces too.

Millions of small values would also leave the daemon's memory in fragments for good. They come as
long lists in a tool's result, of which hookd reads only the start, so the rest is kept as JSON.
"""

import codecs
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from hookd.protocol import bulky, lenient

LARGE = 64 << 10
_PIECE = 16 << 10
MEMBERS_READ = 100
"""Of a long list in a tool's result. Nothing may look at the members after these."""
_RESULT = "tool_response"
_ESCAPE = len(r"\u0000")
_SURROGATE_PAIR = re.compile(rb"\\ud[89ab]..\\ud[c-f]", re.IGNORECASE)
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_CLOSING = bytes.maketrans(b"[{", b"]}")


class _Irregular(Exception):
    """It is nested too deeply, or repeats the key of a large value."""


class _Run(NamedTuple):
    text: bytes
    """From one comma up to another."""
    brackets: bytes
    insides: list[list[str]]
    """Of its long strings. In the text, each one's number stands between two marks."""


def decode(data: bytes | memoryview, piece_size: int = _PIECE) -> Any:
    """The same as `lenient.decode`. Call it in a thread if `data` is LARGE.

    But in a result's long list, one `Raw` may stand for many members. msgspec encodes it as those.
    """
    if len(data) <= piece_size * (LARGE // _PIECE):
        return lenient.decode(data)
    try:
        return _decode_in_runs(data, piece_size)
    except (_Irregular, RecursionError):
        return lenient.decode(data)


def _decode_in_runs(data: bytes | memoryview, piece_size: int) -> Any:
    mark, first, last = (os.urandom(16).hex() for _ in range(3))
    top: list[Any] = []
    opened: list[Any] = [top]
    brackets = b"["
    for run in _runs(data, piece_size, mark):
        closed, begun = _unmatched(run.brackets)
        if closed >= len(opened) or len(opened) + len(begun) > lenient.MAX_DEPTH:
            raise _Irregular
        # In a run, the first member of each open container is the next one, or else a stand-in.
        head = brackets.replace(b"{", b'{"%s":' % first.encode()) + b"0"
        brackets = brackets[: len(opened) - closed] + begun
        tail = (b',"%s"' if brackets.endswith(b"[") else b',"%s":0') % last.encode()
        part = lenient.decode(head + run.text + tail + brackets[::-1].translate(_CLOSING))
        _add(opened, _filled(part, mark, run.insides) if run.insides else part, first)
        del opened[len(opened) - closed :]
        _open(opened, len(begun), last)
    if len(opened) > 1 or len(top) != 1:
        raise ValueError("not JSON")
    return top[0]


def _add(opened: list[Any], part: Any, first: str) -> None:
    payload = opened[1] if opened[2:] else None
    is_in_result = isinstance(payload, dict) and payload.get(_RESULT) is opened[2]
    for whole in opened:
        if isinstance(whole, list):
            part, members = part[0], part[1:]
            if is_in_result and len(whole) >= MEMBERS_READ and members[1:]:
                members = [msgspec.Raw(msgspec.json.encode(members[:-1])[1:-1]), members[-1]]
            whole.extend(members)
        else:
            part, members = part.pop(first), part
            whole.update(members)


def _open(opened: list[Any], levels: int, last: str) -> None:
    """Follow the last members down to the stand-in at the end of a run, and remove that."""
    for _ in range(levels):
        parent = opened[-1]
        key = -1 if isinstance(parent, list) else next(reversed(parent))
        if not (parent[key] and isinstance(parent[key], list | dict)):
            raise _Irregular
        parent[key] = bulky.copy(parent[key])
        opened.append(parent[key])
    inner = opened[-1]
    if (inner.pop() if isinstance(inner, list) else inner.popitem()[0]) != last:
        raise _Irregular


def _unmatched(brackets: bytes) -> tuple[int, bytes]:
    """How many earlier containers these brackets close, and the brackets that they leave open."""
    for _ in range(lenient.MAX_DEPTH // 2):
        if b"]" not in (begun := brackets.lstrip(b"]}")) and b"}" not in begun:
            return len(brackets) - len(begun), begun
        brackets = brackets.replace(b"[]", b"").replace(b"{}", b"")
    raise _Irregular


def _runs(data: bytes | memoryview, piece_size: int, mark: str) -> Iterator[_Run]:
    texts, brackets, insides = [b","], list[bytes](), list[list[str]]()
    in_string = was_inside = False
    at = len(codecs.BOM_UTF8) if data[:3] == codecs.BOM_UTF8 else 0
    while at < len(data):
        bulky.give_way()
        piece, masked = _next_piece(bytes(data[at : at + piece_size]), piece_size)
        if is_inside := in_string and b'"' not in masked:
            if not was_inside:
                texts.append(f"{mark}{len(insides)}{mark}".encode())
                insides.append([])
            insides[-1].append(lenient.decode(b'"%s"' % piece))
            at += len(piece)
        else:
            comma = _last_comma(masked, in_string)
            texts.append(piece[:comma])
            between_quotes = masked[:comma].split(b'"')
            outside = b"".join(between_quotes[in_string::2])
            brackets.append(outside.translate(None, _ALL_BUT_BRACKETS))
            in_string = in_string == bool(len(between_quotes) % 2)
            at += len(texts[-1])
            if comma:
                yield _Run(b"".join(texts), b"".join(brackets), insides)
                texts, brackets, insides = [], [], []
        was_inside = is_inside
    yield _Run(b"".join(texts), b"".join(brackets), insides)


def _next_piece(window: bytes, full_size: int) -> tuple[bytes, bytes]:
    """The window, cut where no escape or character is split; and that without escaped quotes."""
    masked = window.replace(b"\\\\", b"\\_")  # now every backslash begins an escape
    end = len(window)
    if end == full_size:
        end -= _ESCAPE
        if (escape := masked.rfind(b"\\", end - _ESCAPE, end)) >= 0:
            end = escape - _ESCAPE if _SURROGATE_PAIR.match(masked, escape - _ESCAPE) else escape
        else:
            starts = (at for at in range(end, end - 4, -1) if window[at] & 0xC0 != 0x80)
            end = next(starts, end)
    return window[:end], masked[:end].replace(b'\\"', b"\\_")


def _last_comma(masked: bytes, begins_in_string: bool) -> int | None:
    """Outside strings, and after the first byte."""
    end = len(masked)
    while (comma := masked.rfind(b",", 1, end)) > 0:
        if masked.count(b'"', 0, comma) % 2 == begins_in_string:
            return comma
        end = max(masked.rfind(b'"', 0, comma), 0)
    return None


def _filled(value: Any, mark: str, insides: list[list[str]]) -> Any:
    if isinstance(value, dict):
        return {_filled(k, mark, insides): _filled(v, mark, insides) for k, v in value.items()}
    if isinstance(value, list):
        return [_filled(item, mark, insides) for item in value]
    if not isinstance(value, str) or mark not in value:
        return value
    text, number, end = value.split(mark)
    for count, piece in enumerate((*insides[int(number)], end), 1):
        text += piece  # grows in place, where `join` would copy it all in one go
        if not count % 8:
            bulky.give_way()
    return text
