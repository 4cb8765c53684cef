"""undo, redo."""

from typing import Annotated, NamedTuple

import typer

from hookd.cli.options import Json, Yes
from hookd.cli.output import complain, print_json, say
from hookd.cli.undo.place import Chat, Files, Folder, Place, Step, To, Turn, confirm
from hookd.cli.undo.wording import Row, Wording, gathered, lines_of
from hookd.errors import HookdError
from hookd.support.text import counted
from hookd.undo import opening
from hookd.undo.project import Project
from hookd.undo.records import StepKind
from hookd.undo.restore.history import Selection
from hookd.undo.restore.reversal import Plan, Reversal

app = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the whole plan; change nothing.")]
_ROWS_SHOWN = 40
_PARTIAL = "A step ran before the project was saved in full, so this may not be all of it."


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
    selection = place.select(turn, step, chat, to)
    _reverse(place, StepKind.UNDO, selection, dry_run=dry_run, yes=yes, as_json=as_json)


@app.command(epilog="Example: hookctl redo --yes")
def redo(
    project: Folder = None, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> None:
    """Reverse the last undo."""
    _reverse(Place(project), StepKind.REDO, Selection(), dry_run=dry_run, yes=yes, as_json=as_json)


class _Report(NamedTuple):
    plan: Plan
    title: str
    rows: dict[str, Row]
    """By path."""
    hidden: int
    footnotes: list[str]
    is_partial: bool

    @property
    def left(self) -> list[Row]:
        return [row for row in self.rows.values() if row.verb == "leave"]

    def show(self) -> None:
        more = [f"  and {self.hidden:,} more; --dry-run lists all"] * bool(self.hidden)
        rows = lines_of(list(self.rows.values()), "  ")
        say("\n".join([self.title, *rows, *more, *self.footnotes]))


def _reverse(
    place: Place, kind: StepKind, selection: Selection, *, dry_run: bool, yes: bool, as_json: bool
) -> None:
    limit = None if dry_run or as_json else _ROWS_SHOWN
    with place.open() as project:
        report = _attempt(project, kind, selection, limit, act=yes and not dry_run)
        if not as_json:
            report.show()
        if report.plan.doable and not (yes or dry_run):
            confirm(f"{kind.capitalize()} these?")  # the store is free meanwhile
            shown = report
            report = _attempt(
                project, kind, shown.plan.selection, limit, act=True, agreed=shown.plan
            )
            newly_left = [row for row in report.left if row not in shown.left and not as_json]
            for line in lines_of(newly_left, "  "):
                say(line)
    plan, is_done = report.plan, bool(report.plan.doable) and not dry_run
    if as_json:
        actions = [{"action": r.verb, "path": p, "note": r.note} for p, r in report.rows.items()]
        about = {"title": report.title, "turn": plan.selection.turn, "step": plan.selection.step}
        print_json(about | {"partial": report.is_partial, "actions": actions, "done": is_done})
    elif is_done:
        say("Done. To reverse it: hookctl redo" if kind is StepKind.UNDO else "Done.")
    if report.left:
        complain(f"hookctl: {counted(len(report.left), 'path')} {'would be ' * dry_run}left alone")
        raise typer.Exit(1)


def _attempt(
    project: Project,
    kind: StepKind,
    selection: Selection,
    limit: int | None,
    *,
    act: bool,
    agreed: Plan | None = None,
) -> _Report:
    with opening.caught_up(project):
        reversal = Reversal(project, kind)
        if not (plan := reversal.plan(selection)):
            raise HookdError(f"there is nothing to {kind}; see: hookctl changes")
        if agreed and not plan.paths <= agreed.paths:
            raise HookdError("the project has changed since the plan was shown; run this again")
        if act:
            reversal.carry_out(plan)
        return _report(reversal, plan, limit)


def _report(reversal: Reversal, plan: Plan, limit: int | None) -> _Report:
    """Past the `limit`, only what is left alone gets a row."""
    wording, rows, hidden = Wording(reversal.history, reversal.repositories), dict[str, Row](), 0
    sources = [action.source for action in plan.actions if action.source]
    listed = (action for action in plan.actions if action.source or action.left)
    for path, group in gathered(listed, reversal.repositories.whole(plan.changes)):
        action = next((each for each in group if each.left), group[0])
        if action.left or limit is None or len(rows) < limit:
            note = wording.note(action, plan.selection)
            rows[path] = Row(action.verb, wording.name(path, group), note)
        else:
            hidden += 1
    is_partial = any(reversal.history.steps[source.step].partial for source in sources)
    footnotes = [_PARTIAL] * is_partial
    if not plan.doable and plan.selection.turn:
        turns = [each.turn for each in reversal.history.latest_turns(Selection())]
        earlier = turns[turns.index(plan.selection.turn) + 1 :][:1]
        footnotes += [f"For the turn before it: hookctl undo --turn {turn}" for turn in earlier]
    return _Report(plan, wording.title(plan.selection), rows, hidden, footnotes, is_partial)
