"""The part of a plan that is about git: what goes together, and how refs are written."""

import os
from collections.abc import Iterable

from hookd.undo import git_layout
from hookd.undo.records import Change
from hookd.undo.restore.actions import Action, Actions
from hookd.undo.restore.repositories import STASH, Repositories
from hookd.undo.state import ABSENT, is_at_or_below
from hookd.undo.storage.store import Store


class GitPlan:
    def __init__(
        self, store: Store, repositories: Repositories, changes: list[Change], actions: Actions
    ) -> None:
        self._store, self._git, self._changes, self._actions = store, repositories, changes, actions
        self._whole = repositories.whole(changes)

    def hold_together(self) -> None:
        """What must agree is reversed together, or not at all."""
        for (folder, what), group in self._groups().items():
            is_held = any(action.is_conflict for action in group)
            if not (is_held or (what == "checkout" and self._has_moved_on(folder))):
                continue
            why = f"the {what} has changed since"
            for action in group:
                action.leave(why)
            # A commit's files can go back without it. Those of a switch, a pop or a clone cannot.
            if what != "checkout" or f"{folder}/HEAD" in self._actions:
                self._hold_steps_of(group, why)
        for path, action in self._actions.items():
            work_tree = self._actions.get(os.path.dirname(path))
            stays = not work_tree or work_tree.left
            is_link = os.path.basename(path) == ".git" and not action.current.is_folder
            if is_link and action.verb == "remove" and stays:
                self._hold_steps_of([action], "its work tree stays")

    def write_refs_as_files(self) -> None:
        """A loose ref overrides a packed one, so only a removal has to rewrite `packed-refs`."""
        table, removed, revived = self._store.files, dict[str, set[str]](), dict[str, int]()
        for path, action in self._actions.items():
            if action.left or not action.source or not git_layout.is_pointer(path):
                continue
            folder, name = git_layout.split(path)
            revived[folder] = min(action.source.id, revived.get(folder, action.source.id))
            if self._git.is_ref(path, self._whole):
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
                if not (change.path in self._actions or table.state(change.path).exists):
                    self._actions[change.path] = Action(change.path, ABSENT, change.before)

    def _groups(self) -> dict[tuple[str, str], list[Action]]:
        groups: dict[tuple[str, str], list[Action]] = {}
        for path, action in self._actions.items():
            folder, name = git_layout.split(path)
            if whole := next((each for each in self._whole if is_at_or_below(path, each)), ""):
                groups.setdefault((whole, "repository"), []).append(action)
            elif name in STASH:
                groups.setdefault((folder, "stash"), []).append(action)
            elif name in ("HEAD", "index") or name.startswith("reftable/") or _moves_branch(action):
                groups.setdefault((folder, "checkout"), []).append(action)
        return groups

    def _has_moved_on(self, folder: str) -> bool:
        """Whether HEAD or its branch now points somewhere that it did not around these steps."""
        steps = {change.step for change in self._changes if is_at_or_below(change.path, folder)}
        ids = [change.id for step in steps for change in self._store.log.of_step(step)]
        moments = min(ids) - 1, max(ids)
        head = self._store.files.state(path := f"{folder}/HEAD")
        if head.omitted or head not in (self._store.state_after(path, each) for each in moments):
            return True
        branch = self._git.branch_of(folder, head)
        tips = (self._git.ref(branch, each) for each in moments)
        return bool(branch) and self._git.ref(branch) not in tips

    def _hold_steps_of(self, group: Iterable[Action], why: str) -> None:
        paths = {action.path for action in group}
        steps = {change.step for change in self._changes if change.path in paths}
        for change in self._changes:
            action = self._actions.get(change.path)
            if action and change.step in steps and not _revives_ref(action):
                action.leave(why)


def _revives_ref(action: Action) -> bool:
    """To bring back a deleted branch or tag can do no harm."""
    name = git_layout.split(action.path)[1]
    return name.startswith(("refs/heads/", "refs/tags/")) and not action.current.exists


def _moves_branch(action: Action) -> bool:
    return git_layout.split(action.path)[1].startswith("refs/heads/") and action.current.exists
