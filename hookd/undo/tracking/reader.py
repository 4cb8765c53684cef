"""Copying one file into the store, if there is room."""

import contextlib
import os
import stat
import time
from collections.abc import Callable, Generator, Iterator

from hookd.undo import git_layout
from hookd.undo.state import Omitted, State, stamp_of
from hookd.undo.storage.contents import CHUNK_BYTES
from hookd.undo.storage.store import Store
from hookd.undo.tracking.coverage import Coverage

_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_ROOM_SECONDS = 1


def not_saved(status: os.stat_result, why: Omitted) -> State:
    if stat.S_ISDIR(status.st_mode):
        return State(status.st_mode, omitted=why)
    return State(status.st_mode, status.st_size, omitted=why, stamp=stamp_of(status))


class Reader:
    def __init__(
        self, store: Store, coverage: Coverage, measure_room: Callable[[], tuple[int, int]]
    ) -> None:
        self._store, self._coverage, self._measure_room = store, coverage, measure_room
        self._limits, self._generation = (0, 0), 0
        self._measure_at = 0.0
        self._is_limited = True

    @contextlib.contextmanager
    def without_limits(self) -> Iterator[None]:
        self._is_limited = False
        try:
            yield
        finally:
            self._is_limited = True

    def has_room(self, size: int, *, is_change: bool) -> bool:
        added = self._store.contents.added_bytes
        if time.monotonic() > self._measure_at or self._generation != self._store.generation:
            self._generation = self._store.generation
            self._measure_at = time.monotonic() + _ROOM_SECONDS
            for_changes, for_snapshot = self._measure_room()
            self._limits = added + for_snapshot, added + for_changes
        return added + size <= self._limits[is_change]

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
        if self._is_limited and not self.has_room(size, is_change=is_change):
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
