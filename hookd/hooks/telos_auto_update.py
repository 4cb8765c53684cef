"""Keeps every version of the TELOS files, and notes which chat changed them."""

import contextlib
import math
import os
import time
from collections.abc import Iterable

from msgspec import Struct

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Hook
from hookd.errors import HookdError
from hookd.events import AFTER_TOOL, Decision, EventKind, Tool
from hookd.paths import Paths, is_within
from hookd.support.threads import ThreadPool, spawn
from hookd.telos.backups import Backups, Cause

_PRUNE_SECONDS = 3600
_GLANCE_SECONDS = 0.1
_FILE_CLOCK_LAG = 0.01  # file times come from a coarser clock than ours
_NOTICE_SECONDS = 2  # how long after a tool ends the watcher may report its deletions
_LONGEST_TOOL_SECONDS = 120  # with no word of its end by then, the user probably declined it
_TURN_ENDS = frozenset({EventKind.STOP, EventKind.SESSION_END, EventKind.USER_PROMPT_SUBMIT})


class _Run(Struct):
    """When a chat's latest tool ran."""

    tool: str
    names: frozenset[str] | None
    """The TELOS files that it said it would change; None for a command, which may change any."""
    mentions_telos: bool
    start: float
    end: float = math.inf


class TelosAutoUpdate(Hook):
    name = "telos_auto_update"
    job = "the TELOS backup"

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool("the TELOS backup", timeout=8)
        self._backups = Backups(paths.telos, paths.backups)
        self._runs: dict[str, _Run] = {}
        self._inodes: dict[int, str] | None = None
        self._telltales: tuple[str, ...] = ()
        self._next_prune = self._next_glance = 0.0

    def configure(self, configuration: Configuration) -> None:
        settings = configuration.settings
        self._settings = settings.hooks.telos_auto_update
        self.events = frozenset(
            {EventKind.PRE_TOOL_USE, *AFTER_TOOL, *_TURN_ENDS} if self._settings.enabled else ()
        )
        places = settings.telos_folder(self._paths), settings.backup_folder(self._paths)
        if places != (self._backups.root, self._backups.folder):
            self._backups, self._inodes = Backups(*places), None
        self._roots = [str(places[0])]
        self._next_prune = 0

    async def handle(self, call: Call) -> None:
        tool, run = call.event.tool, self._runs.get(call.chat.id)
        if run:
            run.end = min(run.end, time.time())
        if tool is None or call.outcome.decision is Decision.BLOCK:
            return
        if tool.command is not None:
            names, concerned = None, self._may_touch(tool.command, tool.cwd, call.event.cwd)
            concerned = concerned or any(self._names(tool, call.event.cwd))
        elif tool.writes or tool.deletes:
            names = frozenset(self._names(tool, call.event.cwd))
            concerned = bool(names) or self._inodes is None
        else:
            return

        if call.event.kind is EventKind.PRE_TOOL_USE:
            try:
                if concerned:
                    ahead = Cause(call.chat.id, tool.host_name, "saved")
                    await self._pool.run(self._sync, names or frozenset(), ahead)
                elif names is None:
                    self._glance()
            finally:
                self._runs.pop(call.chat.id, None)
                if call.outcome.allowed:  # what the user is asked about may never run
                    self._runs[call.chat.id] = _Run(tool.host_name, names, concerned, time.time())
        elif concerned:
            # With no run on record, another process saw the tool start, and saved everything then.
            self._runs.setdefault(call.chat.id, _Run(tool.host_name, names, True, 0, time.time()))
            await self._pool.run(self._sync, names or frozenset(), None)

    def watched(self) -> Iterable[str]:
        listing = self._backups.listing
        return (
            [str(self._backups.root), *(listing.folders if listing else ())] if self.events else ()
        )

    async def refresh(self) -> None:
        try:
            if self.events:
                await self._pool.run(self._sync, frozenset(), None)
                if time.monotonic() >= self._next_prune:
                    self._next_prune = time.monotonic() + _PRUNE_SECONDS
                    await self._pool.run(self._backups.prune, self._settings.backup_retention)
        finally:
            now = time.time()
            self._runs = {
                chat: run
                for chat, run in self._runs.items()
                if now < min(run.end + _NOTICE_SECONDS, run.start + _LONGEST_TOOL_SECONDS)
            }

    async def close(self) -> None:
        await self.refresh()

    def _glance(self) -> None:
        """Any command may run a script that edits TELOS: look, but do not make the agent wait."""

        async def glance() -> None:
            with contextlib.suppress(OSError, HookdError):  # the next refresh reports it
                await self._pool.run(self._sync, frozenset(), None)
            self._next_glance = time.monotonic() + _GLANCE_SECONDS

        if time.monotonic() >= self._next_glance:
            self._next_glance = math.inf
            spawn(glance())

    def _may_touch(self, command: str, tool_cwd: str | None, cwd: str) -> bool:
        if self._inodes is None:
            return True
        text = f"{command[:100_000]} {tool_cwd} {cwd}".lower()
        return any(word in text for word in self._telltales)

    def _names(self, tool: Tool, cwd: str) -> Iterable[str]:
        """The tool's files that are TELOS, by whatever way they were spelt."""
        for spelling in (*tool.writes, *tool.deletes):
            path = self._paths.resolve(spelling, cwd)
            with contextlib.suppress(OSError):
                if name := (self._inodes or {}).get(os.stat(path).st_ino):
                    yield name
                    continue
            for candidate in (os.path.normpath(path), os.path.realpath(path)):
                if root := next((r for r in self._roots if is_within(candidate, r)), None):
                    yield os.path.relpath(candidate, root)
                    break

    def _sync(self, names: frozenset[str], ahead: Cause | None) -> None:
        """In the worker."""

        def blame(name: str, when: float) -> Cause:
            cause = self._blame(name, when)
            return ahead if ahead and name in names and not cause.tool else cause

        backups = self._backups
        try:
            backups.sync(blame, insist_on=names)
        finally:
            if listing := backups.listing:
                self._roots = [str(backups.root), os.path.realpath(backups.root)]
                self._inodes = {stamp[0]: name for name, stamp in listing.files.items()}
                self._telltales = (*{os.path.basename(root).lower() for root in self._roots},)

    def _blame(self, name: str, when: float) -> Cause:
        """The one chat whose tool named the file, or else the one whose command was running."""
        is_deletion = not os.path.exists(self._backups.root / name)
        grace = _NOTICE_SECONDS if is_deletion else 0
        running = [
            (chat, run)
            for chat, run in list(self._runs.items())
            if run.start - _FILE_CLOCK_LAG <= when <= run.end + grace * run.mentions_telos
            and (run.end < math.inf or when < run.start + _LONGEST_TOOL_SECONDS)
        ]
        named = [(chat, run) for chat, run in running if run.names and name in run.names]
        commands = [(chat, run) for chat, run in running if run.names is None]
        suspects = named or [each for each in commands if each[1].mentions_telos] or commands
        return Cause(suspects[0][0], suspects[0][1].tool) if len(suspects) == 1 else Cause()
