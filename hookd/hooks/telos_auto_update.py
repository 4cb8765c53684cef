"""Keeps every version of the TELOS files, and notes which chat changed them."""

import contextlib
import math
import os
import time
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.dispatch.tool_calls import ToolCall, ToolCalls
from hookd.errors import HookdError
from hookd.events import AFTER_TOOL, EventKind
from hookd.guard.effects import ON_FILES, Effects
from hookd.guard.globs import above_picks, covers, normal
from hookd.paths import Paths, is_within
from hookd.store.history import Cause, Pruning, likeliest
from hookd.support import files
from hookd.support.threads import ThreadPool, spawn
from hookd.telos.backups import Backups

_BACKGROUND_SECONDS = 0.1
_MAX_STATS = 64
_FILE_CLOCK_LAG = 0.01  # file times come from a coarser clock than ours
_NOTICE_SECONDS = 2  # how long after a tool ends the watcher may report its deletions
_LONGEST_TOOL_SECONDS = 120  # with no word of its end by then, it probably never ran


class TelosAutoUpdate(Hook):
    name = "telos_auto_update"
    job = "the TELOS backup"

    def __init__(self, paths: Paths, tool_calls: ToolCalls) -> None:
        self._paths = paths
        self._tool_calls = tool_calls
        self._pool = ThreadPool(self.job, timeout=8)
        self._backups = Backups(paths.telos, paths.backups)
        self._inodes: dict[int, str] | None = None
        self._reached: WeakKeyDictionary[ToolCall, set[str]] = WeakKeyDictionary()
        self._next_background = 0.0

    def configure(self, configuration: Configuration) -> None:
        settings = configuration.settings
        self._settings = settings.hooks.telos_auto_update
        events = AFTER_TOOL | {EventKind.PRE_TOOL_USE}
        self.events = events if self._settings.enabled else frozenset()
        places = settings.telos_folder(self._paths), settings.backup_folder(self._paths)
        if places != (self._backups.root, self._backups.folder):
            self._backups, self._inodes = Backups(*places), None
        self._roots = {normal(str(places[0]))}
        self._pruning = Pruning()

    async def prepare(self, call: Call, context: str) -> str:
        tool_call, is_before = call.tool_call, call.event.kind is EventKind.PRE_TOOL_USE
        if not tool_call or (effects := tool_call.effects or Effects()).read_only:
            return context
        names = self._reached.get(tool_call) or self._names_reached(effects)
        if names or self._inodes is None:  # until the first look, links into TELOS are unknown
            self._reached[tool_call] = names
            ahead = Cause(tool_call.chat, tool_call.tool, "saved") if is_before else None
            await self._pool.run(self._sync, names, ahead)
        elif is_before and not effects.complete and time.monotonic() >= self._next_background:
            self._next_background = math.inf
            spawn(self._sync_in_background())
        return context

    def watched(self) -> Iterable[str]:
        folders = listing.folders if (listing := self._backups.listing) else []
        return [str(self._backups.root), *folders] if self.events else ()

    async def refresh(self) -> None:
        if self.events:
            await self._pool.run(self._sync, set(), None)
            if self._pruning.is_due():
                await self._pool.run(self._backups.prune, self._settings.backup_retention)

    async def close(self) -> None:
        await self.refresh()

    async def _sync_in_background(self) -> None:
        """Any program may edit TELOS: look, but do not make the agent wait."""
        with contextlib.suppress(OSError, HookdError):  # the next refresh reports it
            await self._pool.run(self._sync, set(), None)
        self._next_background = time.monotonic() + _BACKGROUND_SECONDS

    def _names_reached(self, effects: Effects) -> set[str]:
        """The names of the TELOS files that a call changes, or of their folders."""
        names = set()
        for number, effect in enumerate(effects.changes):
            for root in filter(effect.reaches, self._roots):
                known = above_picks(effect.path)
                names.add(os.path.relpath(known, root) if is_within(known, root) else ".")
            # A TELOS file may be a link to this one.
            found = number < _MAX_STATS and effect.access in ON_FILES and files.stamp(effect.path)
            if found and self._inodes and found[0] in self._inodes:
                names.add(self._inodes[found[0]])
        return names

    def _sync(self, names: set[str], ahead: Cause | None) -> None:
        """In the pool's thread."""

        def blame(name: str, when: float) -> Cause:
            cause = self._blame(name, when)
            return ahead if ahead and name in names and not cause.tool else cause

        backups = self._backups
        try:
            backups.sync(blame, insist_on=names)
        finally:
            if listing := backups.listing:
                self._roots = {normal(str(backups.root)), normal(os.path.realpath(backups.root))}
                self._inodes = {stamp[0]: name for name, stamp in listing.files.items()}

    def _blame(self, name: str, when: float) -> Cause:
        """The one tool that named the file; else that reached TELOS; else that ran a program."""
        grace = 0 if os.path.exists(self._backups.root / name) else _NOTICE_SECONDS
        suspects: list[tuple[int, Cause]] = []
        for each in self._tool_calls.recent():
            ended = each.started + _LONGEST_TOOL_SECONDS if each.ended == math.inf else each.ended
            if each.was_asked or not each.started - _FILE_CLOCK_LAG <= when <= ended + grace:
                continue
            names, cause = self._reached.get(each), Cause(each.chat, each.tool)
            may_be_any = not each.effects.complete if each.effects else names is not None
            if names and any(one == "." or covers(one, name) for one in names):
                suspects.append((2 if name in names else 1, cause))
            elif each.is_command and may_be_any and when <= ended:
                suspects.append((1 if names else 0, cause))
        causes = likeliest(suspects)
        return causes.pop() if len(causes) == 1 else Cause()
