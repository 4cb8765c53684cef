"""Writing down what was seen at a path, and the change that it amounts to."""

import os
import stat
import time
from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from hookd.support import files, system
from hookd.undo.records import STILL_OPEN, Change, Claim, Step
from hookd.undo.state import ABSENT, Omitted, State, folders_above, is_outside, on_disk, stamp_of
from hookd.undo.storage.files import Row
from hookd.undo.storage.store import Store
from hookd.undo.tracking.attribution import blame

FILE_CLOCK_LAG_NS = 10_000_000
"""Files' times come from a coarser clock than ours."""
_MAX_WIDENED = _MAX_UNSEEN = 256
_MAX_LATEST = 32
_UNREMARKED = (Omitted.CACHE, Omitted.SPECIAL, Omitted.EXCLUDED, Omitted.REBUILDABLE, Omitted.MOUNT)


class Recorder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._steps: list[Step] | None = None
        self._narrower: dict[int, tuple[Step, int]] = {}
        """The latest steps that hooks have widened: each as it was, and until when."""
        self._last_widening = 0
        self.at_work: set[int] = set()
        """The steps that have changed something, and have not ended."""
        self.latest: deque[int] = deque(maxlen=_MAX_LATEST)
        """The stamps of the files that changed last."""
        self.unseen: deque[int] = deque(maxlen=_MAX_UNSEEN)
        """The latest steps whose agents went on before their changes were looked at."""
        self.is_muddled = False
        """A later change may have hidden what one of those did."""

    def step_widens(self, step: Step, when: int) -> None:
        """A change from before then may only be found later, and is none of the hooks'."""
        self._narrower[step.id] = step, when
        self._last_widening = max(self._last_widening, when)
        if len(self._narrower) > _MAX_WIDENED:
            del self._narrower[next(iter(self._narrower))]
        self.steps_changed()

    def steps_changed(self) -> None:
        self._steps = None

    def record(self, path: str, state: State, status: os.stat_result | None) -> None:
        table, log = self._store.files, self._store.log
        row = table.get(path)
        # A listed folder needs no row for what it lacks. Anywhere else, no row means not known.
        is_implied = not (row and state.exists) and table.is_in_listed_folder(path)
        if is_implied and not state.exists:
            table.drop(path)
        elif (seen := row_for(status, state)) != row:
            table.put(path, seen)
        if not (row or is_implied):
            return
        before = row.state if row else ABSENT
        if not status or before.stamp != stamp_of(status):
            self._add(path, row or Row(0, ABSENT), state, status)
        elif before.omitted is not Omitted.UNREAD:  # the version that a change could not save
            last = log.last(path)
            if last and last.after == before != state:
                log.amend(last, state)

    def record_loss(self, path: str) -> None:
        """It is gone, whatever `stat` would say of its name."""
        if row := self._store.files.get(path):
            self._store.files.drop(path)
            self._add(path, row, ABSENT, None)

    def _add(self, path: str, row: Row, after: State, status: os.stat_result | None) -> None:
        store, before, now = self._store, row.state, time.time_ns()
        if not _is_worth_telling(before, after):
            return
        if self._steps is None:
            self._steps = store.timeline.claimants(min(store.fresh_at, now))
        step, claim = None, Claim.NAMED
        if self._steps:
            earliest, latest = self._when(path, status, now)
            is_folder = before.is_folder or after.is_folder
            steps = self._steps
            if earliest < self._last_widening:
                steps = [self._as_at(each, earliest) for each in steps]
            step, claim = blame(steps, path, earliest, latest, is_folder=is_folder)
            if step and not before.exists and _may_lie_beyond(step, earliest, latest):
                claim = Claim.WEAK
            for each in steps:
                if each.id in self.unseen and each is not step and not is_folder:
                    when = min(each.started, latest)
                    self.is_muddled |= bool(blame([each], path, when, when, is_folder=False)[0])
        arrival = self._arrival(path, row, status, step) if step and status else 0
        step_id = step.id if step else store.timeline.outside_step(now)
        if status:
            self.latest.append(stamp_of(status))
        if step and step.ended == STILL_OPEN:
            self.at_work.add(step.id)
        store.log.add(Change(0, step_id, path, before, after, claim, row.inode, arrival))

    def _as_at(self, step: Step, when: int) -> Step:
        before, until = self._narrower.get(step.id, (step, 0))
        return replace(step, reach=before.reach) if when < until else step

    def _arrival(self, path: str, row: Row, status: os.stat_result, step: Step) -> int:
        """Its inode, if this is a file that was not made here but moved here."""
        inode = _inode(status)
        if not stat.S_ISREG(status.st_mode) or row.inode == inode:
            return 0
        if row.state.exists and not row.inode:  # an undo put it there
            return 0
        if status.st_nlink > 1:  # then it is not the only copy
            return 0
        born = system.birth_time(on_disk(self._store.root, path))
        began = self._store.timeline.turn_start(step.turn) - FILE_CLOCK_LAG_NS
        return inode if born and born < began else 0

    def _when(self, path: str, status: os.stat_result | None, now: int) -> tuple[int, int]:
        """The earliest and the latest time at which the change can have happened."""
        root, earliest = self._store.root, min(self._store.fresh_at, now)
        if status and status.st_ctime_ns >= earliest:
            return (min(status.st_ctime_ns, now),) * 2
        if status:  # it came with a folder that moved, which may be any of those above it
            times = _change_times(on_disk(root, each) for each in self._may_have_moved(path))
        else:  # deleting it changed the nearest folder that is left
            times = _change_times(["/", *folders_above(on_disk(root, path))])[-1:]
        return earliest, min(max([earliest, *times]), now)

    def _may_have_moved(self, path: str) -> list[str]:
        """Outside the project, only from the folder that a step names. The home is never still."""
        if not is_outside(path):
            return folders_above(path)
        above = [*folders_above(path), path]
        named = (each for step in self._steps or () for each in step.paths | step.trees)
        return above[min((above.index(each) for each in named if each in above), default=0) :]


def row_for(status: os.stat_result | None, state: State) -> Row:
    return Row(_trusted_stamp(status), state, _inode(status)) if status else Row(0, state)


def _inode(status: os.stat_result) -> int:
    return hash(status.st_ino)  # which fits SQLite's signed integers


def _change_times(folders: Iterable[str]) -> list[int]:
    return [stamp[3] for stamp in map(files.stamp, folders) if stamp]


def _may_lie_beyond(step: Step, earliest: int, latest: int) -> bool:
    return latest > step.ended or (step.partial and earliest < step.started < latest)


def _trusted_stamp(status: os.stat_result) -> int:
    """0 for a file so new that it could change again within the same tick of its disk's clock."""
    tick = 20_000_000 if status.st_ctime_ns % 10**7 else 2 * 10**9
    return 0 if abs(time.time_ns() - status.st_ctime_ns) < tick else stamp_of(status)


def _is_worth_telling(before: State, after: State) -> bool:
    if before.matches(after):
        return False
    if after.omitted in _UNREMARKED:
        return before.exists and not before.omitted
    return after.exists or before.omitted not in (Omitted.CACHE, Omitted.SPECIAL)
