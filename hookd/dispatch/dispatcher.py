"""From a request to its answer: decode it, find its chat, run each hook, encode the outcome."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence

from hookd import hosts
from hookd.config import SettingsSource
from hookd.dispatch.activity import Activity
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Hook, Severity
from hookd.errors import HookdError, describe
from hookd.events import NO_OBJECTION, Decision, Event, EventKind, Outcome, Tier
from hookd.hosts import api
from hookd.hosts.dialect import Dialect
from hookd.paths import Paths
from hookd.protocol import frame, piecewise
from hookd.protocol.frame import Reply, Request
from hookd.store.chats import PROBE_CHAT, Caller, Chat, Chats
from hookd.store.problems import Problems
from hookd.support.log import log
from hookd.support.threads import ThreadPool

_SHIM_TIMEOUT_SECONDS = 1


class Dispatcher:
    def __init__(
        self,
        paths: Paths,
        settings: SettingsSource[Configuration],
        chats: Chats,
        problems: Problems,
        hooks: Sequence[Hook],
    ) -> None:
        self.paths = paths
        self.settings = settings
        self.chats = chats
        self.problems = problems
        self.hooks = hooks
        self.activity = Activity(paths)
        self.refresh_due = asyncio.Event()
        self._loader = ThreadPool("loading the settings", timeout=5)
        self._decoder = ThreadPool("decoding", timeout=15, threads=2)
        self._loading = asyncio.Lock()
        self._refreshing = asyncio.Lock()
        self._apply_settings()

    async def answer(self, request: Request, pid: int, has_left: Callable[[], bool]) -> Reply:
        """Answer the shim."""
        started = time.perf_counter()
        caller = Caller(pid, request.env, request.option("--via") == "client", has_left)
        try:
            if len(request.payload) > piecewise.LARGE:
                dialect, event = await self._decoder.start(hosts.read, request, self.paths)
            else:
                dialect, event = hosts.read(request, self.paths)
        except hosts.Unreadable as error:
            log.warning("unreadable event", reason=str(error))
            if not error.may_be_tool_call:
                return error.dialect.silence
            dialect = error.dialect
            event = Event(kind=EventKind.PRE_TOOL_USE, host="unknown", cwd=request.cwd or "/")
            outcome = await self.dispatch(
                request.id, dialect, event, caller, uninspected=str(error)
            )
            return dialect.write_reply(event.kind, outcome)
        if event is None:
            return dialect.silence
        outcome = await self.dispatch(request.id, dialect, event, caller, started=started)
        return dialect.write_reply(event.kind, outcome)

    async def dispatch(
        self,
        request_id: str,
        dialect: Dialect,
        event: Event,
        caller: Caller,
        *,
        started: float | None = None,
        uninspected: str = "",
    ) -> Outcome:
        """Run an event through the hooks. Only an event with a `started` time counts as real."""
        if self.settings.is_stale() or self._loading.locked():
            await self.reload()
        is_probe = event.session_id == PROBE_CHAT
        if is_probe or uninspected:
            chat: Chat | None = self.chats.new_chat("", event)
        else:
            chat = self.chats.chat_for(event, caller)
        if chat is None:
            return NO_OBJECTION
        call = Call(id=request_id, event=event, dialect=dialect, caller=caller, chat=chat)
        call.uninspected = uninspected
        await self._run(call, is_probe=is_probe)
        if started and not is_probe:
            self.activity.record(call, time.perf_counter() - started)
        return dialect.honoured(event.kind, call.outcome)

    async def end_finished_chats(self) -> None:
        """Most hosts never say that a chat is over, so the daemon says it for them."""
        for chat, reason in self.chats.finished():
            if chat.ended:
                continue
            event = Event(
                kind=EventKind.SESSION_END,
                host=chat.host,
                session_id=chat.id,
                cwd=chat.cwd,
                payload={"reason": reason},
            )
            call = Call(id=frame.new_id(), event=event, dialect=api.API, caller=Caller(), chat=chat)
            await self._run(call)
            self.activity.publish(call)
            await asyncio.sleep(0)

    async def reload(self, *, force: bool = False) -> None:
        async with self._loading:
            if force or self.settings.is_stale():
                try:
                    await self._loader.run(self.settings.load)
                except HookdError as error:
                    log.warning("settings not loaded", error=error)
                self._apply_settings()
            elif self._applied is not self.settings.current:  # a load that was given up on ended
                self._apply_settings()

    async def _for_each_hook(self, step: Callable[[Hook], Awaitable[None]]) -> None:
        """Run a hook's housekeeping inside the same boundary as its events."""
        for hook in self.hooks:
            try:
                await step(hook)
            except Exception as error:
                self._failed(hook, error, None)

    async def refresh(self) -> None:
        """Have the hooks catch up with the disk. One that manages has got over its problem."""

        async def step(hook: Hook) -> None:
            await hook.refresh()
            self.problems.resolve(hook.name, still_tell=True)

        async with self._refreshing:  # two at once would both take in the same spooled records
            await self._for_each_hook(step)

    async def finish(self) -> None:
        await self._for_each_hook(lambda hook: hook.finish())

    async def close(self) -> None:
        async with self._refreshing:
            await self._for_each_hook(lambda hook: hook.close())
        self.chats.save_all()
        self.activity.save()

    def watched(self) -> list[str]:
        """The folders in which a change calls for a refresh."""
        settings = self.paths.settings
        folders = [str(settings.parent), os.path.dirname(os.path.realpath(settings))]
        return folders + [folder for hook in self.hooks for folder in hook.watched()]

    async def _run(self, call: Call, *, is_probe: bool = False) -> None:
        kind = call.event.kind
        if kind is EventKind.SESSION_END:
            self.chats.end(call.chat)
        for hook in self.hooks:
            if kind not in hook.events or (is_probe and not hook.sees_probes):
                continue
            if kind is EventKind.PRE_TOOL_USE and _is_abandoned(call):
                return
            try:
                await hook.handle(call)
            except Exception as error:
                self._failed(hook, error, call)
            else:
                if not is_probe:
                    self.activity.hook_ran(hook.name)
            if call.uninspected and hook.severity is Severity.FATAL:
                self._refuse_if_strict(call)

    def _failed(self, hook: Hook, error: Exception, call: Call | None) -> None:
        """The one error boundary."""
        write = {Severity.FATAL: log.error, Severity.WARNING: log.warning, Severity.INFO: log.info}
        write[hook.severity](
            "hook failed", hook=hook.name, severity=hook.severity.value, error=error
        )
        expected = isinstance(error, OSError | HookdError)
        what = describe(error) if expected else f"{type(error).__name__}; see the log"
        if hook.severity is Severity.WARNING:
            self.problems.report(hook.name, f"{hook.job} failed: {what}")
        elif hook.severity is Severity.FATAL and call:
            call.uninspected = f"the guard failed: {what}"
            if not self._is_strict(call):
                self.problems.note_unguarded(call.uninspected)

    def _is_strict(self, call: Call) -> bool:
        configuration = self.settings.current
        if configuration.settings.hooks.security_validator.strict_mode:
            return True
        try:
            return configuration.guard.rules_at(call.event.cwd).rulebook.strict
        except Exception:  # the guard may be the very thing that failed
            return False

    def _refuse_if_strict(self, call: Call) -> None:
        if self._is_strict(call):
            reason = (
                f"Blocked by hookd (strict_mode): this call was not inspected, because"
                f" {call.uninspected}. Try a smaller or simpler call."
            )
            call.tier = Tier.BLOCK
            call.add(Outcome(Decision.BLOCK, reason, rule="strict-mode"))

    def _apply_settings(self) -> None:
        source = self.settings
        self._applied = source.current
        log.write_to(source.current.settings.log_file(self.paths))
        if source.error:
            log.warning("settings refused", reason=source.error)
            in_force = "the defaults" if source.origin == "defaults" else "the last good settings"
            self.problems.report("settings", f"broken settings, using {in_force}: {source.error}")
        else:
            self.problems.resolve("settings")
        self.refresh_due.set()
        self.chats.configure(source.current.settings)
        for hook in self.hooks:
            try:
                hook.configure(source.current)
            except Exception as error:
                self._failed(hook, error, None)


def _is_abandoned(call: Call) -> bool:
    """After a stall the fallback may have answered, and then its verdict is the one to record."""
    return time.monotonic() - call.received > _SHIM_TIMEOUT_SECONDS and call.caller.has_left()
