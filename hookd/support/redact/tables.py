"""Secrets in tables: beside their label in a row, or below it in a column."""

from collections.abc import Iterator
from typing import NamedTuple

from hookd.support.redact.labels import HINTS, Kind, Label, labels_in
from hookd.support.redact.rule import Rule
from hookd.support.redact.values import Span, compiled, may_be_secret

# The cells of Markdown and of database clients, then of TSV, of aligned text and of CSV.
_CELLS = r"[^|│]++", r"[^\t]++", r"(?>\S| (?=\S))++", r"[^,;]++"
_SEPARATORS = ("|", "│"), ("\t",), ("  ",), (",", ";")
_RULER = r"[ \t|│:+=─┼├┤-]*+"
_HEADING = r"(?u:[\w ()/.#-]{0,40})"
_PADDING = " \t\r*`\"'"


class _Cell(NamedTuple):
    start: int
    text: str

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)


def _in_tables(text: str) -> Iterator[Span]:
    labels = labels_in(text)[::-1]
    columns: dict[int, Label] = {}
    style = width = end = 0
    lines = text.split("\n") if labels else []
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        start, end = end, end + len(line) + 1
        own = []
        while labels and labels[-1].start < end:
            own.append(labels.pop())
        if not (own or columns) or _is_ruler(line):
            continue
        if columns and len(cells := _cells(line, start, style)) == width:
            yield from (cells[n].span for n, it in columns.items() if _fits(cells[n], it, style))
            continue
        style = next((n for n, it in enumerate(_SEPARATORS) if any(map(line.__contains__, it))), 0)
        cells = _cells(line, start, style)
        labelled = _labelled(cells, own)
        is_row = line.lstrip().startswith(("|", "│")) or style == 1
        if is_row and not _is_ruler(below):
            yield from _beside(cells, labelled)
        is_heading = len(cells) > 1 and all(compiled(_HEADING).fullmatch(c.text) for c in cells)
        # Without a ruler, a row that begins with a label is more likely one of a list of pairs.
        is_heading &= _is_ruler(below) or (style > 0 and 0 not in labelled and ", " not in line)
        columns, width = labelled if is_heading else {}, len(cells)


def _beside(cells: list[_Cell], labelled: dict[int, Label]) -> Iterator[Span]:
    label = None
    for index, cell in enumerate(cells):
        is_pair = index - 1 in labelled and index == len(cells) - 1
        if label and (_fits(cell, label, 0) if is_pair else label.fits(cell.text)):
            yield cell.span
        label = labelled.get(index, label)


def _fits(cell: _Cell, label: Label, style: int) -> bool:
    """Any one word may be a password, if the table is surely a table."""
    if label.kind is Kind.PASSWORD and style != 2 and " " not in cell.text:
        return may_be_secret(cell.text)
    return label.fits(cell.text)


def _labelled(cells: list[_Cell], labels: list[Label]) -> dict[int, Label]:
    """The cells that are a label and little else."""
    found, index = {}, 0
    for label in labels:
        while index < len(cells) and cells[index].span[1] < label.end:
            index += 1
        if index < len(cells) and len(cells[index].text) <= 40:
            rest = cells[index].text[label.end - cells[index].start :]
            if not label.is_english or rest[:2].strip() in ("", "(", ":"):
                found[index] = label
    return found


def _cells(line: str, offset: int, style: int) -> list[_Cell]:
    cells = []
    for found in compiled(_CELLS[style]).finditer(line):
        padding = len(found[0]) - len(found[0].lstrip(_PADDING))
        cells.append(_Cell(offset + found.start() + padding, found[0].strip(_PADDING)))
    return cells


def _is_ruler(line: str) -> bool:
    return ("--" in line or "─" in line or "-|" in line) and bool(compiled(_RULER).fullmatch(line))


RULES = (Rule(HINTS, _in_tables, needs=("\n", "|", "│", "\t")),)
