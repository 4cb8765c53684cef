"""undo, redo."""

import typer

from hookd.cli.options import DryRun, Json, Yes, confirm
from hookd.cli.output import complain, print_json, say
from hookd.cli.undo.attempt import ROWS_SHOWN, attempt
from hookd.cli.undo.place import Chat, Files, Folder, Place, Step, To, Turn
from hookd.cli.undo.wording import lines_of
from hookd.support.text import counted
from hookd.undo.records import StepKind
from hookd.undo.restore.history import Selection

app = typer.Typer()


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


def _reverse(
    place: Place, kind: StepKind, selection: Selection, *, dry_run: bool, yes: bool, as_json: bool
) -> None:
    limit = None if dry_run or as_json else ROWS_SHOWN
    with place.open() as project:
        report = attempt(project, kind, selection, limit, act=yes and not dry_run)
        must_ask = bool(report.plan.doable) and not (yes or dry_run)
        if must_ask or not as_json:
            (complain if as_json else say)("\n".join(report.lines()))
        if must_ask:
            confirm(f"{kind.capitalize()} these?")  # the store is free meanwhile
            shown = report
            report = attempt(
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
