"""Printing. Text that passes through here stays text: no escape or markup in it takes effect."""

import json
import re
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

# Control characters but tab and newline, and the marks that reorder text on the screen.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 100) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def say(text: str = "") -> None:
    print(plain(text))


def complain(text: str) -> None:
    sys.stdout.flush()
    print(plain(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_json_array(values: Iterable[object]) -> bool:
    """One element a line, so that memory stays flat. Returns whether there were any."""
    separator = "[\n"
    for value in values:
        print(separator, json.dumps(value), sep="", end="")
        separator = ",\n"
    print("[]" if separator == "[\n" else "\n]")
    return separator != "[\n"


def latest(items: Iterable[T], limit: int | None) -> Iterable[T]:
    """The last `limit` items; all for 0. With no limit given, a screenful and a word about it."""
    if limit == 0:
        return items
    last = deque(enumerate(items, 1), maxlen=limit or 50)
    if limit is None and last and last[-1][0] > len(last):
        complain(f"The latest {len(last)} of {last[-1][0]:,}; --limit 0 shows all.")
    return [item for _, item in last]


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Wrapped to fit a terminal; in a pipe, one row a line."""
    cells = [[plain(str(cell)) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
        for row in (headings, *cells):
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        return

    import os

    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(
        box=None, pad_edge=False, header_style="" if os.environ.get("NO_COLOR") else "bold"
    )
    for index, heading in enumerate(headings):
        narrow = all(len(row[index]) <= 20 for row in cells)
        grid.add_column(heading, overflow="fold", no_wrap=narrow)
    for row in cells:
        grid.add_row(*map(Text, row))
    Console().print(grid)


def local_time(timestamp: str) -> str:
    from hookd.support.timestamps import local

    return f"{local(timestamp):%Y-%m-%d %H:%M:%S}"


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
