"""What the commands of undo share: their options, and finding the project that is meant."""

import contextlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Annotated

import typer

from hookd.cli.output import complain
from hookd.cli.settings import settings_of
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.support.spelling import real_path
from hookd.undo import opening
from hookd.undo.project import Project
from hookd.undo.restore.history import History, Selection
from hookd.undo.state import path_in
from hookd.undo.storage.store import StoreError
from hookd.undo.storage.stores import Stores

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


class Place:
    """The history that a command is about."""

    def __init__(self, project: str | None, spellings: list[str] | None = None) -> None:
        self.paths = paths = Paths()
        self.settings = settings_of(paths)
        self.stores = Stores(paths, self.settings.hooks.undo)
        is_absolute = project and project.startswith(("/", "~"))
        start = "/" if is_absolute else opening.working_folder()
        self.folder = real_path(paths.resolve(project or "", start))
        named = [os.path.normpath(paths.resolve(each, self.folder)) for each in spellings or ()]
        self.root = opening.find_root(self.stores, self.folder, [path_in("", p) for p in named])
        self.names = tuple(path_in(self.root or "", path) for path in named)

    def select(
        self, turn: int | None, step: int | None, chat: str | None, to: str | None
    ) -> Selection:
        if sum(each is not None for each in (turn, step, chat, to)) > 1:
            raise typer.BadParameter("give only one of --turn, --step, --chat and --to")
        return Selection(self.names, turn, step, chat, to)

    def open(self) -> AbstractContextManager[Project]:
        return opening.opened(self.paths, self.settings, self.known_root())

    @contextlib.contextmanager
    def read(self) -> Iterator[History]:
        """On a full disk, what the store has can still be read."""
        with self.open() as project:
            try:
                with opening.caught_up(project):
                    pass
            except StoreError as error:
                complain(f"hookctl: the latest changes are missing: {error}")
            with project.transaction():
                yield History(project.store)

    def known_root(self) -> str:
        if self.root is None:
            raise HookdError(self.why_no_history())
        return self.root

    def why_no_history(self) -> str:
        if troubles := list(self.stores.troubles()):
            return "; ".join(troubles)
        if not self.settings.hooks.undo.enabled:
            return f"undo is switched off in {self.paths.settings}"
        roots = sorted(self.stores.roots().items(), key=lambda each: -each[1].used)
        others = ", ".join(root or str(self.paths.home) for root, _ in roots[:5])
        advice = f"with --project, name one of: {others}" if others else "no chat has run there"
        return f"{self.folder} has no undo history; {advice}"
