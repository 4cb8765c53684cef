"""A store's history as the commands read it, and choosing from it."""

import json
import os
from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.undo import git_layout
from hookd.undo.records import Change, Claim, Step, StepKind
from hookd.undo.state import is_at_or_below, on_disk, path_in
from hookd.undo.storage.store import Store

_SEE = "see what there is with: hookctl changes"


class Selection(Struct, frozen=True, omit_defaults=True):
    """At most one of `turn`, `step`, `chat` and `to`."""

    paths: tuple[str, ...] = ()
    turn: int | None = None
    step: int | None = None
    chat: str | None = None
    to: str | None = None

    @property
    def is_default(self) -> bool:
        return replace(self, paths=()) == Selection()

    def includes(self, path: str) -> bool:
        return not self.paths or any(is_at_or_below(path, each) for each in self.paths)

    def stored(self) -> str:
        return json.dumps(msgspec.to_builtins(self))

    @classmethod
    def of(cls, reversal: Step) -> "Selection":
        return msgspec.convert(json.loads(reversal.subject), cls)


class History:
    """Good for one transaction."""

    def __init__(self, store: Store, chat: str | None = None) -> None:
        """With a `chat`, it has only that one's turns and steps."""
        self.store = store
        self.steps, self.turns = store.timeline.steps(chat), store.timeline.turns(chat)
        self.checkpoints = store.timeline.checkpoints()
        self.changes = cache(lambda step: list(store.log.of_step(step)))
        self._reversed_by = cache(self._still_reversed)

    def is_undone(self, change: Change) -> bool:
        """It is if its undo reached its path, and has not been undone there in its turn."""
        return bool(change.undone_by) and _unit(change.path) in self._reversed_by(change.undone_by)

    def selected(self, selection: Selection) -> list[Change]:
        """In order, undone or not. Raises HookdError for what is not in the history."""
        since = self._checkpoint(selection.to) if selection.to is not None else 0
        found = (change for step in self._steps(selection) for change in self.changes(step.id))
        wanted = (each for each in found if each.id > since and selection.includes(each.path))
        return sorted(wanted, key=lambda change: change.id)

    def doubt(self, change: Change, selection: Selection) -> str:
        """Why it is left alone. To name a step or a path is to ask for uncertain changes too."""
        if selection.paths or selection.step is not None:
            return ""
        if selection.to is not None and change.claim is Claim.SHARED:
            return ""  # both chats' work goes
        return change.doubt(self.steps[change.step])

    def latest_turns(self, selection: Selection) -> Iterator[Selection]:
        """The selection for each turn that has changes, the last to make one first."""
        turns = dict.fromkeys(step.turn for step in reversed(self.steps.values()) if step.turn)
        return (replace(selection, turn=turn) for turn in turns)

    def latest_undos(self) -> Iterator[Selection]:
        steps = reversed(self.steps.values())
        return (Selection(step=step.id) for step in steps if step.kind is StepKind.UNDO)

    def loss_of_the_root(self) -> list[Change]:
        """If the project's folder is gone: everything that went with it."""
        last = self.store.log.last("")
        if not last or os.path.lexists(self.store.root):
            return []
        return [change for change in self.changes(last.step) if not change.after.exists]

    def known(self, selection: Selection) -> Selection:
        """A symlink that has no changes stands for its file. Raises HookdError for other paths."""
        names = (name for path in selection.paths for name in self.store.names_of(path))
        return replace(selection, paths=tuple(map(self._known_path, names)))

    def checked(self, selection: Selection) -> Selection:
        """Like `known`, and by default each path must have been changed by an agent."""
        selection = self.known(selection)
        for path in selection.paths if selection.is_default else ():
            steps = [self.steps[change.step] for change in self.store.log.within(path)]
            if not any(step.turn for step in steps):
                advice = f"for its last change, add: --step {steps[-1].id}"
                raise HookdError(f"no agent is known to have changed {path or '.'}; {advice}")
        return selection

    def _known_path(self, path: str) -> str:
        root = self.store.root
        for each in (path, path_in(root, os.path.realpath(on_disk(root, path)))):
            if next(self.store.log.within(each), None):
                return each
        why = self.store.files.state(path).omitted
        state = f"is not saved ({why.reason})" if why else "has no changes in the history"
        advice = f"for a turn, write: --turn {path}" if path.isdigit() else _SEE
        raise HookdError(f"{path or '.'} {state}; {advice}")

    def _steps(self, selection: Selection) -> list[Step]:
        steps = self.steps.values()
        if selection.step is not None:
            if selection.step not in self.steps:
                raise HookdError(f"there is no step {selection.step} with changes; {_SEE}")
            return [self.steps[selection.step]]
        if selection.turn is not None:
            if selection.turn not in self.turns:
                raise HookdError(f"there is no turn {selection.turn} with changes; {_SEE}")
            return [step for step in steps if step.turn == selection.turn]
        if selection.chat is not None:
            chat = self._chat(selection.chat)
            return [step for step in steps if step.chat == chat]
        if selection.to is not None:
            return [step for step in steps if step.kind is not StepKind.OUTSIDE]
        return list(steps)

    def _chat(self, start: str) -> str:
        chats = {turn.chat for turn in self.turns.values() if start and turn.chat.startswith(start)}
        if start in chats:
            return start
        if len(chats) != 1:
            problem = "several chats' ids begin with" if chats else "no chat here has the id"
            raise HookdError(f"{problem} {start!r}; {_SEE}")
        return chats.pop()

    def _checkpoint(self, name: str) -> int:
        if name not in self.checkpoints:
            known = ", ".join(list(self.checkpoints)[-10:])
            advice = f"use one of: {known}" if known else "make one with: hookctl checkpoint NAME"
            raise HookdError(f"there is no checkpoint {name!r}; {advice}")
        return self.checkpoints[name][0]

    def _still_reversed(self, reversal: int) -> set[str]:
        return {_unit(each.path) for each in self.changes(reversal) if not self.is_undone(each)}


def _unit(path: str) -> str:
    """Git moves a ref between files, so its undo may touch another than its change did."""
    return git_layout.split(path)[0] or path


def runs(changes: list[Change]) -> dict[str, list[Change]]:
    """By path, with each unbroken run of changes as one. What came to nothing is left out."""
    by_path: dict[str, list[Change]] = {}
    for change in changes:
        found = by_path.setdefault(change.path, [])
        if found and found[-1].after.matches(change.before):
            first = found.pop()
            change = replace(first, after=change.after, arrival=first.arrival or change.arrival)
        if not change.before.matches(change.after):
            found.append(change)
    return {path: found for path, found in by_path.items() if found}
