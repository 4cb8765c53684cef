"""Comparing the disk with the store. `stat` is the truth; events only say where to look.

The work is written as generators, which pause often so that the worker can answer in between.
Anything may change during a pause, so each decision rests on a look taken after the last one.
"""

import os
import stat
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import islice

from hookd.support import files
from hookd.support.spelling import Listings
from hookd.undo.state import (
    ABSENT,
    PARTLY_LISTED,
    Omitted,
    State,
    folders_above,
    is_outside,
    on_disk,
    stamp_of,
)
from hookd.undo.storage.files import Row
from hookd.undo.storage.store import Store
from hookd.undo.tracking.coverage import Coverage
from hookd.undo.tracking.reader import Reader, not_saved
from hookd.undo.tracking.recorder import Recorder, row_for
from hookd.undo.tracking.watch import Watcher

Work = Iterator[None]
_Look = Generator[None, None, State]
_TRIES = 3
_BATCH = 200
_SMALL_BYTES = 1 << 20
_FOLDER = 1
"""Stands for a folder's stamp, which changes with what it holds and so says nothing of itself."""
_WAITING = Omitted.UNREAD, Omitted.NO_ROOM, Omitted.CHANGING


class Scanner:
    def __init__(
        self,
        store: Store,
        coverage: Coverage,
        reader: Reader,
        recorder: Recorder,
        watcher: Watcher,
        max_files: int,
    ) -> None:
        self._store, self._coverage, self._reader = store, coverage, reader
        self._recorder, self._watcher, self._max_files = recorder, watcher, max_files
        self._digests: dict[str, int] = {}
        """Of the folders that were level with the store when they were last listed."""
        self._listings = Listings()

    def forget(self) -> None:
        self._digests.clear()

    def follow(self, path: str, *, below: bool) -> Work:
        """Look where an event has pointed."""
        if self._is_alias(path):
            return self._record_respelling(path)
        for folder in self._doubtful_folders_above(path):
            if not (yield from self._look(folder)).is_tracked_folder:
                return
        yield from self.scan(path) if below else self._look(path, again=True)

    def save(self, path: str, absent: set[str], *, below: bool) -> Work:
        """Save what a tool names, even outside the project, in a built folder or over the cap.

        A folder on the way that is found to be missing is added to `absent`.
        """
        if self._is_alias(path):
            return self._record_respelling(path)
        is_in_built = False
        for folder in self._doubtful_folders_above(path):
            state = yield from self._look(folder, named=True)
            if not state.exists:
                absent.add(folder)
            is_in_built |= state.omitted is Omitted.REBUILDABLE
            if not (state.is_tracked_folder or state.omitted is Omitted.REBUILDABLE):
                return
        state = yield from self._look(path, named=True)
        # No scan goes outside the project, so a folder that a tool has made there is listed here.
        if (below and not is_in_built) or (is_outside(path) and state.is_listed):
            yield from self.scan(path, read=True)

    def scan(self, top: str, *, read: bool = False) -> Work:
        """Breadth first. Files seen for the first time are only listed, unless asked to `read`."""
        folders = deque([top])
        while folders:
            folder = folders.popleft()
            if (state := (yield from self._look(folder))).is_tracked_folder:
                folders += yield from self._compare(folder, state, read)
            yield

    def has_waiting(self, reasons: Iterable[Omitted] = _WAITING) -> bool:
        rows = (row for why in reasons for row in self._store.files.omitted(why))
        return any(not state.is_folder for _, state in rows)

    def fill(self, *, retry: bool) -> Work:
        """Read what has only been listed, beginning with the small files that git lacks.

        To `retry` is to ask again about each omitted file, as the settings may have changed.
        """
        if self.has_waiting([Omitted.UNREAD]):
            lacks = self._coverage.what_git_lacks()
            for largest in (_SMALL_BYTES, float("inf")):
                for path, state in self._store.files.omitted(Omitted.UNREAD):
                    if state.size <= largest and lacks(path):
                        yield from self._read_again(path, state)
                    yield
            del lacks
        for why in filter(None, Omitted if retry else _WAITING):
            for path, state in self._store.files.omitted(why):
                if why is not Omitted.NO_ROOM or self._reader.has_room(state.size, is_change=False):
                    yield from self._read_again(path, state)
                yield

    def _doubtful_folders_above(self, path: str) -> list[str]:
        """None, if the store knows the way to the path, and it still leads through folders."""
        above = [] if is_outside(path) else folders_above(path)
        is_known = self._store.files.is_in_listed_folder(path)
        is_real = is_known and all(_is_folder(on_disk(self._store.root, each)) for each in above)
        return [] if is_real else above

    def _read_again(self, path: str, state: State) -> Work:
        if not state.is_folder:
            yield from self._look(path, again=True)

    def _look(self, path: str, *, again: bool = False, named: bool = False) -> _Look:
        """Bring one path up to date. `again` reads a file whatever its stamp says."""
        real = on_disk(self._store.root, path)
        for tries_left in reversed(range(_TRIES)):
            row = self._store.files.get(path)
            try:
                status = _status(real)
            except OSError:  # such as a folder above that cannot be entered, which is reported
                return row.state if row else ABSENT
            if row is None and not (named or self._admits(path, status)):
                return ABSENT
            if status and stat.S_ISDIR(status.st_mode):
                return self._look_at_folder(path, real, status, row)
            is_same = row and status and row.stamp == stamp_of(status)
            if row and is_same and not (again or (named and row.state.omitted)):
                return row.state
            if row and row.state.is_folder:
                yield from self._record_losses(path, real)
            state = (yield from self._read(path, real, status, row, named)) if status else ABSENT
            if row and is_same and state.omitted and not row.state.omitted:
                return row.state
            if _has_stayed(real, status, state):
                self._recorder.record(path, state, status)
                return state
            if status and not tries_left:
                self._recorder.record(path, not_saved(status, Omitted.CHANGING), status)
        return self._store.files.state(path)

    def _admits(self, path: str, status: os.stat_result | None) -> bool:
        """Whether a path that has no row gets one."""
        if not path:
            return True
        folder, table = os.path.dirname(path), self._store.files
        if not (status and table.state(folder).is_tracked_folder):
            return False
        if table.count >= self._max_files:
            self._mark(folder, Omitted.TOO_MANY)
        return table.count < self._max_files

    def _read(
        self, path: str, real: str, status: os.stat_result, row: Row | None, named: bool
    ) -> _Look:
        if why := self._coverage.omission(path, real, status, is_kept=False):
            return not_saved(status, why)
        if not named and self._reader.is_restless(path, status):
            return not_saved(status, Omitted.CHANGING)
        is_change = named or not row or row.state.stamp != stamp_of(status)
        return (yield from self._reader.read(path, real, status, is_change=is_change))

    def _look_at_folder(
        self, path: str, real: str, status: os.stat_result, row: Row | None
    ) -> State:
        table, known = self._store.files, row.state if row else ABSENT
        is_kept = known.is_tracked_folder and known.omitted is not Omitted.UNREAD
        why = self._coverage.omission(path, real, status, is_kept=is_kept)
        if why and known.is_tracked_folder:
            table.drop_below(path)
            self._digests.clear()
        elif known.is_folder and not why:
            why = known.omitted if known.is_tracked_folder else Omitted.UNREAD
        elif not (why or row or table.is_in_listed_folder(path)):
            why = Omitted.UNREAD  # it may have been there all along
        if (state := State(status.st_mode, omitted=why)) != known:
            self._digests.pop(path, None)
            self._recorder.record(path, state, status)
        return state

    def _record_losses(self, folder: str, real: str) -> Work:
        self._digests.clear()
        while not _is_folder(real) and (paths := self._store.files.some_below(folder)):
            for path in paths:
                self._recorder.record_loss(path)
            yield

    def _is_alias(self, path: str) -> bool:
        """Whether `stat` finds it only because the disk ignores letter case."""
        root = self._store.root
        real = on_disk(root, path)
        return self._listings.spelt(real, "" if is_outside(path) else root) != real

    def _record_respelling(self, path: str) -> None:
        """Nothing has this name, or has it any longer. Else one file would get two histories."""
        self._digests.clear()
        while paths := self._store.files.some_below(path):
            for each in paths:
                self._recorder.record_loss(each)
        if is_outside(path):  # where having no row means not known
            self._recorder.record(path, ABSENT, None)
        else:
            self._recorder.record_loss(path)

    def _compare(self, folder: str, state: State, read: bool) -> Generator[None, None, list[str]]:
        """Look at whatever differs in one folder. Returns its sub-folders."""
        prefix, real = f"{folder}/" if folder else "", on_disk(self._store.root, folder)
        if not is_outside(folder):
            self._watcher.add(folder, real)
        try:
            if state.omitted in PARTLY_LISTED:
                yield from self._list_anew(folder, prefix, real)
            stamps = yield from self._stamps(folder, real)
        except files.MISSING:
            yield from self._look(folder)
            return []
        except OSError:
            self._mark(folder, Omitted.UNREADABLE)
            return []
        digest = hash(tuple(stamps.items()))
        if read or self._digests.pop(folder, None) != digest:
            known = self._store.files.stamps(folder)
            due = [n for n, s in stamps.items() if s != _FOLDER and (read or known.get(n) != s)]
            missing = known.keys() - stamps.keys()
            for name in missing:
                if self._is_alias(prefix + name):
                    self._record_respelling(prefix + name)
                else:
                    due.append(name)
            for name in due:
                is_wanted = read and self._store.files.state(prefix + name).omitted in _WAITING
                yield from self._look(prefix + name, named=is_wanted)
                yield
            digest = 0 if due else digest
        self._digests[folder] = digest
        return [prefix + name for name, stamp in stamps.items() if stamp == _FOLDER]

    def _stamps(self, folder: str, real: str) -> Generator[None, None, dict[str, int]]:
        """Of a folder that holds too many files, only the known ones are looked at."""
        stamps: dict[str, int] = {}
        if self._store.files.state(folder).omitted is not Omitted.TOO_MANY:
            for name, status in islice(_entries(real), self._max_files + 1):
                stamps[name] = _FOLDER if stat.S_ISDIR(status.st_mode) else stamp_of(status)
                if not len(stamps) % _BATCH:
                    yield
            if len(stamps) <= self._max_files:
                return stamps
            self._mark(folder, Omitted.TOO_MANY)
        stamps = {}
        for name in self._store.files.stamps(folder):
            if found := _status(f"{real}/{name}"):
                stamps[name] = _FOLDER if stat.S_ISDIR(found.st_mode) else stamp_of(found)
            yield
        return stamps

    def _list_anew(self, folder: str, prefix: str, real: str) -> Work:
        """Give each entry a row, as not yet read. All or none, so smaller folders still fit."""
        table = self._store.files
        room = max(self._max_files - table.count, 0) + len(table.stamps(folder))
        with os.scandir(real) as names:
            for count, _ in enumerate(names, 1):
                if count > room:
                    return self._mark(folder, Omitted.TOO_MANY)
                if not count % (10 * _BATCH):
                    yield
        entries = _entries(real)
        while batch := list(islice(entries, _BATCH)):
            self._store.files.add(
                (prefix + name, row_for(status, not_saved(status, Omitted.UNREAD)))
                for name, status in batch
            )
            if len(batch) == _BATCH:
                yield
        return self._mark(folder, Omitted.NO)

    def _mark(self, folder: str, why: Omitted) -> None:
        known = self._store.files.state(folder)
        if known.is_tracked_folder and known.omitted is not why:
            self._store.files.put(folder, Row(0, State(known.mode, omitted=why)))


def _status(real: str) -> os.stat_result | None:
    try:
        return os.lstat(real)
    except files.MISSING:
        return None


def _is_folder(real: str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(real).st_mode)
    except OSError:
        return False


def _has_stayed(real: str, status: os.stat_result | None, state: State) -> bool:
    now = _status(real)
    if not (now and status):
        return now is status
    # Linking to a file changes its ctime, and one that was not read cannot be torn.
    is_unread = state.link or state.omitted
    return now.st_ino == status.st_ino if is_unread else stamp_of(now) == stamp_of(status)


def _entries(real: str) -> Iterator[tuple[str, os.stat_result]]:
    descriptor = os.open(real, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        with os.scandir(descriptor) as entries:
            for entry in entries:
                try:
                    yield entry.name, entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
    finally:
        os.close(descriptor)
