"""Reading changes to the files in `.git` as changes to branches, the index and the stash."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.undo import git_layout
from hookd.undo.records import Change
from hookd.undo.restore.history import runs
from hookd.undo.restore.merge import Entries, index_entries
from hookd.undo.state import ABSENT, State, is_at_or_below, on_disk
from hookd.undo.storage.store import Store
from hookd.worktree.run import git

STASH = "refs/stash", "logs/refs/stash"
_SCRATCH = re.compile(r"(?:ORIG|FETCH)_HEAD|AUTO_MERGE|\w+_EDITMSG|gc\.\w+|info/refs|fsmonitor.*")
_ONLY_GROWS = "objects/", "lfs/", "sharedindex."
_NOT_OURS = "refs/remotes/", "refs/prefetch/", "logs/refs/remotes/"
_REF_MODE = stat.S_IFREG | 0o644


class Repositories:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._packed = cache(self._read_packed)
        self._entries = cache(self._read_entries)

    def whole(self, changes: list[Change]) -> list[str]:
        """The git folders that these changes made or deleted. There, a file is just a file."""
        heads = runs([each for each in changes if git_layout.split(each.path)[1] == "HEAD"])
        return sorted(
            os.path.dirname(path)
            for path, found in heads.items()
            if found[0].before.exists != found[-1].after.exists
        )

    def meaningful(self, changes: list[Change]) -> list[Change]:
        """Without git's housekeeping, and with each ref as its own file, packed or not."""
        whole, found, of_refs = self.whole(changes), [], []
        for change in changes:
            folder, name = git_layout.split(change.path)
            if not folder or any(is_at_or_below(change.path, each) for each in whole):
                found.append(change)
            elif name == "packed-refs" or name.startswith("refs/"):
                of_refs.append(change)
            elif self._matters(change, name):
                found.append(change)
        of_refs.sort(key=_step_and_folder)
        for (_, folder), together in groupby(of_refs, _step_and_folder):
            found += self._ref_changes(folder, list(together))
        return sorted(found, key=lambda change: change.id)

    def is_ref(self, path: str, whole: list[str]) -> bool:
        is_whole = any(is_at_or_below(path, each) for each in whole)
        return git_layout.split(path)[1].startswith("refs/") and not is_whole

    def ref(self, path: str, moment: int | None = None) -> State:
        """Its value now, or just after a change."""
        folder, name = git_layout.split(path)
        loose, packed = (
            self._store.state_after(p, moment) for p in (path, f"{folder}/packed-refs")
        )
        return self._ref(name, loose, packed)

    def branch_of(self, folder: str, head: State) -> str:
        """The path of the ref that HEAD names, or "" when it is detached."""
        name = os.fsdecode(self._store.contents.read(head)).strip().partition("ref: ")[2]
        return name and f"{_shared(folder)}/{name}"

    def is_same_index(self, path: str, first: State, second: State) -> bool:
        folder, name = git_layout.split(path)
        if name != "index" or first.omitted or second.omitted:
            return False
        entries = self._entries(folder, first)
        return entries is not None and entries == self._entries(folder, second)

    def without_refs(self, packed: State, names: set[str]) -> State:
        text = self._store.contents.read(packed)
        for name in names:
            text = re.sub(rb"(?m)^\w+ %s\n(?:\^\w+\n)?" % re.escape(os.fsencode(name)), b"", text)
        return self._store.contents.draft(text, packed.mode)

    def objects_dropped_since(self, folder: str, change: int) -> Iterator[Change]:
        """Git may have collected as garbage what a restored branch or index needs."""
        objects = f"{_shared(folder)}/objects"
        found = self._store.log.within(objects, change)
        return (c for c in found if c.before.is_saved_file and _is_dropped_object(c))

    def value(self, state: State) -> str:
        """What a ref or HEAD points to, briefly."""
        text = self._store.contents.read(state).decode(errors="replace").strip()
        return text.removeprefix("ref: refs/heads/") if text.startswith("ref: ") else text[:10]

    def remote_with(self, path: str, tip: State, target: State) -> str:
        """A remote's branch that holds commits which a branch would lose."""
        folder = on_disk(self._store.root, git_layout.split(path)[0])
        with contextlib.suppress(HookdError):
            span = f"{self.value(target)}..{self.value(tip)}"
            lost = git(folder, "rev-list", "--reverse", span).stdout.split()[:1]
            if lost:
                query = "--count=1", "--format=%(refname:short)", "--contains", lost[0].decode()
                found = git(folder, "for-each-ref", *query, "refs/remotes")
                return found.stdout.decode(errors="replace").strip()
        return ""

    def _matters(self, change: Change, name: str) -> bool:
        before, after = change.before, change.after
        if name.startswith(_NOT_OURS) or _SCRATCH.fullmatch(name):
            return False
        if before.is_folder or after.is_folder:
            return not f"{name}/".startswith((*_ONLY_GROWS, "refs/", "logs/"))
        if before.omitted and before.size == after.size and git_layout.object_name(change.path):
            return False  # git touches an object when it would have written it again
        if name.startswith(_ONLY_GROWS):
            return before.exists
        if name.startswith("logs/") and name not in STASH:  # what it gained keeps commits alive
            read = self._store.contents.read
            return before.exists and not read(after).startswith(read(before))
        return not self.is_same_index(change.path, before, after)

    def _ref_changes(self, folder: str, changes: list[Change]) -> Iterator[Change]:
        """Of one step in one repository."""
        own = {path: (found[0].before, found[-1].after) for path, found in runs(changes).items()}

        def states(name: str) -> tuple[State, State]:
            path = f"{folder}/{name}"
            return own.get(path) or (self._store.state_after(path, changes[0].id),) * 2

        packed = states("packed-refs")
        old, new = map(self._packed, packed)
        names = {name for name, _ in old.items() ^ new.items()}
        if any(state.omitted for state in packed):  # then nothing says which refs it held
            names = set()
            yield from (change for change in changes if change.path == f"{folder}/packed-refs")
        names |= {git_layout.split(path)[1] for path in own} - {"packed-refs"}
        for name in sorted(name for name in names if not name.startswith(_NOT_OURS)):
            before, after = (
                self._ref(name, *each) for each in zip(states(name), packed, strict=True)
            )
            if before != after:
                yield replace(changes[-1], path=f"{folder}/{name}", before=before, after=after)

    def _ref(self, name: str, loose: State, packed: State) -> State:
        if loose.exists and not loose.is_folder:
            return loose if loose.omitted else replace(loose, mode=_REF_MODE)
        if packed.omitted:
            return packed
        value = self._packed(packed).get(name)
        return self._store.contents.draft(value + b"\n", _REF_MODE) if value else ABSENT

    def _read_packed(self, state: State) -> dict[str, bytes]:
        lines = re.findall(rb"(?m)^(\w+) (.+)$", self._store.contents.read(state))
        return {os.fsdecode(name): value for value, name in lines}

    def _read_entries(self, folder: str, state: State) -> Entries | None:
        try:
            return index_entries(
                on_disk(self._store.root, folder), self._store.contents.read(state)
            )
        except HookdError:
            return None


def _shared(folder: str) -> str:
    """A linked work tree's refs and objects are in the main git folder."""
    return re.sub(r"/worktrees/[^/]+$", "", folder)


def _is_dropped_object(change: Change) -> bool:
    return bool(git_layout.object_name(change.path)) and not change.after.exists


def _step_and_folder(change: Change) -> tuple[int, str]:
    return change.step, git_layout.split(change.path)[0]
