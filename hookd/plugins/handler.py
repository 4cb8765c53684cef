"""The users' hooks as one hook of the deciding phase."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.errors import HookdError
from hookd.events import TAKES_CONTEXT, Event, EventKind, Outcome
from hookd.paths import Paths
from hookd.plugins import report
from hookd.plugins.loading.registry import Registry
from hookd.plugins.runner import PluginInput, Runner
from hookd.plugins.user_hook import Result, UserHook
from hookd.protocol.rpc import Method
from hookd.store.chats import INSIDE_HOOK_VARIABLE
from hookd.store.journal.entries import Entry
from hookd.store.problems import Problems
from hookd.support.log import log
from hookd.support.threads import spawn

DEADLINE_SECONDS = 45
"""From an event's arrival. It leaves the hooks that follow time to answer by 55 s."""
_FIRST_LOAD_SECONDS = 15  # with no earlier version to use meanwhile, events must wait for it
_RELOAD_SECONDS = 2
_FINISHING_SECONDS = 5


class Plugins(Hook):
    name = "plugins"
    job = "running plugins"
    events = frozenset(EventKind)

    def __init__(
        self, paths: Paths, problems: Problems, is_upgrading: Callable[[], bool], stays: bool = True
    ) -> None:
        """Unless this process `stays` after its answer, only hooks that are waited for run."""
        self._paths = paths
        self._problems = problems
        self._is_upgrading, self._stays = is_upgrading, stays
        self._registry = Registry(paths)
        self._runner = Runner(self._report_problems, self._report_skip)
        self._updating: asyncio.Task[None] | None = None
        self._wait_for_update_until = 0.0
        self._unawaited: set[asyncio.Task[Any]] = set()
        self._environments: dict[str, Mapping[str, str]] = {}
        """Each open chat's, for an end that hookd derives and that so has no caller."""

    def configure(self, configuration: Configuration) -> None:
        self._registry.settings = configuration.settings

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        kind, env = call.event.kind, self._environment(call)
        is_current = self._registry.looks_current()
        if is_current and not (self._registry.selector.hooks or self._registry.unloaded):
            return ruling
        if _is_nested(call) or (kind is EventKind.PRE_TOOL_USE and not call.event.tool):
            return ruling
        matters = (kind in call.dialect.blockable or kind in TAKES_CONTEXT) and not ruling.blocked
        starting = self._start_hooks(call, env, is_current, wait=matters)
        if self._stays and not (matters or is_current):
            self._in_background(starting)
            return ruling
        # All are running. Taking them in order gives the same reason and context every time.
        skipped: dict[UserHook, Result] = {}
        for hook, running in (await starting).items():
            result = await running
            if result.was_skipped:
                skipped[hook] = result
            elif result.failure and not self._stays:  # no daemon counts it
                said = f"a {hook.event} hook of the plugin {hook.plugin} {result.complaint}"
                self._tell(hook.plugin, said)
            outcome = result.outcome
            heeded = outcome.allowed or call.dialect.heeds(kind, outcome.decision)
            ruling = ruling.joined(outcome if heeded else Outcome(context=outcome.context))
            if ruling.blocked:
                break
        return self._with_gaps(call, ruling, skipped) if matters else ruling

    def _with_gaps(self, call: Call, ruling: Ruling, skipped: dict[UserHook, Result]) -> Ruling:
        """What could not run is left to a fresh process, or else recorded and told."""
        unloaded = self._registry.unloaded
        gaps = [f"the plugin {hook.plugin} {result.complaint}" for hook, result in skipped.items()]
        gaps += [f"the plugin {name} did not load" for name in unloaded]
        gaps += [] if self._registry.has_loaded else ["the plugins could not be read in time"]
        if not gaps:
            return ruling
        may_do_better = (self._stays and skipped) or self._is_upgrading()
        if may_do_better and ruling.outcome.allowed and call.caller.pid:
            ruling = replace(ruling, hand_over=True)
        else:
            for hook, result in skipped.items():
                self._report_skip(hook, result.detail)
            for name in () if self._stays else unloaded:  # a daemon may have had an earlier version
                self._tell(name, f"the hooks of the plugin {name} were skipped: it did not load")
        if call.event.kind is EventKind.PRE_TOOL_USE:
            ruling = replace(ruling, uninspected=ruling.uninspected or gaps[0])
        return ruling

    async def title(self, call: Call) -> str | None:
        for hook in () if _is_nested(call) else self._registry.by_role["title"]:
            given = PluginInput(plugin_event(call), call.caller.env, self._paths)
            result = await self._runner.run(hook, given, _deadline(call))
            if result.title:
                return result.title
        return None

    def journal_entry(self, entry: Entry) -> None:
        async def deliver() -> None:
            if not is_current:
                await self._catch_up()
            for hook in self._registry.by_role["journal"]:
                self._in_background(self._runner.run(hook, msgspec.to_builtins(entry)))

        if not (is_current := self._registry.looks_current()) or self._registry.by_role["journal"]:
            self._in_background(deliver())

    def watched(self) -> Iterable[str]:
        return self._registry.catalog.folders()

    async def refresh(self) -> None:
        # A plugin that is slow to import must not hold up the other hooks' housekeeping.
        await asyncio.wait([self._start_update()], timeout=_RELOAD_SECONDS)

    def methods(self) -> dict[str, Method]:
        async def plugins(_: dict[str, Any]) -> dict[str, Any]:
            await self._update()
            return report.listing(self._registry, self._runner)

        return {"plugins": plugins}

    async def finish(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_FINISHING_SECONDS):
                for _ in range(2):  # an event may still be waiting for the plugins to load
                    if self._unawaited:
                        await asyncio.wait(self._unawaited)

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                while self._unawaited:
                    await asyncio.wait(self._unawaited)
        self._runner.close()
        self._registry.close()

    async def _start_hooks(
        self, call: Call, env: Mapping[str, str], is_current: bool, *, wait: bool
    ) -> dict[UserHook, asyncio.Task[Result]]:
        """Returns those that the agent waits for."""
        if not is_current:
            await self._catch_up()
        if not (hooks := await self._registry.selector.select(call.event)):
            return {}
        given = PluginInput(plugin_event(call), env, self._paths, call.size)
        awaited = {}
        for hook in hooks:
            if wait and not hook.declared.background:
                awaited[hook] = self._in_background(self._runner.run(hook, given, _deadline(call)))
            elif self._stays:
                self._in_background(self._runner.run(hook, given))
            else:
                self._report_skip(hook, "the daemon did not answer")
        return awaited

    async def _catch_up(self) -> None:
        """Wait for what was saved to load. If that is slow, the earlier version serves."""
        for _ in range(2):  # an update that was already under way may have missed the latest save
            updating = self._start_update()
            await asyncio.wait([updating], timeout=self._wait_for_update_until - time.monotonic())
            if not updating.done() or self._registry.looks_current():
                break

    def _start_update(self) -> asyncio.Task[None]:
        if self._updating is None or self._updating.done():
            timeout = _RELOAD_SECONDS if self._registry.has_loaded else _FIRST_LOAD_SECONDS
            self._wait_for_update_until = time.monotonic() + timeout
            self._updating = self._in_background(self._update())
        return self._updating

    async def _update(self) -> None:
        try:
            await self._registry.update()
        except (HookdError, OSError) as error:  # the hooks as last read stay in force
            log.warning("plugins not read", error=error)
        self._runner.keep_only(self._registry.every_hook())
        self._report_problems()

    def _report_problems(self) -> None:
        if problems := report.problems(self._registry, self._runner):
            more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
            self._problems.report("plugin-files", f"a plugin needs mending: {problems[0]}{more}")
        else:
            self._problems.resolve("plugin-files")

    def _report_skip(self, hook: UserHook, why: str) -> None:
        log.warning("hook skipped", plugin=hook.plugin, on=hook.event, reason=why)
        said = f"a {hook.event} hook of the plugin {hook.plugin} was skipped: {why}"
        self._tell(hook.plugin, said)

    def _tell(self, plugin: str, what_happened: str) -> None:
        self._problems.mention(f"plugin-{plugin}", what_happened)

    def _environment(self, call: Call) -> Mapping[str, str]:
        """The caller's; else the chat's last; else, as after a restart, the daemon's."""
        if call.caller.pid:
            self._environments[call.chat.id] = call.caller.env
        found = self._environments.get(call.chat.id)
        if found is None:
            found = {**os.environ, "PATH": call.chat.path} if call.chat.path else os.environ
        if call.event.kind is EventKind.SESSION_END:
            self._environments.pop(call.chat.id, None)
        return found

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = spawn(work)
        self._unawaited.add(task)
        task.add_done_callback(self._unawaited.discard)
        return task


def plugin_event(call: Call) -> Event:
    """The event with what only its chat knows."""
    told = call.event.payload.get("turn_count")
    turns = told if type(told) is int and 0 <= told < 2**31 else call.chat.turns
    return replace(call.event, session_id=call.chat.id, project=call.chat.project, turn_count=turns)


def _deadline(call: Call) -> float:
    return call.received - call.waited + DEADLINE_SECONDS


def _is_nested(call: Call) -> bool:
    """From an agent that a hook started. Running hooks for it could go on for ever."""
    return call.chat.nested or call.caller.env.get(INSIDE_HOOK_VARIABLE) is not None
