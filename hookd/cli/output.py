"""Printing. Text that passes through here stays text: no escape or markup in it takes effect."""

import json
import os
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from typing import TypeVar

from hookd.support.text import escaped, shortened
from hookd.support.timestamps import local

T = TypeVar("T")


def one_line(text: str, width: int = 100) -> str:
    return shortened(" ".join(text.split()), width)


def say(text: str = "") -> None:
    print(escaped(text))


def complain(text: str) -> None:
    sys.stdout.flush()
    print(escaped(text), file=sys.stderr)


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
    cells = [[escaped(str(cell)) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
        for row in (headings, *cells):
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        return

    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    style = "" if os.environ.get("NO_COLOR") else "bold"
    grid = Table(box=None, pad_edge=False, header_style=style)
    for index, heading in enumerate(headings):
        narrow = all(len(row[index]) <= 20 for row in cells)
        grid.add_column(heading, overflow="fold", no_wrap=narrow)
    for row in cells:
        grid.add_row(*map(Text, row))
    Console().print(grid)


def local_time(timestamp: str) -> str:
    return f"{local(timestamp):%Y-%m-%d %H:%M:%S}"
