"""What the commands of undo share: their options, and finding the project that is meant."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer

from hookd.cli.config import in_force
from hookd.cli.output import say
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.undo import session
from hookd.undo.restore.history import Selection
from hookd.undo.state import path_in
from hookd.undo.storage.shelf import Shelf

Files = Annotated[
    list[str] | None, typer.Argument(metavar="[PATH]...", help="Only these files or folders.")
]
Turn = Annotated[int | None, typer.Option(metavar="N", help="A turn, as `changes` numbers it.")]
Step = Annotated[int | None, typer.Option(metavar="ID", help="One step, even if uncertain.")]
Chat = Annotated[str | None, typer.Option(metavar="ID", help="A whole chat. Its start will do.")]
To = Annotated[str | None, typer.Option(metavar="NAME", help="All turns since a checkpoint.")]
Folder = Annotated[
    str | None, typer.Option(metavar="FOLDER", help="Another project, or one that is gone.")
]
_MAX_COLUMN = 48


class Place:
    """The history that a command is about."""

    def __init__(self, project: str | None, spellings: list[str] | None = None) -> None:
        self.paths = paths = Paths()
        self.settings = in_force(paths).settings
        self.shelf = Shelf(paths, self.settings.hooks.undo)
        is_absolute = project and project.startswith(("/", "~"))
        start = "/" if is_absolute else session.working_folder()
        self.folder = os.path.realpath(paths.resolve(project or "", start))
        named = [os.path.normpath(paths.resolve(each, self.folder)) for each in spellings or ()]
        self.root = session.find_root(self.shelf, self.folder, [path_in("", p) for p in named])
        self.names = tuple(path_in(self.root or "", path) for path in named)

    def known_root(self) -> str:
        if self.root is None:
            raise HookdError(self.why_no_history())
        return self.root

    def why_no_history(self) -> str:
        if troubles := list(self.shelf.troubles()):
            return "; ".join(troubles)
        if not self.settings.hooks.undo.enabled:
            return f"undo is switched off in {self.paths.settings}"
        roots = sorted(self.shelf.roots().items(), key=lambda each: -each[1].used)
        others = ", ".join(root or str(self.paths.home) for root, _ in roots[:5])
        advice = f"with --project, name one of: {others}" if others else "no chat has run there"
        return f"{self.folder} has no undo history; {advice}"


def selection_of(
    place: Place, turn: int | None, step: int | None, chat: str | None, to: str | None
) -> Selection:
    if sum(each is not None for each in (turn, step, chat, to)) > 1:
        raise typer.BadParameter("give only one of --turn, --step, --chat and --to")
    return Selection(place.names, turn, step, chat, to)


def say_rows(rows: Sequence[tuple[str, str, str]], indent: str = "  ") -> None:
    rows = [
        (verb, name.replace("\n", "\\n"), note.replace("\n", "\\n")) for verb, name, note in rows
    ]
    width = min(max((len(name) for _, name, _ in rows), default=0), _MAX_COLUMN)
    for verb, name, note in rows:
        say(f"{indent}{verb:7}  {name:{width}}  {note}".rstrip())
