"""TELOS in parts, for a chat whose hook cannot carry it at once.

A part is made from the files as they are now, less the lines that the chat has had. So an edit
between two parts repeats nothing and loses nothing, and a file that turns private stops coming.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hookd.hosts.dialect import Cap
from hookd.telos.allotment import Allotment
from hookd.telos.compose import NOTHING, Page, compose, section, spelt
from hookd.telos.folder import Note

Marks = dict[str, list[int]]
"""What a part held: for each file, a checksum of each line that is not blank."""

# These state facts, since models take an order that arrives through a hook for an injection.
_FIRST = "\nThis is part 1. More of these files comes by itself, in later parts."
_TITLE = "# TELOS, part {}: more of the user's own notes"
_MORE, _LAST = "\n\nMore comes in the next part.", "\n\nThat is all."
_CONTINUED, _EDITED = " (continued)", " (edited meanwhile: the lines not shown before)"

_LONGEST_LINE = 1000  # characters; in any script, that fits in any host's hook
_TOO_LONG = re.compile(rf"^.{{{_LONGEST_LINE + 1},}}", re.M)
_PIECE = re.compile(rf".{{1,{_LONGEST_LINE - 1}}}(?: |$)|.{{{_LONGEST_LINE}}}")


class Part(NamedTuple):
    page: Page
    """Empty if there was no room for it."""
    marks: Marks


class Series:
    def __init__(self, root: str, title: str, notes: Sequence[Note], whole: Page) -> None:
        """The parts add up to `whole`, which is what a host with no cap gets of the `notes`."""
        self._root, self._title = root, title
        self.notes = [_as_shown(note, whole.shown.get(note.name, "")) for note in notes]
        self._marks = {note.name: _marks(note.text) for note in self.notes}
        self._first: tuple[Cap, int, Part] | None = None

    def part_after(self, earlier: Sequence[Marks], cap: Cap, room: int) -> Part | None:
        """None if the `earlier` parts have left nothing."""
        if not earlier:
            return self.first(cap, room)
        rest, remarks = [], {}
        for note in self.notes:
            had = [mark for part in earlier for mark in part.get(note.name, ())]
            if text := _without(note.text, had) if had != self._marks[note.name] else "":
                rest.append(note._replace(text=text))
                is_edited = had != self._marks[note.name][: len(had)]
                remarks[note.name] = _EDITED if is_edited else _CONTINUED if had else ""
        if not rest:
            return None
        return _part(self._later(len(earlier) + 1, rest, remarks, cap, room))

    def first(self, cap: Cap, room: int) -> Part:
        """It names every file, since a chat may end before the others come."""
        if not self._first or self._first[:2] != (cap, room):
            title = self._title + _FIRST
            page = compose(self._root, self.notes, cap, room, title, Allotment.in_order)
            self._first = cap, room, _part(page)
        return self._first[2]

    def _later(
        self, number: int, rest: list[Note], remarks: dict[str, str], cap: Cap, room: int
    ) -> Page:
        def written(note: Note, text: str) -> str:
            return section(note, text, f"{spelt(self._root)}/", remarks[note.name])

        title = _TITLE.format(number)
        allotment = Allotment(rest, cap, lambda note, text: cap.measure(written(note, text)))
        if not (shown := allotment.in_order(room - len(title + _MORE))):
            return NOTHING
        sections = (written(note, shown[note.name]) for note in rest if note.name in shown)
        is_last = all(shown.get(note.name) == note.text for note in rest)
        return Page("".join([title, *sections, _LAST if is_last else _MORE]), shown)


def _as_shown(note: Note, text: str) -> Note:
    """With its longest lines broken, after a space if possible, as a part holds whole lines."""
    broken = _TOO_LONG.sub(lambda line: "\n".join(_PIECE.findall(line[0])), text)
    return note._replace(text=broken, is_cut=text != note.text)


def _part(page: Page) -> Part:
    return Part(page, {name: _marks(text) for name, text in page.shown.items()})


def _marks(text: str) -> list[int]:
    return [_mark(line) for line in text.split("\n") if line.strip()]


def _mark(line: str) -> int:
    return zlib.crc32(line.encode())


def _without(text: str, had: list[int]) -> str:
    """A blank line goes or stays with the line above it."""
    unmatched, kept, is_new = Counter(had), [], False
    for line in text.split("\n"):
        if line.strip():
            unmatched[mark := _mark(line)] -= 1
            is_new = unmatched[mark] < 0
        if is_new:
            kept.append(line)
    return "\n".join(kept).rstrip("\n")
