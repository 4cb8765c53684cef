"""Records on their way to the disk, and the count of those that have not got there."""

import contextlib
import fcntl
import os
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Literal, TypeVar

import msgspec

from hookd.paths import Paths
from hookd.store import reserve
from hookd.support import files
from hookd.support.text import counted

T = TypeVar("T")
Store = Literal["audit", "journal"]
MAX_BYTES = 2 << 20
_NOUNS: dict[Store, str] = {"audit": "audit record", "journal": "journal step"}
_encode = msgspec.json.Encoder().encode


class Lost:
    """The count is the length of a file with nothing in it, which can grow on a full disk."""

    def __init__(self, paths: Paths, store: Store) -> None:
        self._path = f"{paths.state}/{store}.lost"
        self._noun = _NOUNS[store]

    def count(self) -> int:
        return files.size(self._path)

    def add(self, count: int) -> None:
        descriptor = files.open_private(Path(self._path), os.O_WRONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.ftruncate(descriptor, max(os.fstat(descriptor).st_size + count, 0))
        finally:
            os.close(descriptor)

    def problem(self) -> str:
        if count := self.count():
            what = counted(count, self._noun)
            return f"{what} could not be written; delete {self._path} to dismiss"
        return ""


def losses(paths: Paths) -> list[str]:
    return [problem for store in _NOUNS if (problem := Lost(paths, store).problem())]


class Backlog(Generic[T]):
    """A record that the disk refuses counts as lost until it is written, so a kill hides none.

    Any thread may add, and one may drain.
    """

    def __init__(self, paths: Paths, store: Store, kind: type[T]) -> None:
        self._paths = paths
        self._lost = Lost(paths, store)
        self._decode = msgspec.json.Decoder(kind).decode
        self._held: deque[bytes] = deque()
        self._lock = threading.Lock()
        self._bytes = self._dropped = self._counted = 0

    def add(self, record: T) -> bool:
        """False if there is no room for it."""
        data = _encode(record)
        with self._lock:
            if self._held and self._bytes + len(data) > MAX_BYTES:
                self._dropped += 1
                return False
            self._held.append(data)
            self._bytes += len(data)
        return True

    def put(self, record: T, write: Callable[[T], object]) -> None:
        """Write it at once, unless others wait or the disk refuses. Then it waits for `drain`."""
        if not self._held:
            with contextlib.suppress(OSError):
                write(record)
                return
        self.add(record)

    def drain(self, write: Callable[[T], object]) -> None:
        """Write them in order, out of the reserve if need be."""
        try:
            while self._held:
                reserve.spend_on(self._paths, lambda: write(self._decode(self._held[0])))
                with self._lock:
                    self._bytes -= len(self._held.popleft())
        except OSError:
            self.count_as_lost()
            raise
        self._count(self._dropped)

    def count_as_lost(self) -> None:
        self._count(self._dropped + len(self._held))

    def _count(self, missing: int) -> None:
        if missing != self._counted:
            with contextlib.suppress(OSError):  # a read-only disk: it is counted later
                self._lost.add(missing - self._counted)
                self._counted = missing
