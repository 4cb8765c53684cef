"""checkpoint, forget."""

import os
import time
from typing import Annotated

import typer

from hookd.cli.options import Json, Yes, confirm
from hookd.cli.output import print_json, say
from hookd.cli.undo.place import Folder, Place
from hookd.errors import HookdError
from hookd.paths import is_within
from hookd.store.chats import Privacy
from hookd.support.text import counted, printable
from hookd.undo import notes, opening
from hookd.undo.forgetting import forget_paths
from hookd.worktree.project import may_be_project, project_root

app = typer.Typer()


@app.command(epilog="Example: hookctl checkpoint before-refactor")
def checkpoint(
    name: Annotated[str | None, typer.Argument(help="For `undo --to`. Default: the time.")] = None,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Save the project now, and return when that is done."""
    place, name = Place(project), printable(name or "") or time.strftime("%Y-%m-%d-%H%M%S")
    root = _root_to_save(place)
    with opening.opened(place.paths, place.settings, root) as opened:
        store, stores = opened.store, opened.stores
        with opening.caught_up(opened, read_all=True):
            is_reused = name in store.timeline.checkpoints()
            store.timeline.add_checkpoint(name, store.log.last_id(), time.time_ns())
            opened.tell_gaps()
        store.sync()
        stores.note_use(store)
    if stores.needs_tidying(is_idle=True):
        stores.tidy()
    gaps = notes.gaps_in(place.paths, root)
    if as_json:
        print_json({"name": name, "project": root, "gaps": gaps})
    else:
        instead = ", in place of the earlier one" if is_reused else ""
        saved = f"Saved {root} as the checkpoint {name}{instead}."
        say("\n".join([saved, *(f"  {gap}" for gap in gaps)]))


def _root_to_save(place: Place) -> str:
    paths, folder = place.paths, place.folder
    if not place.settings.hooks.undo.enabled:
        raise HookdError(f"undo is switched off; set hooks.undo.enabled in {paths.settings}")
    if Privacy(paths, place.settings).covers(folder, os.environ):
        raise HookdError(f"{folder} is private, so nothing in it is saved")
    # The history that `undo` would find from here, if there is one.
    has_history = place.root and is_within(folder, place.root)
    root = str(place.root) if has_history else project_root(folder, paths.home)
    if not (may_be_project(root, os.path.realpath(paths.home)) and os.path.isdir(folder)):
        raise HookdError(f"{folder} is no project; run this in a project's folder")
    return root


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
    root, is_all = place.known_root(), "" in place.names
    if not yes:
        confirm(f"Erase the history of {root if is_all else counted(len(paths), 'path')} for good?")
    if is_all:
        place.stores.remove(place.stores.folder_of(root))
        say(f"Erased the history of {root}.")
        return
    with place.open() as opened:
        known = forget_paths(opened.stores, opened.store, list(place.names))
        with opening.caught_up(opened, read_all=True):  # which saves what is there now
            pass
    say(f"Erased the history of {counted(known, 'path')}." if known else "Nothing matched.")
    raise typer.Exit(not known)
