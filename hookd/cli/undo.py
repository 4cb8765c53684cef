"""undo, redo, checkpoint, forget; and, from `changes`, the two commands that only look."""

import os
import sys
import time
from typing import Annotated, Any

import typer

from hookd.cli import changes
from hookd.cli.options import Json, Yes
from hookd.cli.output import complain, print_json, say
from hookd.cli.selecting import Chat, Files, Folder, Place, Step, To, Turn, say_rows, selection_of
from hookd.errors import HookdError
from hookd.store.chats import Privacy
from hookd.support.text import counted, printable
from hookd.undo import notes, session
from hookd.undo.forgetting import forget_paths
from hookd.undo.records import StepKind
from hookd.undo.restore.history import Selection
from hookd.undo.restore.reversal import Plan, Reversal
from hookd.undo.restore.wording import Wording, gathered
from hookd.worktree.project import may_be_project, project_root

app = typer.Typer()
app.add_typer(changes.app)

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the whole plan; change nothing.")]
_ROWS_SHOWN = 40


@app.command(epilog="Example: hookctl undo --turn 3 src/cart.py")
def undo(
    paths: Files = None,
    turn: Turn = None,
    step: Step = None,
    chat: Chat = None,
    to: To = None,
    project: Folder = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take back the last turn that changed files. Your later edits stay.

    Exits 1 if any path was left alone.
    """
    place = Place(project, paths)
    selection = selection_of(place, turn, step, chat, to)
    _reverse(place, StepKind.UNDO, selection, dry_run=dry_run, yes=yes, as_json=as_json)


@app.command(epilog="Example: hookctl redo --yes")
def redo(
    project: Folder = None, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> None:
    """Reverse the last undo."""
    place = Place(project)
    _reverse(place, StepKind.REDO, Selection(), dry_run=dry_run, yes=yes, as_json=as_json)


@app.command(epilog="Example: hookctl checkpoint before-refactor")
def checkpoint(
    name: Annotated[str | None, typer.Argument(help="For `undo --to`. Default: the time.")] = None,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Save the project now, and return when that is done."""
    place, name = Place(project), printable(name or "") or time.strftime("%Y-%m-%d-%H%M%S")
    paths, settings = place.paths, place.settings
    if not settings.hooks.undo.enabled:
        raise HookdError(f"undo is switched off; set hooks.undo.enabled in {paths.settings}")
    if Privacy(paths, settings).covers(place.folder, os.environ):
        raise HookdError(f"{place.folder} is private, so nothing in it is saved")
    root = project_root(place.folder, paths.home)
    if place.root and root == place.folder and not os.path.lexists(f"{root}/.git"):
        root = place.root if place.folder.startswith(f"{place.root}/") else root
    if not (may_be_project(root, os.path.realpath(paths.home)) and os.path.isdir(root)):
        raise HookdError(f"{root} is no project; run this in a project's folder")
    with session.opened(paths, settings, root) as opened:
        store = opened.store
        with session.caught_up(opened, read_all=True):
            store.timeline.add_checkpoint(name, store.log.last_id(), time.time_ns())
            opened.tell_gaps()
        store.sync()
        opened.shelf.note_use(store)
    if opened.shelf.needs_tidying(is_idle=True):
        opened.shelf.tidy()
    gaps = notes.gaps_in(paths, root)
    if as_json:
        print_json({"name": name, "project": root, "gaps": gaps})
    else:
        say("\n".join([f"Saved {root} as the checkpoint {name}.", *(f"  {gap}" for gap in gaps)]))


@app.command(epilog="Example: hookctl forget secrets.txt")
def forget(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="`.` for the project.")],
    project: Folder = None,
    yes: Yes = False,
) -> None:
    """Erase every saved version of some paths from undo's history.

    What is there now is saved again, unless hooks.undo.exclude names it.
    """
    place = Place(project, paths)
    root, names = place.known_root(), list(place.names)
    _confirm(f"Erase the history of {counted(len(names), 'path')} for good?", yes=yes)
    if "" in names:
        place.shelf.remove(place.shelf.folder_of(root))
        say(f"Erased the history of {root}.")
        return
    with session.opened(place.paths, place.settings, root) as opened:
        known = forget_paths(opened.shelf, opened.store, names)
    say(f"Erased the history of {counted(known, 'path')}." if known else "Nothing matched.")
    raise typer.Exit(not known)


def _reverse(
    place: Place, kind: StepKind, selection: Selection, *, dry_run: bool, yes: bool, as_json: bool
) -> None:
    with session.opened(place.paths, place.settings, place.known_root()) as project:

        def attempt(selection: Selection, agreed: set[str] | None, *, act: bool) -> _Report:
            with session.caught_up(project):
                reversal = Reversal(project, kind)
                if not (plan := reversal.plan(selection)):
                    raise HookdError(f"there is nothing to {kind}; see: hookctl changes")
                for action in plan.doable if agreed is not None else ():
                    if action.source and action.path not in (agreed or ()):
                        raise HookdError("the project changed while you read; run this again")
                report = _Report(reversal, plan, every_row=dry_run or as_json)
                if act:
                    reversal.carry_out(plan)
                    report.note_failures()
                return report

        report = shown = attempt(selection, None, act=yes and not dry_run)
        if not (yes or dry_run) and report.plan.doable:
            if not as_json:
                report.say()
            _confirm(f"{kind.capitalize()} these?", yes=False)
            report = attempt(shown.plan.selection, {a.path for a in shown.plan.doable}, act=True)
    is_done = not dry_run and bool(report.plan.doable)
    if as_json:
        print_json(report.as_json() | {"done": is_done})
    else:
        report.say(since=None if report is shown else shown)
        if is_done:
            other = "redo" if kind is StepKind.UNDO else "undo"
            say(f"Done. To reverse it: hookctl {other}")
    if left := sum(row[0] == "leave" for row in report.rows):
        complain(f"hookctl: {counted(left, 'path')} {'would be ' * dry_run}left alone")
    raise typer.Exit(bool(left))


def _confirm(question: str, *, yes: bool) -> None:
    if not yes:
        if not (sys.stdin and sys.stdin.isatty()):
            complain("hookctl: with no terminal to ask in, this needs --yes")
            raise typer.Exit(2)
        typer.confirm(question, abort=True, err=not sys.stdout.isatty())


class _Report:
    """A plan in words, put together while the store is at hand."""

    def __init__(self, reversal: Reversal, plan: Plan, *, every_row: bool) -> None:
        self.plan, self._every_row = plan, every_row
        self._wording = wording = Wording(reversal.history, reversal.repositories)
        self._title = wording.title(plan.selection)
        sources = [action.source for action in plan.actions if action.source]
        self._is_partial = any(reversal.history.steps[each.step].partial for each in sources)
        listed = (action for action in plan.actions if action.source)
        self._groups = list(gathered(listed, reversal.repositories.whole(sources)))
        self._was_left = {action.path for action in plan.actions if action.left}
        self.rows = [self._row(at, *group) for at, group in enumerate(self._groups)]

    def note_failures(self) -> None:
        failed = [a for a in self.plan.actions if a.left and a.path not in self._was_left]
        paths = {action.path for action in failed}
        for at, (path, group) in enumerate(self._groups):
            if paths & {action.path for action in group}:
                paths -= {action.path for action in group}
                self.rows[at] = self._row(0, path, group)
        self.rows += [("leave", a.path, a.left) for a in failed if a.path in paths]

    def say(self, since: "_Report | None" = None) -> None:
        if since:
            return say_rows([r for r in self.rows if r[0] == "leave" and r not in since.rows])
        say(self._title)
        rows = [r for at, r in enumerate(self.rows) if self._is_shown(at) or r[0] == "leave"]
        say_rows(rows)
        if more := len(self.rows) - len(rows):
            say(f"  and {more:,} more; --dry-run lists all")
        if self._is_partial:
            say("A step ran before the project was saved in full, so this may not be all of it.")
        return None

    def as_json(self) -> dict[str, Any]:
        selection = self.plan.selection
        actions = [
            {"action": verb, "path": path, "note": note}
            for (verb, _, note), path in zip(self.rows, self._paths(), strict=True)
        ]
        about = {"title": self._title, "turn": selection.turn, "step": selection.step}
        return about | {"partial": self._is_partial, "actions": actions}

    def _paths(self) -> list[str]:
        return [path for path, _ in self._groups] + [r[1] for r in self.rows[len(self._groups) :]]

    def _is_shown(self, at: int) -> bool:
        return self._every_row or at < _ROWS_SHOWN

    def _row(self, at: int, path: str, group: list[Any]) -> tuple[str, str, str]:
        action = next((each for each in group if each.left), group[0])
        is_one = len(group) == 1 and action.path == path
        name = self._wording.name(path, action.current, action.target) if is_one else f"{path}/"
        is_noted = self._is_shown(at) or action.left
        return (
            action.verb,
            name,
            self._wording.note(action, self.plan.selection) if is_noted else "",
        )
