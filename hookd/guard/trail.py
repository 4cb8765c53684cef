"""What the earlier parts of a command line have changed, and so what the disk no longer tells."""

import os
import re
from enum import Flag, auto

from hookd.guard.effects import Access
from hookd.guard.globs import covers
from hookd.guard.marks import EVERY, SOME, UNKNOWN
from hookd.paths import is_within
from hookd.support.spelling import folded

_FIXED = re.compile(rf"(?>/[^/*?\[({UNKNOWN}{SOME}{EVERY}]*+(?=/|$))*+")
_MAX_CHANGES = 64


class Git(Flag):
    """What git commands have done that matters to some later ones, and not to others."""

    NOTHING = 0
    MOVED_HEAD = auto()
    FETCHED = auto()
    ADDED = auto()
    UNSTAGED = auto()
    DISCARDED = auto()
    STASHED = auto()
    DROPPED = auto()


class Trail:
    def __init__(self) -> None:
        self.is_lost = False
        """Something has run whose changes are not known."""
        self.git = Git.NOTHING
        self.deleted_refs: list[str] = []
        self._filled: list[str] = []
        self._moves: list[tuple[str, str]] = []

    def add(self, access: Access, path: str) -> None:
        if os.path.basename(path) in (".gitignore", "exclude") or len(self._filled) > _MAX_CHANGES:
            self.is_lost = True
        elif access in (Access.WRITE, Access.APPEND, Access.MOVE):
            self._filled.append(folded(fixed_part(path)))

    def add_move(self, source: str, target: str) -> None:
        if len(self._moves) < _MAX_CHANGES:
            self._moves.append((source, target))

    def has_changed(self, path: str) -> bool:
        """Whether there may be more at or below `path` than there is now."""
        return self.is_lost or self.has_written(path)

    def has_written(self, path: str) -> bool:
        fixed = folded(fixed_part(path))  # The disk may ignore letter case.
        return any(is_within(fixed, each) or is_within(each, fixed) for each in self._filled)

    def now_at(self, path: str) -> list[str]:
        """Where the files are at present that will be at `path` by then."""
        arrivals = [source for source, target in self._moves if covers(path, target)]
        has_left = any(is_within(path, source) for source, _ in self._moves)
        return arrivals if has_left else [path, *arrivals]


def fixed_part(path: str) -> str:
    """The folders before the first glob or mark, or all of a path that has none."""
    found = _FIXED.match(path)
    return (found[0] if found else "") or "/"
