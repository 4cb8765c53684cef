"""Writing down what was seen at a path, and the change that it amounts to."""

import os
import time

from hookd.support import files
from hookd.undo.records import Claim, Step
from hookd.undo.state import ABSENT, Omitted, State, folders_above, is_outside, on_disk, stamp_of
from hookd.undo.storage.files import Row
from hookd.undo.storage.store import Store
from hookd.undo.tracking.attribution import blame

_UNREMARKED = (Omitted.CACHE, Omitted.SPECIAL, Omitted.EXCLUDED, Omitted.REBUILDABLE, Omitted.MOUNT)


class Recorder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._steps: list[Step] | None = None

    def steps_changed(self) -> None:
        self._steps = None

    def record(self, path: str, state: State, status: os.stat_result | None) -> None:
        table, log = self._store.files, self._store.log
        row = table.get(path)
        # A listed folder needs no row for what it lacks. Anywhere else, no row means not known.
        is_implied = not (row and state.exists) and table.is_in_listed_folder(path)
        if is_implied and not state.exists:
            table.drop(path)
        elif (seen := Row(trusted_stamp(status), state)) != row:
            table.put(path, seen)
        if not (row or is_implied):
            return
        before = row.state if row else ABSENT
        if not status or before.stamp != stamp_of(status):
            self._add(path, before, state, status)
        elif before.omitted is not Omitted.UNREAD:  # the version that a change could not save
            last = log.last(path)
            if last and last.after == before != state:
                log.amend(last, state)

    def record_loss(self, path: str) -> None:
        """The folder that held it is gone."""
        before = self._store.files.state(path)
        self._store.files.drop(path)
        self._add(path, before, ABSENT, None)

    def _add(self, path: str, before: State, after: State, status: os.stat_result | None) -> None:
        if not _is_worth_telling(before, after):
            return
        store, now = self._store, time.time_ns()
        if self._steps is None:
            self._steps = store.timeline.claimants(min(store.fresh_at, now))
        step, claim = None, Claim.NAMED
        if self._steps:
            earliest, latest = self._when(path, status, now)
            is_folder = before.is_folder or after.is_folder
            step, claim = blame(self._steps, path, earliest, latest, is_folder=is_folder)
            if step and step.partial and not before.exists and earliest < step.started < latest:
                claim = Claim.WEAK
        store.log.add(
            step.id if step else store.timeline.outside_step(now), path, before, after, claim
        )

    def _when(self, path: str, status: os.stat_result | None, now: int) -> tuple[int, int]:
        """The earliest and the latest time at which the change can have happened."""
        earliest = min(self._store.fresh_at, now)
        if status and status.st_ctime_ns >= earliest:
            return (min(status.st_ctime_ns, now),) * 2
        # It was deleted, or came with a folder that moved. Either way a folder above it changed.
        real = on_disk(self._store.root, path)
        above = folders_above(path) if status and not is_outside(path) else []
        above = [on_disk(self._store.root, each) for each in above] or ["/", *folders_above(real)]
        times = [stamp[3] for stamp in map(files.stamp, above) if stamp]
        latest = max(times if status and not is_outside(path) else times[-1:], default=now)
        return earliest, min(max(earliest, latest), now)


def trusted_stamp(status: os.stat_result | None) -> int:
    """0 for a file so new that it could change again within the same tick of its disk's clock."""
    if not status:
        return 0
    tick = 20_000_000 if status.st_ctime_ns % 10**7 else 2 * 10**9
    return 0 if abs(time.time_ns() - status.st_ctime_ns) < tick else stamp_of(status)


def _is_worth_telling(before: State, after: State) -> bool:
    if before.matches(after):
        return False
    if after.omitted in _UNREMARKED:
        return before.exists and not before.omitted
    return after.exists or before.omitted not in (Omitted.CACHE, Omitted.SPECIAL)
