"""The users' hooks as one hook of the deciding phase."""

import asyncio
import contextlib
import math
import os
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.errors import HookdError
from hookd.events import FROM_AGENTS, Event, EventKind
from hookd.hosts.dialect import TURN_ENDS, subagent
from hookd.paths import Paths
from hookd.plugins import report, shortfalls
from hookd.plugins.answers import Answers
from hookd.plugins.loading.registry import Registry
from hookd.plugins.runner import PluginInput, Runner
from hookd.plugins.user_hook import Result, UserHook
from hookd.protocol.rpc import Method
from hookd.store.chats import Chat
from hookd.store.inbox import Inbox
from hookd.store.journal.entries import Entry
from hookd.store.problems import Problems
from hookd.support.log import log
from hookd.support.threads import spawn

DEADLINE_SECONDS = 45
"""From an event's arrival. It leaves the hooks that follow time to answer by 55 s."""
_EXIT_SECONDS = 2.5  # agents wait little longer for the hooks of a chat's end
_FIRST_LOAD_SECONDS = 15  # with no earlier version to use meanwhile, events must wait for it
_RELOAD_SECONDS = 2
_FINISHING_SECONDS = 5


class Plugins(Hook):
    name = "plugins"
    job = "running plugins"
    events = FROM_AGENTS

    def __init__(
        self,
        paths: Paths,
        problems: Problems,
        watching: Callable[[Call], AbstractAsyncContextManager[None]],
        is_upgrading: Callable[[], bool],
        stays: bool = True,
    ) -> None:
        """Undo is `watching` while the agent waits for hooks.

        Unless this process `stays` after its answer, only the hooks that are waited for run.
        """
        self.inbox = Inbox(paths)
        self._paths, self._problems, self._watching = paths, problems, watching
        self._is_upgrading, self._stays = is_upgrading, stays
        self._registry = Registry(paths)
        self._runner = Runner(self._report_problems, self._report_skip)
        self._updating: asyncio.Task[None] | None = None
        self._wait_for_update_until = 0.0
        self._unawaited: set[asyncio.Task[Any]] = set()
        self._environments: dict[str, Mapping[str, str]] = {}
        """Each open chat's, for the events that hookd derives and that so have no caller."""

    def configure(self, configuration: Configuration) -> None:
        self._registry.settings = configuration.settings

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        kind, env = call.event.kind, self._environment(call)
        is_current = self._registry.looks_current()
        if is_current and not (self._registry.selector.hooks or self._registry.unloaded):
            return ruling
        if call.is_nested or (kind is EventKind.PRE_TOOL_USE and not call.event.tool):
            return ruling
        if ruling.blocked or call.is_derived:  # nothing that a hook says can change the answer
            starting = self._start_unawaited(call, env, is_current)
            if self._stays and not is_current:
                self._in_background(starting)
            else:
                await starting
            return ruling
        hooks, given = await self._matching(call, env, is_current)
        awaited = [hook for hook in hooks if hook.declared.is_awaited]
        for hook in hooks:
            if hook not in awaited:
                self._run_unawaited(call, hook, given)
        if not awaited:
            return self._with_gaps(call, ruling, {})
        results = await self._wait_for(call, awaited, given)
        answers = Answers(call.dialect, call.event, self._paths, ruling)
        for hook, result in results.items():
            if result.outcome.updated_input is None and result.outcome.updated_output is None:
                answers.take(hook, result)
            else:  # which may be as large as the call, and has to be read again
                await asyncio.to_thread(answers.take, hook, result)
            self._runner.remark(hook, result, call.dialect.name, answers.shortfalls[hook])
            if result.failure and not (self._stays or result.was_skipped):  # no daemon counts it
                said = f"a {hook.event} hook of the plugin {hook.plugin} {result.complaint}"
                self._tell(hook.plugin, said)
        skipped = {hook: result for hook, result in results.items() if result.was_skipped}
        return self._with_gaps(call, answers.ruling, skipped)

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
        for hook in () if call.is_nested else self._registry.by_role["title"]:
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

    def state_change(self, chat: Chat, event: Event) -> None:
        """No reply is passed on: one that kept the agent going would set the hook off again."""

        async def run(hook: UserHook) -> None:
            result = await self._runner.run(hook, given)
            self._runner.remark(hook, result, chat.host, list(shortfalls.of_late(hook, result)))

        async def deliver() -> None:
            if not is_current:
                await self._catch_up()
            for hook in await self._registry.selector.select(event):
                self._in_background(run(hook))

        if not (is_current := self._registry.looks_current()) or self._registry.selector.hooks:
            given = PluginInput(event, self._environment_of(chat), self._paths)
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

    async def _matching(
        self, call: Call, env: Mapping[str, str], is_current: bool
    ) -> tuple[list[UserHook], PluginInput]:
        if not is_current:  # Only by running a `plugin.py` can one tell which events it wants.
            await self._catch_up()
        event = plugin_event(call)
        # Not every host says so when a hook has already kept the turn going.
        if event.kind in TURN_ENDS and await self.inbox.is_continued(call.chat, subagent(event)):
            event = replace(event, stop_hook_active=True)
        hooks = await self._registry.selector.select(event)
        return hooks, PluginInput(event, env, self._paths, call.size)

    async def _wait_for(
        self, call: Call, hooks: list[UserHook], given: PluginInput
    ) -> dict[UserHook, Result]:
        """The results that come in time, in the hooks' order."""
        wait_until = _deadline(call)
        may_outlast = self._stays and call.event.kind in shortfalls.MAY_OUTLAST
        deadline = math.inf if may_outlast else wait_until
        async with self._watching(call):
            tasks = {h: self._in_background(self._runner.run(h, given, deadline)) for h in hooks}
            timeout = wait_until - time.monotonic() if may_outlast else None
            await asyncio.wait(tasks.values(), timeout=timeout)
        for hook, task in tasks.items():
            if not task.done():
                self._in_background(self._post(call, hook, task))
        return {hook: task.result() for hook, task in tasks.items() if task.done()}

    async def _start_unawaited(self, call: Call, env: Mapping[str, str], is_current: bool) -> None:
        hooks, given = await self._matching(call, env, is_current)
        for hook in hooks:
            self._run_unawaited(call, hook, given)

    def _run_unawaited(self, call: Call, hook: UserHook, given: PluginInput) -> None:
        if self._stays:
            self._in_background(self._post(call, hook, self._runner.run(hook, given)))
        else:
            self._report_skip(hook, "the daemon did not answer")

    async def _post(self, call: Call, hook: UserHook, running: Awaitable[Result]) -> None:
        """Leave what a hook says after the agent has gone on, for the chat's next event."""
        result, answers = await running, Answers(call.dialect, call.event, self._paths, Ruling())
        answers.take_late(hook, result)
        notes = answers.ruling.notes
        try:
            if notes:
                await self.inbox.edit(call.chat, lambda mail: mail.add(notes))
        except (HookdError, OSError) as error:
            self._tell(hook.plugin, f"what the plugin {hook.plugin} said was lost: {error}")
        self._runner.remark(hook, result, call.dialect.name, answers.shortfalls[hook])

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
        if call.caller.pid:
            self._environments[call.chat.id] = call.caller.env
        found = self._environment_of(call.chat)
        if call.event.kind is EventKind.SESSION_END:
            self._environments.pop(call.chat.id, None)
        return found

    def _environment_of(self, chat: Chat) -> Mapping[str, str]:
        """Its last caller's; else, as after a restart, the daemon's."""
        if (found := self._environments.get(chat.id)) is None:
            return {**os.environ, "PATH": chat.path} if chat.path else os.environ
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
    seconds = _EXIT_SECONDS if call.event.kind is EventKind.SESSION_END else DEADLINE_SECONDS
    return call.received - call.waited + seconds
