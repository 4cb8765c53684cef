"""Keeps every version of the TELOS files, and notes which chat changed them.

A sweep of the whole folder runs in the background, in short batches on one thread. A call that
changes TELOS gets its own files in between two batches, and waits only for those.
"""

import asyncio
import math
import os
import time
from collections import deque
from collections.abc import Iterable
from itertools import islice
from weakref import WeakKeyDictionary

from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.dispatch.tool_calls import ToolCall, ToolCalls
from hookd.errors import HookdError
from hookd.events import AFTER_TOOL, EventKind
from hookd.guard.effects import Effects
from hookd.guard.globs import covers
from hookd.guard.trail import fixed_part
from hookd.hooks.telos_reach import Reach
from hookd.paths import Paths
from hookd.store.history import Cause, Pruning, kept_since, likeliest
from hookd.store.problems import Problems
from hookd.support.spelling import Listings
from hookd.support.threads import ThreadPool, spawn
from hookd.telos.backups import PAUSE_SECONDS, Backups, Blame

_BEFORE_SECONDS = 8  # the longest that a call waits for the copies of what it changes
_AFTER_SECONDS = 2  # when nothing is about to be overwritten, copying can go on unattended
_REST_SECONDS = 0.1  # at least, between the sweeps that commands set off
_REST_PER_COST = 500  # so that they take no more than a 500th of a core, however large TELOS is
_GAPS = "telos_gaps"
_GAPS_NAMED = 3
_FILE_CLOCK_LAG = 0.01  # file times come from a coarser clock than ours
_NOTICE_SECONDS = 2  # how long after a tool ends the watcher may report its deletions
_LONGEST_TOOL_SECONDS = 120  # with no word of its end by then, it probably never ran


class TelosAutoUpdate(Hook):
    name = "telos_auto_update"
    job = "the TELOS backup"

    def __init__(self, paths: Paths, tool_calls: ToolCalls, problems: Problems) -> None:
        self._paths = paths
        self._tool_calls = tool_calls
        self._problems = problems
        self._pool = ThreadPool(self.job, timeout=_BEFORE_SECONDS)
        self._backups = Backups(paths.telos, paths.backups)
        self._reach = Reach(str(paths.telos))
        self._reached: WeakKeyDictionary[ToolCall, set[str]] = WeakKeyDictionary()
        self._sweeping: asyncio.Task[None] | None = None
        self._failure: Exception | None = None
        self._next_sweep = math.inf  # until `refresh`, which the fallback never calls

    def configure(self, configuration: Configuration) -> None:
        settings = configuration.settings
        self._settings = settings.hooks.telos_auto_update
        events = AFTER_TOOL | {EventKind.PRE_TOOL_USE}
        self.events = events if self._settings.enabled else frozenset()
        places = settings.telos_folder(self._paths), settings.backup_folder(self._paths)
        if places != (self._backups.root, self._backups.folder):
            self._backups, self._reach = Backups(*places), Reach(str(places[0]))
        self._pruning = Pruning()

    async def prepare(self, call: Call, context: str) -> str:
        tool_call, is_before = call.tool_call, call.event.kind is EventKind.PRE_TOOL_USE
        if not tool_call or (effects := tool_call.effects or Effects()).read_only:
            return context
        if names := self._reached.get(tool_call) or await self._reach.of(effects):
            self._reached[tool_call] = names
            ahead = Cause(tool_call.chat, tool_call.tool, "saved") if is_before else None
            copying = spawn(self._copy_reached(names, ahead))
            await asyncio.wait([copying], timeout=_BEFORE_SECONDS if is_before else _AFTER_SECONDS)
            if copying.done():
                copying.result()
            elif is_before:
                raise HookdError(f"a tool went ahead after waiting {_BEFORE_SECONDS} s for copies")
        elif is_before and not effects.complete and time.monotonic() >= self._next_sweep:
            self._start_sweep()  # any program may edit TELOS
        return context

    def watched(self) -> Iterable[str]:
        return [str(self._backups.root), *self._backups.listing.folders] if self.events else ()

    async def refresh(self) -> None:
        if not self.events:
            self._stop_sweep()
            self._problems.resolve(_GAPS)
            return
        await asyncio.wait([self._start_sweep()], timeout=_AFTER_SECONDS)
        if self._failure:
            raise self._failure

    async def close(self) -> None:
        await self.refresh()
        self._stop_sweep()

    def _start_sweep(self) -> asyncio.Task[None]:
        """In place of one that is under way, whose work the new one takes up."""
        self._stop_sweep()
        self._next_sweep, self._sweeping = math.inf, spawn(self._sweep())
        return self._sweeping

    def _stop_sweep(self) -> None:
        if self._sweeping:
            self._sweeping.cancel()

    async def _sweep(self) -> None:
        backups, reach, cost = self._backups, self._reach, 0.0

        def look() -> tuple[deque[str], float]:
            began, due = time.thread_time(), backups.due()
            reach.learn(backups.listing)
            return due, time.thread_time() - began

        try:
            due, cost = await self._pool.run(look)
            await self._copy(backups, due, self._blame)
            if not backups.gaps():
                self._problems.resolve(_GAPS, still_tell=True)
            if self._pruning.is_due():
                days = self._settings.backup_retention
                since = await self._pool.run(kept_since, days, self._paths)
                await self._pool.run(backups.prune_before, since)
            self._failure = None
        except Exception as error:
            self._failure = error  # for `refresh` to report
        self._next_sweep = time.monotonic() + max(_REST_SECONDS, _REST_PER_COST * cost)

    async def _copy_reached(self, names: set[str], ahead: Cause | None) -> None:
        backups = self._backups

        def look() -> deque[str]:
            root, spell = str(backups.root), Listings().spelt
            spelt = (spell(f"{root}/{name}", root).removeprefix(f"{root}/") for name in names)
            known = {n if os.path.lexists(backups.root / n) else _above_globs(n) for n in spelt}
            return backups.due(known)

        def blame(name: str, when: float) -> Cause:
            cause = self._blame(name, when)
            return ahead if ahead and name in names and not cause.tool else cause

        await self._copy(backups, await self._pool.run(look), blame)

    async def _copy(self, backups: Backups, due: deque[str], blame: Blame) -> None:
        while due:
            if await self._pool.run(backups.copy_batch, due, blame):
                await asyncio.sleep(PAUSE_SECONDS)
        if gaps := backups.gaps():
            named = [f"{name} ({why})" for name, why in islice(gaps.items(), _GAPS_NAMED)]
            more = len(gaps) - len(named)
            rest = f" and {more:,} more, which `hookctl telos log` lists" if more else ""
            self._problems.report(_GAPS, f"{self.job} failed for {', '.join(named)}{rest}")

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


def _above_globs(name: str) -> str:
    return fixed_part(f"/{name}")[1:] or "."
