"""Working out what reverses some changes, without touching anything."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from hookd.errors import HookdError, describe
from hookd.undo import git_layout
from hookd.undo.records import Change
from hookd.undo.restore.actions import Action, Actions
from hookd.undo.restore.databases import hold_databases
from hookd.undo.restore.git_plan import GitPlan
from hookd.undo.restore.history import runs
from hookd.undo.restore.merge import merge_index, merge_text
from hookd.undo.restore.repositories import Repositories
from hookd.undo.state import (
    ABSENT,
    Omitted,
    State,
    folders_above,
    is_outside,
    on_disk,
)
from hookd.undo.storage.store import Store

_PLAIN_FOLDER = State(stat.S_IFDIR | 0o755)


class Planner:
    def __init__(self, store: Store, repositories: Repositories, changes: list[Change]) -> None:
        """`changes` are `meaningful` ones, and the store is level with the disk."""
        self._store, self._git, self._changes = store, repositories, changes
        self._whole = repositories.whole(changes)
        self._actions: Actions = {}

    def plan(self) -> list[Action]:
        by_path, actions = runs(self._changes), self._actions
        for path, found in by_path.items():
            if action := self._reverse(path, found):
                actions[path] = action
        git = GitPlan(self._store, self._git, self._changes, actions)
        self._keep_only_copies(by_path)
        hold_databases(self._store, actions)
        self._keep_folders_in_use()
        git.hold_together()
        self._keep_folders_in_use()  # those around what git has just held
        git.write_refs_as_files()
        self._make_folders()
        return sorted(actions.values(), key=lambda action: action.path.split("/"))

    def _reverse(self, path: str, changes: list[Change]) -> Action | None:
        is_ref = self._git.is_ref(path, self._whole)
        current = self._git.ref(path) if is_ref else self._store.files.state(path)
        action = Action(path, current, current, changes[0])
        for change in reversed(changes):
            before, after, now = change.before, change.after, action.target
            if self._is_same(path, now, before):
                continue
            if before.omitted:
                return action.leave(f"not saved: {before.omitted.reason}", is_conflict=False)
            if now.omitted and not now.is_folder:
                return action.leave(f"what is there now is not saved: {now.omitted.reason}")
            if self._is_same(path, now, after):
                action.target = before
            elif not all(each.is_saved_file for each in (before, after, now)):
                return _give_up(action, _what_happened_since(after, now))
            else:
                try:
                    action.target, action.is_merged = self._merge(path, now, after, before), True
                except (HookdError, OSError) as error:
                    return _give_up(action, describe(error))
        return None if action.target.matches(current) else action

    def _is_same(self, path: str, first: State, second: State) -> bool:
        return first.matches(second) or self._git.is_same_index(path, first, second)

    def _merge(self, path: str, now: State, after: State, before: State) -> State:
        mode = before.mode if now.mode == after.mode else now.mode
        if after.content in (before.content, now.content):
            return replace(now if after.content == before.content else before, mode=mode)
        folder, name = git_layout.split(path)
        versions = [self._store.contents.read(each) for each in (now, after, before)]
        if name == "index":
            merged = merge_index(on_disk(self._store.root, folder), *versions)
        else:
            merged = merge_text(*versions)
        if merged is None:
            raise HookdError("it has moved on since" if folder else "conflict with a later edit")
        return self._store.contents.draft(merged, mode)

    def _keep_only_copies(self, by_path: dict[str, list[Change]]) -> None:
        """A file that was moved here stays, unless it can go back to where it came from."""
        lost = [change for found in by_path.values() for change in found if change.before.exists]
        left = {path for path, action in self._actions.items() if action.left}
        saved = {each.inode for each in lost if not (each.before.omitted or each.path in left)}
        saved |= self._passed_through(saved, left)
        # A move to another disk is a copy, so the size is all there is to go by.
        gone = (change.before for change in lost if not change.after.exists)
        sizes = {state.size for state in gone if state.omitted and state.size}
        for path, action in self._actions.items():
            arrivals = {change.arrival for change in by_path[path]} - {0}
            is_alike = not action.target.exists and action.current.size in sizes
            if action.current.is_saved_file and (arrivals - saved or is_alike):
                action.leave("it was moved here, and cannot go back to where it was")

    def _passed_through(self, saved: set[int], left: set[str]) -> set[int]:
        """Files that the selection itself made or rewrote, and later moved on. Runs hide them."""
        inodes, arrivals = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
        for change in self._changes:
            if change.path not in left:
                inodes[change.path].add(0 if change.before.omitted else change.inode)
                arrivals[change.path].add(change.arrival)
        known = saved | {0}
        while ready := [path for path in inodes if arrivals[path] <= known]:
            known.update(*map(inodes.pop, ready))
        return known

    def _keep_folders_in_use(self) -> None:
        """A folder goes only if all that it holds goes too."""
        only_caches = set()
        for action in sorted(self._actions.values(), key=lambda a: a.path, reverse=True):
            if action.left or not action.current.is_folder or action.target.is_folder:
                continue
            try:
                names = os.listdir(on_disk(self._store.root, action.path))
            except OSError as error:
                action.leave(describe(error))
                continue
            staying = [p for name in names if not self._goes(p := os.path.join(action.path, name))]
            is_cache = (
                p in only_caches or self._store.files.state(p).omitted is Omitted.CACHE
                for p in staying
            )
            if staying and all(is_cache) and not action.target.exists:
                only_caches.add(self._actions.pop(action.path).path)
            elif staying:
                action.leave("it holds other files")

    def _goes(self, path: str) -> bool:
        return path in self._actions and self._actions[path].verb == "remove"

    def _make_folders(self) -> None:
        for action in list(self._actions.values()):
            if action.verb == "restore":
                self._actions.update((each.path, each) for each in list(self._folders_for(action)))

    def _folders_for(self, action: Action) -> Iterator[Action]:
        for folder in reversed(folders_above(action.path)):
            planned, now = self._actions.get(folder), self._store.files.state(folder)
            if planned and planned.verb == "restore" and planned.target.is_folder:
                return
            if now.is_folder or (is_outside(folder) and os.path.isdir(folder)):
                return
            if now.exists:
                action.leave(f"{folder} is no longer a folder")
                return
            last = self._store.log.last(folder)
            target = State(last.before.mode) if last and last.before.is_folder else _PLAIN_FOLDER
            if planned and planned.left:  # it was saved only in part
                yield Action(folder, ABSENT, target, planned.source, warning=planned.left)
            else:
                yield Action(folder, ABSENT, target)


def _give_up(action: Action, why: str) -> Action:
    """If a later step overwrote the edit that is in the way, that edit at least comes back."""
    has_come_back = action.target.is_saved_file and not action.target.matches(action.current)
    if has_come_back and not git_layout.split(action.path)[0]:
        action.warning = "only as far back as an edit that was made between two of these steps"
        return action
    return action.leave(why)


def _what_happened_since(after: State, now: State) -> str:
    if not now.exists:
        return "deleted since"
    return "changed since" if after.exists else "another has taken its place"
