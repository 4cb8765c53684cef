"""An undo or a redo, from what was asked for to its record."""

import time
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hookd.errors import HookdError, describe
from hookd.undo import git_layout
from hookd.undo.project import Project
from hookd.undo.records import STILL_OPEN, Change, Step, StepKind
from hookd.undo.restore import disk
from hookd.undo.restore.actions import Action
from hookd.undo.restore.history import History, Selection
from hookd.undo.restore.plan import Planner
from hookd.undo.restore.repositories import Repositories
from hookd.undo.restore.settle import settle
from hookd.undo.state import folders_above


class Plan(Struct):
    selection: Selection
    actions: list[Action]
    changes: list[Change]
    """Those that it sets out to reverse."""
    was_begun: bool
    """An earlier undo has reversed a part of the selection."""

    @property
    def doable(self) -> list[Action]:
        return [action for action in self.actions if not action.left]

    @property
    def paths(self) -> set[str]:
        """Those that the user is asked about."""
        return {action.path for action in self.doable if action.source}

    def is_within(self, agreed: "Plan") -> bool:
        """An agent that is still at work may have added to the turn meanwhile."""
        shown = {change.id: change.after for change in agreed.changes}
        return self.paths <= agreed.paths and all(
            change.id in shown and change.after.matches(shown[change.id]) for change in self.changes
        )


class Reversal:
    """Good for one transaction, in which the store has caught up with the disk."""

    def __init__(self, project: Project, kind: StepKind) -> None:
        self._project, self._store, self.kind = project, project.store, kind
        self.history, self.repositories = History(project.store), Repositories(project.store)
        last = self._store.timeline.last_reversal()
        self._cut_short = last if last and last.kind is kind and not last.finished else None

    def plan(self, selection: Selection) -> Plan | None:
        """None if there is nothing to reverse. Raises HookdError for what is not in the history."""
        selection = self.history.checked(selection)
        if not selection.is_default:
            plan = self._plan(selection, is_explicit=True)
            return plan if plan.actions else None
        # What an undo had to leave alone must not keep the next one from going further back.
        worthwhile = (
            p for p in self._latest(selection) if p.doable or (p.actions and not p.was_begun)
        )
        return next(worthwhile, None)

    def carry_out(self, plan: Plan) -> None:
        """Record it, then do it. An action that fails is marked as left, with the reason."""
        store, actions = self._store, [a for a in plan.doable if not a.on_disk.matches(a.target)]
        if not actions:
            return
        step = self._step_for(plan.selection)
        for action in actions:
            store.contents.keep(action.target)
            store.log.append(Change(0, step.id, action.path, action.on_disk, action.target))
        store.log.mark_undone(plan.changes, step.id)
        store.commit_to_disk()
        for action in sorted(actions, key=_order):
            try:
                disk.change(store, action.path, action.on_disk, action.target)
            except (OSError, HookdError) as error:
                action.leave(getattr(error, "strerror", None) or describe(error))
        for action in reversed(actions):
            if action.target.is_folder and not action.left:
                disk.set_mode(store, action.path, action.target)
        made = {action.path: action.target for action in actions if not action.left}
        settle(store, self._project.stores.paths, step, lambda c: made.get(c.path), finished=True)
        store.commit_to_disk()
        self._project.stores.note_use(store)  # it may now hold the only copy of something

    def _latest(self, selection: Selection) -> Iterator[Plan]:
        if self._cut_short and not selection.paths:
            yield self._plan(Selection.of(self._cut_short), is_explicit=True)
        is_undo = self.kind is StepKind.UNDO
        for each in (
            self.history.latest_turns(selection) if is_undo else self.history.latest_undos()
        ):
            yield self._plan(each, is_explicit=False)
        if is_undo and (loss := self.history.loss_of_the_root()):
            yield self._plan(replace(selection, step=loss[-1].step), is_explicit=True)

    def _plan(self, selection: Selection, *, is_explicit: bool) -> Plan:
        history = self.history
        self._save_what_may_be_replaced([*history.selected(selection), *history.loss_of_the_root()])
        selected = history.selected(selection)
        live = [change for change in selected if not history.is_undone(change)]
        # A ref is reversed by its value, so it is safe to try again. Going back to a checkpoint
        # reverses undos too, and with them what they reversed.
        in_git = [each for each in selected if is_explicit and git_layout.split(each.path)[0]]
        wanted = selected if selection.to is not None else [*live, *in_git]
        sure = {each.id: each for each in wanted if not history.doubt(each, selection)}
        doubtful = [change for change in live if change.id not in sure]
        if sure and self.kind is StepKind.UNDO:
            loss = (each for each in history.loss_of_the_root() if selection.includes(each.path))
            sure |= {change.id: change for change in loss}
        changes = sorted(sure.values(), key=lambda change: change.id)
        actions = self._actions(changes)
        planned = {action.path for action in actions}
        for action in self._actions(doubtful):
            if action.source and action.path not in planned:
                doubt = history.doubt(action.source, selection)
                actions.append(replace(action, left=f"uncertain: {doubt}", is_conflict=False))
        unmarked = [change for change in changes if not history.is_undone(change)]
        return Plan(selection, actions, unmarked, was_begun=len(live) < len(selected))

    def _save_what_may_be_replaced(self, changes: list[Change]) -> None:
        paths = dict.fromkeys(change.path for change in changes)
        in_git = {folder for path in paths if (folder := git_layout.split(path)[0])}
        self._project.save_now([*paths, *(f"{folder}/packed-refs" for folder in in_git)])
        if any(change.after.omitted for change in changes):  # it may have its version now
            self.history.changes.cache_clear()

    def _actions(self, changes: list[Change]) -> list[Action]:
        return Planner(self._store, self.repositories, self.repositories.meaningful(changes)).plan()

    def _step_for(self, selection: Selection) -> Step:
        """To finish an undo that was cut short is the same step, so that one redo reverses it."""
        if self._cut_short and Selection.of(self._cut_short) == selection:
            step = replace(self._cut_short, ended=STILL_OPEN)
            self._store.timeline.update(step)
            return step
        step = Step(kind=self.kind, subject=selection.stored(), started=time.time_ns(), until=0)
        return self._store.timeline.add(step)


def _order(action: Action) -> tuple[int, int]:
    """Removals from the deepest up, then the rest from the top down, with git's refs last."""
    depth, name = len(folders_above(action.path)), git_layout.split(action.path)[1]
    if name == "packed-refs" and action.current.exists and action.target.exists:
        return 0, 0  # else removing a loose ref would uncover its older, packed value
    if not action.target.exists or (action.current.is_folder and not action.target.is_folder):
        return 1, -depth
    return 3 if git_layout.is_pointer(action.path) and not action.target.is_folder else 2, depth
