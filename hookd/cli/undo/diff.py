"""diff."""

import sys
from typing import Annotated

import typer

from hookd.cli.options import Json
from hookd.cli.output import complain, print_json, say_verbatim
from hookd.cli.undo.place import Chat, Files, Folder, Place, Step, To, Turn
from hookd.cli.undo.wording import Wording, diff_text, net_changes
from hookd.errors import HookdError
from hookd.undo.records import Change
from hookd.undo.restore.history import History, Selection, runs
from hookd.undo.restore.repositories import Repositories
from hookd.undo.state import State

app = typer.Typer()


@app.command(epilog="Example: hookctl diff --turn 3 src/cart.py")
def diff(
    paths: Files = None,
    turn: Turn = None,
    step: Step = None,
    chat: Chat = None,
    to: To = None,
    project: Folder = None,
    old: Annotated[bool, typer.Option("--old", help="Print one file as it was before.")] = False,
    as_json: Json = False,
) -> None:
    """Show what the last turn changed, or another selection, line by line."""
    place = Place(project, paths)
    selection = place.select(turn, step, chat, to)
    if old and (len(selection.paths) != 1 or as_json):
        raise typer.BadParameter("--old takes one PATH, and prints its bytes")
    if old:
        with place.read() as history:
            selection, changes = _changes(history, Repositories(history.store), selection)
            data = history.store.contents.read(_first_version(selection.paths, changes))
        if sys.stdout.isatty():
            say_verbatim(data.decode(errors="replace").removesuffix("\n"))
        else:
            sys.stdout.buffer.write(data)
        return
    with place.read() as history:
        wording = Wording(history, git := Repositories(history.store))
        selection, changes = _changes(history, git, selection)
        files = list(wording.diffs(changes))
    if as_json:
        print_json({"title": wording.title(selection), "files": files})
        return
    complain(wording.title(selection))
    for file in files:
        say_verbatim(diff_text(file))


def _changes(
    history: History, git: Repositories, selection: Selection
) -> tuple[Selection, list[Change]]:
    selection = history.checked(selection)
    for each in history.latest_turns(selection) if selection.is_default else [selection]:
        if changes := net_changes(history, git, each):
            return each, changes
    raise HookdError("there are no changes to show; see: hookctl changes")


def _first_version(names: tuple[str, ...], changes: list[Change]) -> State:
    """Of one file, which has several names if it was renamed to other letters."""
    path, firsts = names[0], [found[0] for found in runs(changes).values()]
    first = next((each for each in firsts if each.before.exists), firsts[0])
    before = first.before
    if first.path not in names or before.is_folder:
        raise HookdError(f"{path or '.'} is a folder; name a file")
    if before.omitted:
        raise HookdError(f"{path} was not saved: {before.omitted.reason}")
    if not before.exists:
        raise HookdError(f"{path} did not exist then")
    return before
