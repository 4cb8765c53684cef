"""Working out what reverses some changes, without touching anything."""

import os
import stat
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hookd.errors import HookdError, describe
from hookd.support import system
from hookd.undo import git_layout
from hookd.undo.records import Change
from hookd.undo.restore.history import runs
from hookd.undo.restore.merge import merge_index, merge_text
from hookd.undo.restore.repositories import STASH, Repositories
from hookd.undo.state import (
    ABSENT,
    Omitted,
    State,
    folders_above,
    is_at_or_below,
    is_outside,
    on_disk,
)
from hookd.undo.storage.store import Store
from hookd.undo.tracking.targets import SIDE_FILES

_SQLITE = b"SQLite format 3\0"
_PLAIN_FOLDER = State(stat.S_IFDIR | 0o755)


class Action(Struct):
    path: str
    current: State
    target: State
    source: Change | None = None
    """The first change that it reverses. None for what only makes way for other actions."""
    left: str = ""
    """Why the path is left alone."""
    is_conflict: bool = False
    is_merged: bool = False
    warning: str = ""
    is_packed: bool = False
    """A ref that has its `current` value in `packed-refs`, and no file."""

    @property
    def on_disk(self) -> State:
        return ABSENT if self.is_packed else self.current

    @property
    def verb(self) -> Literal["leave", "restore", "remove"]:
        return "leave" if self.left else "restore" if self.target.exists else "remove"

    def leave(self, why: str, *, is_conflict: bool = True) -> "Action":
        if not self.left:
            self.left, self.is_conflict = why, is_conflict
        return self


class Planner:
    def __init__(self, store: Store, repositories: Repositories, changes: list[Change]) -> None:
        """`changes` are `meaningful` ones, and the store is level with the disk."""
        self._store, self._git, self._changes = store, repositories, changes
        self._whole = repositories.whole(changes)
        self._actions: dict[str, Action] = {}

    def plan(self) -> list[Action]:
        for path, found in runs(self._changes).items():
            if action := self._reverse(path, found):
                self._actions[path] = action
        self._hold_databases()
        self._keep_folders_in_use()
        self._hold_repositories()
        self._keep_folders_in_use()
        self._write_refs_as_files()
        self._make_folders()
        return sorted(self._actions.values(), key=lambda action: action.path.split("/"))

    def _reverse(self, path: str, changes: list[Change]) -> Action | None:
        is_ref = self._git.is_ref(path, self._whole)
        current = self._git.ref_now(path) if is_ref else self._store.files.state(path)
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
                return action.leave(_what_happened_since(after, now))
            else:
                try:
                    action.target, action.is_merged = self._merge(path, now, after, before), True
                except (HookdError, OSError) as error:
                    return action.leave(describe(error))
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

    def _hold_databases(self) -> None:
        """A database and its side files are one, and must not be swapped under a program."""
        groups: dict[str, list[Action]] = {}
        for path, action in self._actions.items():
            main = next((path.removesuffix(end) for end in SIDE_FILES if path.endswith(end)), path)
            groups.setdefault(main, []).append(action)
        databases = {
            main: group for main, group in groups.items() if self._is_database(main, group)
        }
        in_use = system.open_files() if databases else set()
        for main, group in databases.items():
            sides = [main + end for end in ("-wal", "-journal")]
            others = [path for path in (main, *sides) if path not in self._actions]
            first = min(action.source.id for action in group if action.source)
            if on_disk(self._store.root, main) in in_use:
                why = "a program has the database open"
            elif any(action.left for action in group):
                why = "another part of the database is left alone"
            elif any(self._has_changed_since(path, first) for path in others):
                why = "the database has changed since"
            else:
                continue
            for action in group:
                action.leave(why)

    def _is_database(self, main: str, group: list[Action]) -> bool:
        states = [self._store.files.state(main), *(a.target for a in group if a.path == main)]
        # SQLite's files are whole pages, which spares reading nearly all others.
        likely = (each for each in states if each.is_saved_file and not each.size % 512)
        try:
            return any(
                next(self._store.contents.chunks(s), b"").startswith(_SQLITE) for s in likely
            )
        except (HookdError, OSError):
            return False

    def _has_changed_since(self, path: str, change: int) -> bool:
        then, now = self._store.log.first_after(path, change), self._store.files.state(path)
        return bool(then and then.before != now and (then.before.size or now.size))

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

    def _hold_repositories(self) -> None:
        """What must agree within a repository is reversed together, or not at all."""
        groups: dict[tuple[str, str], list[Action]] = {}
        for path, action in self._actions.items():
            folder, name = git_layout.split(path)
            if whole := next((each for each in self._whole if is_at_or_below(path, each)), ""):
                groups.setdefault((whole, "repository"), []).append(action)
            elif name in STASH:
                groups.setdefault((folder, "stash"), []).append(action)
            elif name in ("HEAD", "index") or name.startswith("reftable/") or _moves_branch(action):
                groups.setdefault((folder, "checkout"), []).append(action)
        for (_, what), group in groups.items():
            if any(action.is_conflict for action in group):
                for action in group:
                    action.leave(f"the {what} has changed since")

    def _write_refs_as_files(self) -> None:
        """A loose ref overrides a packed one, so only a removal has to rewrite `packed-refs`."""
        table, removed, revived = self._store.files, dict[str, set[str]](), dict[str, int]()
        for path, action in list(self._actions.items()):
            folder, name = git_layout.split(path)
            is_ref = self._git.is_ref(path, self._whole)
            if action.left or not action.source or not (is_ref or name in ("HEAD", "index")):
                continue
            revived[folder] = min(action.source.id, revived.get(folder, action.source.id))
            if is_ref:
                if _moves_branch(action) and action.target.exists:
                    remote = self._git.remote_with(path, action.current, action.target)
                    action.warning = remote and f"its commits stay on {remote}"
                action.is_packed = not (loose := table.state(path)).exists
                action.current = action.current if action.is_packed else loose
                if not action.target.exists:
                    removed.setdefault(folder, set()).add(name)
        for folder, names in removed.items():
            packed = table.state(path := f"{folder}/packed-refs")
            if packed.is_saved_file and (target := self._git.without_refs(packed, names)) != packed:
                self._actions[path] = Action(path, packed, target)
        for folder, since in revived.items():
            for change in self._git.objects_dropped_since(folder, since):
                if not table.state(change.path).exists:
                    self._actions.setdefault(
                        change.path, Action(change.path, ABSENT, change.before)
                    )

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


def _moves_branch(action: Action) -> bool:
    """To bring back a deleted branch can do no harm."""
    return git_layout.split(action.path)[1].startswith("refs/heads/") and action.current.exists


def _what_happened_since(after: State, now: State) -> str:
    if not now.exists:
        return "deleted since"
    return "changed since" if after.exists else "another has taken its place"
