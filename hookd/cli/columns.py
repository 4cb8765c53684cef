"""Fitting a table to a terminal: columns go before words are cut, and every cut shows."""

import os
import re
from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

_GAP = 2
_READABLE = 32
"""A column of sentences or commands is not wrapped more narrowly while another one can go."""
_LONGEST_WORD = 48
"""A longer word, such as a URL, is cut rather than cost the table its columns."""

Columns = Mapping[str, Sequence[str]]


def print_fitted(columns: Columns, optional: Sequence[str]) -> None:
    console = Console(highlight=False)
    widths = _widths(columns, optional, console.width)
    style = "" if os.environ.get("NO_COLOR") else "bold"
    grid = Table(box=None, pad_edge=False, header_style=style)
    for heading, width in widths.items():
        grid.add_column(heading, width=width, overflow="ellipsis")
    for row in zip(*(columns[heading] for heading in widths), strict=True):
        grid.add_row(*map(_with_words_cut, row, widths.values()))
    console.print(grid)
    if hidden := [
        heading for heading in columns if heading not in widths and any(columns[heading])
    ]:
        console.print(Text(f"No room for {', '.join(hidden)}; a wider terminal or a pipe has all."))


def _with_words_cut(cell: str, width: int) -> Text:
    """In the middle, since a path or a link says most at its end."""

    def cut(word: str) -> str:
        if cell_len(word) <= width:
            return word
        start, end = (width - 1) // 3, width - 1 - (width - 1) // 3
        return (
            f"{set_cell_size(word, start).strip()}…{set_cell_size(word[::-1], end).strip()[::-1]}"
        )

    return Text(re.sub(r"\S+", lambda word: cut(word[0]), cell))


def _widths(columns: Columns, optional: Sequence[str], room: int) -> dict[str, int]:
    """Of the columns that stay."""
    whole = {heading: max(map(cell_len, [heading, *cells])) for heading, cells in columns.items()}
    widths = {}
    for heading, cells in columns.items():
        word = max((cell_len(word) for cell in cells for word in cell.split()), default=0)
        widths[heading] = min(whole[heading], max(_READABLE, min(word, _LONGEST_WORD)))

    def spare() -> int:
        return room - sum(widths.values()) - _GAP * (len(widths) - 1)

    for heading in optional:
        if spare() < 0:
            del widths[heading]
    while spare() < 0 and max(widths.values()) > 1:
        widths[max(widths, key=widths.__getitem__)] -= 1
    while spare() > 0 and (wrapped := [each for each in widths if widths[each] < whole[each]]):
        widths[min(wrapped, key=widths.__getitem__)] += 1
    return widths
