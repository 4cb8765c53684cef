"""Finding and opening the history that a `hookctl` command means."""

import contextlib
import os
import time
from collections.abc import Iterator

from hookd.config import Settings
from hookd.errors import HookdError
from hookd.paths import Paths, is_within
from hookd.support.spelling import real_path
from hookd.undo.policy import policy_of
from hookd.undo.project import Project
from hookd.undo.storage.stores import Stores
from hookd.undo.tracking.watch import Watcher
from hookd.worktree.project import may_be_project

_LOCK_SECONDS = 30
_SLICE_SECONDS = 0.05


def working_folder() -> str:
    """The shell still knows the name of one that has been deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        if not os.environ.get("PWD", "").startswith("/"):
            raise HookdError("the working directory is gone; name it with --project") from None
        return os.path.realpath(os.environ["PWD"])


def find_root(stores: Stores, folder: str, paths: list[str]) -> str | None:
    """The project that holds `folder`, else one of `paths`, else that has vanished from `folder`.

    "" stands for the files that chats changed while they ran in no project.
    """
    home = real_path(str(stores.paths.home))
    for start in (folder, *paths):
        while may_be_project(start, home):
            if stores.has(start):
                return start
            start = os.path.dirname(start)
    likely = {
        root: label.used
        for root, label in stores.roots().items()
        if (is_within(root, folder) and not os.path.lexists(root) if root else True)
        and (root or paths or not may_be_project(folder, home))
    }
    return max(likely, key=likely.__getitem__, default=None)


@contextlib.contextmanager
def opened(paths: Paths, settings: Settings, root: str) -> Iterator[Project]:
    policy = policy_of(settings, paths)
    project = Project(
        Stores(paths, policy.settings), policy, root, Watcher(), timeout=_LOCK_SECONDS
    )
    with contextlib.closing(project):
        yield project


@contextlib.contextmanager
def caught_up(project: Project, *, read_all: bool = False) -> Iterator[None]:
    """A transaction in which the store is level with the disk. Until then the worker gets turns."""
    project.tracker.rescan()
    while True:
        with project.transaction():
            stop_at = time.monotonic() + _SLICE_SECONDS
            if project.catch_up(lambda: time.monotonic() > stop_at, read_all=read_all):  # noqa: B023
                yield
                return
