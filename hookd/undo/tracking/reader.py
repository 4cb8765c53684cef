"""Copying one file into the store, if there is room."""

import os
import stat
import time
from collections.abc import Callable, Generator

from hookd.undo import git_layout
from hookd.undo.state import Omitted, State, stamp_of
from hookd.undo.storage.contents import CHUNK_BYTES
from hookd.undo.storage.store import Store
from hookd.undo.storage.stores import Room
from hookd.undo.tracking.coverage import Coverage

_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_ROOM_SECONDS = 1
_LARGE_BYTES = 256 << 10
_STILL_NS = 500_000_000
_RESTLESS_READS = 10
_MAX_FOLLOWED = 1000


def not_saved(status: os.stat_result, why: Omitted) -> State:
    if stat.S_ISDIR(status.st_mode):
        return State(status.st_mode, omitted=why)
    return State(status.st_mode, status.st_size, omitted=why, stamp=stamp_of(status))


class Reader:
    def __init__(self, store: Store, coverage: Coverage, measure_room: Callable[[], Room]) -> None:
        self._store, self._coverage, self._measure_room = store, coverage, measure_room
        self._room, self._added_then = Room(0, 0, 0), 0
        self._measure_at, self._generation = 0.0, 0
        self._reads: dict[str, int] = {}
        """How often each large file has been found just changed."""
        self.is_for_undo = False
        """What an undo replaces may be saved beyond the caps."""

    def has_room(self, size: int, *, is_change: bool) -> bool:
        store = self._store
        is_old = time.monotonic() > self._measure_at or self._generation != store.generation
        if is_old:
            self._measure_at, self._generation = time.monotonic() + _ROOM_SECONDS, store.generation
            self._room, self._added_then = self._measure_room(), store.contents.added_bytes
        room = self._room.for_changes if is_change else self._room.for_snapshot
        room = self._room.for_undo if self.is_for_undo else room
        return store.contents.added_bytes - self._added_then + size <= room

    def is_restless(self, path: str, status: os.stat_result) -> bool:
        """A large log that grows all the time is not read again until it has held still."""
        if status.st_size < _LARGE_BYTES or abs(time.time_ns() - status.st_ctime_ns) > _STILL_NS:
            self._reads.pop(path, None)
            return False
        if len(self._reads) > _MAX_FOLLOWED:
            self._reads.clear()
        self._reads[path] = self._reads.get(path, 0) + 1
        return self._reads[path] > _RESTLESS_READS

    def forget_reads(self) -> None:
        """A new step's change to a file is worth reading, however many came before."""
        self._reads = {
            path: count for path, count in self._reads.items() if count > _RESTLESS_READS
        }

    def read(
        self, path: str, real: str, status: os.stat_result, *, is_change: bool
    ) -> Generator[None, None, State]:
        """Pauses between chunks. The caller checks that the file has stayed as it was."""
        contents, mode, size = self._store.contents, status.st_mode, status.st_size
        name = stat.S_ISREG(mode) and git_layout.object_name(path)
        if name and contents.link(real, link := f"{name}-{size}"):
            return State(mode, size, link=link)
        if self._coverage.is_too_large(size):
            return not_saved(status, Omitted.TOO_LARGE)
        if not self.has_room(size, is_change=is_change):
            return not_saved(status, Omitted.NO_ROOM)
        try:
            if stat.S_ISLNK(mode):
                return State(stat.S_IFLNK, size, contents.add(os.fsencode(os.readlink(real))))
            with open(os.open(real, _FLAGS), "rb", buffering=0) as file:
                names, left = b"", size
                while left > 0 and (chunk := file.read(min(left, CHUNK_BYTES))):
                    names, left = names + contents.add(chunk), left - len(chunk)
                    if left > 0:
                        yield
        except OSError:
            return not_saved(status, Omitted.UNREADABLE)
        # During a pause, another process may have swept away chunks that nothing needed yet.
        is_whole = not left and (size <= CHUNK_BYTES or contents.holds(names))
        return State(mode, size, names) if is_whole else not_saved(status, Omitted.CHANGING)
