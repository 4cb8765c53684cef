"""What is left to do before a store is level with its project, and doing some of it."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from hookd.support import files
from hookd.undo.state import Omitted, folders_above, is_outside
from hookd.undo.storage.store import Store
from hookd.undo.tracking.scanner import Scanner, Work
from hookd.undo.tracking.watch import Watcher

Enough = Callable[[], bool]
"""Asked at each pause."""
_COARSEST_TICK_NS = 2 * 10**9  # of a disk's clock
_MAX_RESTLESS = 20
_MAX_EVENTS = 20_000
_MAX_OUTSIDE = 10_000
"""A folder outside the project is followed for about this many files."""


class Tracker:
    """In order of urgency: events, a scan that is owed, unread files, a scan just in case."""

    def __init__(self, store: Store, scanner: Scanner, watcher: Watcher) -> None:
        self._store, self._scanner, self._watcher = store, scanner, watcher
        self._events: dict[str, bool] = {}
        self._jobs: deque[Work] = deque()
        self._scan: Work | None = None
        self._unread: Work | None = None
        self._check: Work | None = None
        self._scan_is_owed = self._is_first = bool(store.root)
        self.root_inode = files.inode(store.root)
        self._drained_at = self.scanned_at = 0
        """The last whole scan saw every file whose time is earlier than this."""

    @property
    def backlog(self) -> int:
        """In paths. A scan counts as the whole project."""
        scanning = self._scan or self._scan_is_owed
        waiting = len(self._events) + self._watcher.has_more + len(self._jobs)
        return waiting + (self._store.files.count + 1 if scanning else 0)

    @property
    def is_reading(self) -> bool:
        """Some files have only been listed."""
        return bool(self._unread)

    @property
    def has_work(self) -> bool:
        return bool(self.backlog or self._unread or self._check)

    def rescan(self) -> None:
        self._scan_is_owed = bool(self._store.root)

    def double_check(self) -> None:
        """Scan for what no watcher hears of, such as writes through a link or from another host."""
        if not self._watcher.is_exact:
            self.rescan()
        elif not self.backlog:
            self._check = self._check or self._scan_all()

    def step_begins(self) -> None:
        self._check = None  # what it found from now on would be put down to the step

    def look_at_restless_files(self) -> None:
        """One that was changing too fast to be saved gives no sign when it stops."""
        for path, _ in islice(self._store.files.omitted(Omitted.CHANGING), _MAX_RESTLESS):
            self._events.setdefault(path, False)

    def drain(self) -> None:
        """Take in the events. Background work does not, or a busy file would keep it going."""
        self._drained_at = time.time_ns()
        self._events.update(
            (p, below or self._events.get(p, False)) for p, below in self._watcher.drain()
        )
        inode = files.inode(self._store.root)
        if self._events.get("") or len(self._events) > _MAX_EVENTS or inode != self.root_inode:
            self.root_inode = inode
            self._events.clear()
            self.rescan()

    def save(self, paths: Iterable[str], trees: Iterable[str], enough: Enough) -> bool:
        """Save what a tool names, ahead of all else. False if that was cut short."""
        wanted = [*((path, False) for path in paths), *((tree, True) for tree in trees)]
        absent: set[str] = set()
        for path, below in wanted:
            if not is_outside(path) and absent.intersection(folders_above(path)):
                continue
            job = self._scanner.save(path, absent, below=below)
            if not _run(islice(job, _MAX_OUTSIDE) if is_outside(path) else job, enough) or enough():
                return False
        return True

    def save_later(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._jobs.append(islice(self._scanner.save(path, set(), below=False), _MAX_OUTSIDE))

    def catch_up(self, enough: Enough) -> bool:
        """Whether every change that was drained, or that a scan is owed for, is recorded."""
        while self._watcher.has_more:
            self.drain()
            if enough():
                return False
        while self._jobs or self._events:
            if not self._jobs:
                self._jobs.append(self._follow_events())
            if not _run(self._jobs[0], enough):
                return False
            self._jobs.popleft()
        while self._scan or self._scan_is_owed:
            if not self._scan:
                self._scan, self._scan_is_owed = self._full_scan(), False
            if not _run(self._scan, enough):
                return False
            self._scan = None
        if self._watcher.is_exact or not self._store.root:
            self._store.fresh_at = max(self._drained_at, min(self._store.fresh_at, time.time_ns()))
        return True

    def finish(self, enough: Enough) -> bool:
        """After `catch_up`: read what has only been listed."""
        if self._unread and _run(self._unread, enough):
            self._unread = None
        return not self._unread

    def work(self, enough: Enough) -> None:
        if self.catch_up(enough) and self.finish(enough) and self._check:
            self._check = None if _run(self._check, enough) else self._check

    def _follow_events(self) -> Work:
        while self._events:
            path, below = self._events.popitem()
            yield from self._scanner.follow(path, below=below)
            if self._events:
                yield

    def _full_scan(self) -> Work:
        began = time.time_ns()
        yield from self._scan_all()
        self._store.fresh_at = began
        self._store.save_progress()

    def _scan_all(self) -> Work:
        began = time.time_ns()
        yield from self._scanner.scan("")
        self.scanned_at = began - _COARSEST_TICK_NS
        if not self._unread and (self._is_first or self._scanner.has_waiting()):
            self._unread = self._scanner.fill(retry=self._is_first)
        self._is_first = False


def _run(work: Work, enough: Enough) -> bool:
    """Whether it came to its end."""
    return not any(enough() for _ in work)
