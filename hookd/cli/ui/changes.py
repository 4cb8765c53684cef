"""What a chat's steps changed, from undo's stores."""

import contextlib
import time
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from hookd.cli.undo.wording import Wording, diff_text, gathered, net_changes
from hookd.config import Settings
from hookd.paths import Paths
from hookd.support import files
from hookd.undo import opening, records
from hookd.undo.restore.history import History, Selection
from hookd.undo.restore.repositories import Repositories
from hookd.undo.storage.store import DATABASE
from hookd.undo.storage.stores import Stores

_MAX_COUNTED = 200
_SETTLED_NS = 50_000_000
"""File times advance in steps, so a store that has only just changed can change again unnoticed."""
_MAX_DIFF_BYTES = 400_000
_MAX_DIFF_LINES = 600
_LOCK_SECONDS = 1


class Changed(Struct, frozen=True):
    """A step that changed something."""

    root: str
    turn: records.Turn
    step: records.Step
    paths: tuple[str, ...]
    is_counted: bool
    """False if it changed more paths than these."""
    undone: int
    """How many of them."""

    @property
    def standing(self) -> int:
        return len(self.paths) - self.undone


class Changes:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._stores = Stores(paths, settings.hooks.undo)
        self._last: dict[str, tuple[object, list[Changed]]] = {}

    def root_of(self, project: str) -> str | None:
        return opening.find_root(self._stores, project, [])

    def of_chat(self, root: str, chat: str) -> list[Changed]:
        database = f"{self._stores.folder_of(root)}/{DATABASE}"
        # Not their ctimes, which SQLite touches for a reader too.
        stamps = [each[:3] for each in map(files.stamp, (database, f"{database}-wal")) if each]
        is_settled = all(abs(time.time_ns() - stamp[2]) > _SETTLED_NS for stamp in stamps)
        if root not in self._last or self._last[root][0] != (chat, stamps):
            with self._history(root, chat) as history:
                self._last[root] = (chat, stamps) if is_settled else None, list(_changed(history))
        return self._last[root][1]

    def diff(self, root: str, chat: str, selection: Selection) -> list[str]:
        with self._history(root, chat) as history:
            lines = list(islice(_diff(history, selection), _MAX_DIFF_LINES + 1))
        if len(lines) > _MAX_DIFF_LINES:
            which = f"--step {selection.step}" if selection.step else f"--turn {selection.turn}"
            lines[-1] = f"… and more. For all of it: hookctl diff {which}"
        return lines

    @contextlib.contextmanager
    def _history(self, root: str, chat: str) -> Iterator[History]:
        store = self._stores.open(root, timeout=_LOCK_SECONDS)
        with contextlib.closing(store), store.snapshot():
            yield History(store, chat)


def _changed(history: History) -> Iterator[Changed]:
    git = Repositories(history.store)
    for step in history.steps.values():
        first = list(islice(history.store.log.of_step(step.id), _MAX_COUNTED))
        if changes := git.meaningful(first):
            groups = dict(gathered(changes, git.whole(changes)))
            undone = sum(any(map(history.is_undone, group)) for group in groups.values())
            yield Changed(
                history.store.root,
                history.turns[step.turn],
                step,
                paths=tuple(groups),
                is_counted=len(first) < _MAX_COUNTED,
                undone=undone,
            )


def _diff(history: History, selection: Selection) -> Iterator[str]:
    wording = Wording(history, git := Repositories(history.store))
    for file in wording.diffs(net_changes(history, git, selection), _MAX_DIFF_BYTES):
        yield from diff_text(file).split("\n")
