"""The file in which open chats outlive a daemon: a line for each change, and the last one wins."""

import os
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path

from hookd.support import linefile

_SLACK_BYTES = 1 << 20
_CARRIED_PER_LINE = 4


class ChatFile:
    """Stays bounded, and no single change pays for that.

    A file that has doubled is set aside. Each later change carries a few chats over to the new
    one, and the last of them deletes the old.
    """

    def __init__(self, path: Path, chats: Collection[str], line_of: Callable[[str], bytes]) -> None:
        """`chats` is a live view of the open chats' ids."""
        self._file = linefile.LineFile(path)
        self._older = _older(path)
        self._chats = chats
        self._line_of = line_of
        self._limit = _SLACK_BYTES
        self._to_carry = list(chats) if os.path.exists(self._older) else None

    def append(self, line: bytes) -> None:
        self._file.append(line)
        if self._to_carry is not None:
            self._carry_some(self._to_carry)
        elif self._file.size > self._limit:
            self._file.path.rename(self._older)
            self._to_carry = list(self._chats)

    def rewrite(self) -> None:
        """Leave nothing on the disk but the open chats as they are now."""
        if self._chats or self._file.path.exists():
            self._file.replace([*map(self._line_of, self._chats)], durable=False)
            self._file.open()
        self._drop_older()

    def _carry_some(self, ids: list[str]) -> None:
        for chat_id in ids[-_CARRIED_PER_LINE:]:
            if chat_id in self._chats:
                self._file.append(self._line_of(chat_id), checked=True)
        del ids[-_CARRIED_PER_LINE:]
        if not ids:
            self._drop_older()

    def _drop_older(self) -> None:
        self._older.unlink(missing_ok=True)
        self._to_carry, self._limit = None, 2 * self._file.size + _SLACK_BYTES


def lines(path: Path) -> Iterator[bytes]:
    """The oldest first."""
    return chain(linefile.lines(_older(path)), linefile.lines(path))


def _older(path: Path) -> Path:
    return path.with_suffix(".old.jsonl")
