"""Decoding a large payload without holding the interpreter's lock for long.

One call to a JSON decoder cannot be interrupted, and takes 20 ms on 10 MB: even from a thread it
would stall every other chat. Nearly all of such a payload is one string, a file or a command's
output. So the inside of long strings is decoded in small pieces, and the rest as usual.
"""

import os
import re
import time
from typing import Any

from hookd.protocol import lenient

LARGE = 256 << 10
_PIECE = 64 << 10
_ESCAPE = len(r"\u0000")
_SURROGATE_PAIR = re.compile(rb"\\ud[89ab]..\\ud[c-f]", re.IGNORECASE)


def decode(data: bytes | memoryview, piece_size: int = _PIECE) -> Any:
    """The same as `lenient.decode`. Call it in a thread if `data` is LARGE."""
    if len(data) <= piece_size:
        return lenient.decode(data)
    mark = os.urandom(16).hex()
    skeleton: list[bytes] = []
    insides: list[list[str]] = []
    in_string = was_inside = False
    at = 0
    while at < len(data):
        piece, quotes = _next_piece(bytes(data[at : at + piece_size]), piece_size)
        at += len(piece)
        _give_way(piece)
        if (is_inside := in_string and not quotes) and not was_inside:
            skeleton.append(f"{mark}{len(insides)}{mark}".encode())
            insides.append([])
        if is_inside:
            insides[-1].append(lenient.decode(b'"%s"' % piece))
        else:
            skeleton.append(piece)
        in_string, was_inside = in_string != bool(quotes % 2), is_inside
    value = lenient.decode(b"".join(skeleton))
    try:
        return _filled(value, mark, insides) if insides else value
    except RecursionError:
        return lenient.decode(data)


def _give_way(piece: bytes | str) -> None:
    """The event loop needs the lock back after each system call, and would queue every time."""
    if len(piece) > _PIECE // 8:
        time.sleep(0.0001)


def _next_piece(window: bytes, full_size: int) -> tuple[bytes, int]:
    """The window, cut where no escape or character is split, and how many real quotes it has."""
    masked = window.replace(b"\\\\", b"\\_")  # now every backslash begins an escape
    end = len(window)
    if end == full_size:
        end -= _ESCAPE
        if (escape := masked.rfind(b"\\", end - _ESCAPE, end)) >= 0:
            end = escape - _ESCAPE if _SURROGATE_PAIR.match(masked, escape - _ESCAPE) else escape
        else:
            starts = (at for at in range(end, end - 4, -1) if window[at] & 0xC0 != 0x80)
            end = next(starts, end)
    return window[:end], masked.count(b'"', 0, end) - masked.count(b'\\"', 0, end)


def _filled(value: Any, mark: str, insides: list[list[str]]) -> Any:
    if isinstance(value, dict):
        return {_filled(k, mark, insides): _filled(v, mark, insides) for k, v in value.items()}
    if isinstance(value, list):
        return [_filled(item, mark, insides) for item in value]
    if not isinstance(value, str) or mark not in value:
        return value
    text, number, end = value.split(mark)
    for piece in (*insides[int(number)], end):
        text += piece  # grows in place, where `join` would copy it all in one go
        _give_way(piece)
    return text
