"""Making an undo's record say what it really did, also when it was killed half way."""

import contextlib
import time
from collections.abc import Callable

from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.undo import git_layout, notes
from hookd.undo.records import STILL_OPEN, Change, Step
from hookd.undo.restore import disk
from hookd.undo.state import ABSENT, State
from hookd.undo.storage.files import Row
from hookd.undo.storage.store import Store


def settle_interrupted(store: Store, paths: Paths) -> None:
    """An undo holds the store from start to end, so one that is found open has died."""
    step = store.timeline.last_reversal()
    if step and step.ended == STILL_OPEN:
        settle(store, paths, step, lambda change: _found(store, change), finished=False)


def settle(
    store: Store,
    paths: Paths,
    step: Step,
    result: Callable[[Change], State | None],
    *,
    finished: bool,
) -> None:
    """`result` is what a planned change left on the disk, or None if it was not made."""
    names = []
    for change in list(store.log.of_step(step.id)):
        known = store.files.state(change.path)
        if store.log.last(change.path) != change or known.matches(change.after):
            continue  # from the earlier run that this one finishes
        if (state := result(change)) is None:
            store.log.remove(change)
            continue
        store.log.amend(change, state)
        if not state.exists:
            store.files.drop(change.path)
        else:
            is_kept = known.is_folder and state.is_folder
            store.files.put(
                change.path, Row(0, replace(known, mode=state.mode) if is_kept else state)
            )
        if git_folder := git_layout.split(change.path)[0]:
            names.append(git_folder)
        elif not (state.is_folder or known.is_folder):
            names.append(change.path)
    store.timeline.update(replace(step, ended=time.time_ns(), finished=finished))
    for chat in _chats_behind(store, step.id):
        notes.tell_chat(paths, chat, step.kind.value, dict.fromkeys(names))


def _found(store: Store, change: Change) -> State | None:
    path, before, after = change.path, change.before, change.after
    disk.clear_up(store, path)
    with contextlib.suppress(OSError, HookdError):
        is_swap = before.exists and after.exists and before.is_folder != after.is_folder
        if is_swap and disk.holds(store, path, ABSENT):  # it died between removing and making
            disk.change(store, path, ABSENT, after)
        if after.is_folder and not before.is_folder and disk.holds(store, path, disk.NEW_FOLDER):
            disk.set_mode(store, path, after)
        return after if disk.holds(store, path, after) else None
    return None


def _chats_behind(store: Store, reversal: int) -> set[str]:
    steps, chats, due = store.timeline.steps(), set(), {reversal}
    while due:
        for source in {change.step for change in store.log.undone_by(due.pop())}:
            if steps[source].chat:
                chats.add(steps[source].chat)
            elif source < reversal:
                due.add(source)
    return chats
