"""The change log: which content each TELOS file had when, and where its copy is.

The order of its lines is the order of events. Its times come from a clock that may have been wrong.
"""

import contextlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.store.history import Kind
from hookd.support import files, linefile

ALWAYS_KEPT = 5


class Change(Struct, frozen=True, kw_only=True):
    """A line of the change log: the file's content from this time on."""

    v: int = 1
    timestamp: str
    file: str
    change: Kind
    """`saved`: found new or changed, and copied, just before the tool named here ran."""
    size: int = 0
    sha256: str | None = None
    backup: str | None = None
    """Relative to the backup folder, and shared by equal content. None for a deletion."""
    mode: int = 0o600
    link: str | None = None
    session_id: str | None = None
    tool: str | None = None
    stamp: int | None = None
    """A hash of the file's stamp. It spares the next process from reading every file again."""


_decoder = msgspec.json.Decoder(Change)


class ChangeLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: files.Stamp | None = None
        self._is_synced = True
        self.latest: dict[str, Change] = {}
        """By file."""
        self.copies: dict[str, str] = {}
        """By the digest of their content."""

    def __iter__(self) -> Iterator[Change]:
        return linefile.records(linefile.lines(self._path), _decoder)

    def catch_up(self) -> bool:
        """Take in what other processes have written. Returns whether they had."""
        if (stamp := files.stamp(self._path)) == self._stamp:
            return False
        self._stamp, self.latest, self.copies = None, {}, {}
        for change in self:
            self._note(change)
        self._stamp = stamp
        return True

    def append(self, change: Change) -> None:
        with contextlib.closing(linefile.LineFile(self._path)) as log:
            log.append(msgspec.json.encode(change))
        self._note(change)
        self._stamp, self._is_synced = files.stamp(self._path), False

    def sync(self) -> None:
        if not self._is_synced:
            files.sync(self._path)
            self._is_synced = True

    def expired(self, cutoff: str) -> set[Change]:
        """What was replaced before `cutoff`, except each file's newest few different versions."""
        by_file: dict[str, list[Change]] = {}
        for change in self:
            by_file.setdefault(change.file, []).append(change)
        expired = set()
        for changes in by_file.values():
            newest: dict[str, Change] = {}
            for change in reversed(changes):
                if change.sha256 and len(newest) < ALWAYS_KEPT:
                    newest.setdefault(change.sha256, change)
            old = {a for a, b in pairwise(changes) if max(a.timestamp, b.timestamp) < cutoff}
            expired |= old - {changes[-1], *newest.values()}
        return expired

    def remove(self, changes: set[Change]) -> None:
        kept = [
            line
            for line in linefile.lines(self._path)
            if changes.isdisjoint(linefile.records(iter([line]), _decoder))
        ]
        linefile.LineFile(self._path).replace(kept)

    def _note(self, change: Change) -> None:
        self.latest[change.file] = change
        if change.sha256 and change.backup:
            self.copies[change.sha256] = change.backup
