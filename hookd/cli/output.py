"""Printing. Text that passes through here stays text: no escape or markup in it takes effect."""

import json
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from typing import TypeVar

from hookd.cli.wrapping import fitted
from hookd.support.text import escaped, shortened
from hookd.support.timestamps import local

T = TypeVar("T")


def one_line(text: str, width: int = 100) -> str:
    return shortened(" ".join(text.split()), width)


def say(text: str = "", label: str = "") -> None:
    print(fitted(escaped(text), sys.stdout, label))


def say_verbatim(text: str) -> None:
    """For what a line break would falsify, such as a diff."""
    print(escaped(text))


def complain(text: str) -> None:
    sys.stdout.flush()
    print(fitted(escaped(text), sys.stderr), file=sys.stderr)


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
    last = deque(enumerate(items, 1), maxlen=min(limit or 50, sys.maxsize))
    if limit is None and last and last[-1][0] > len(last):
        complain(f"The latest {len(last)} of {last[-1][0]:,}; --limit 0 shows all.")
    return [item for _, item in last]


def table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], optional: Sequence[str] = ()
) -> None:
    """In a pipe, one row a line. A narrow terminal loses the `optional` columns, in that order."""
    cells = [[escaped(str(cell)).replace("\n", " ") for cell in row] for row in rows]
    if sys.stdout.isatty():
        from hookd.cli.columns import print_fitted

        print_fitted({name: [row[i] for row in cells] for i, name in enumerate(headings)}, optional)
        return
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    for row in (headings, *cells):
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def local_time(timestamp: str) -> str:
    return f"{local(timestamp):%Y-%m-%d %H:%M:%S}"
