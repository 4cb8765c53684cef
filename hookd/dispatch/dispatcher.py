"""From a request to its answer: decode it, find its chat, run the phases, encode the outcome."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from hookd import hosts
from hookd.config import SettingsSource
from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.dispatch.phases import Phases
from hookd.dispatch.twins import Twins
from hookd.errors import HookdError
from hookd.events import NO_OBJECTION, Event, EventKind, Outcome
from hookd.hosts import api
from hookd.hosts.dialect import Dialect
from hookd.protocol import frame, piecewise
from hookd.protocol.frame import Reply, Request
from hookd.store.chats import PROBE_CHAT, Caller, Chat, Chats
from hookd.support import consent
from hookd.support.log import log
from hookd.support.threads import ThreadPool


class Dispatcher:
    def __init__(
        self, settings: SettingsSource[Configuration], chats: Chats, phases: Phases
    ) -> None:
        self.settings = settings
        self.chats = chats
        self.paths, self.problems, self.activity = phases.paths, phases.problems, phases.activity
        self.hooks = [*phases.decide, *phases.prepare, *phases.record]
        self._phases = phases
        self._twins = Twins()
        self._sent_back: dict[str, str] = {}
        """By chat: why its stop was just refused, which some hosts pass on as a prompt."""
        self.refresh_due = asyncio.Event()
        self._loader = ThreadPool("loading the settings", timeout=5)
        self._decoder = ThreadPool("decoding", timeout=15, threads=2)
        self._loading = asyncio.Lock()
        self._refreshing = asyncio.Lock()
        self._apply_settings()

    async def answer(self, request: Request, pid: int, has_left: Callable[[], bool]) -> Reply:
        """Answer the shim."""
        arrived, unreadable, is_missed = time.monotonic(), "", False
        caller = Caller(pid, request.env, request.option("--via") == "client", has_left)
        try:
            if len(request.payload) > piecewise.LARGE:
                dialect, event = await self._decoder.start(hosts.read, request, self.paths)
            else:
                dialect, event = hosts.read(request, self.paths)
        except hosts.Unreadable as error:
            log.warning("unreadable event", reason=str(error))
            dialect, event, unreadable = error.dialect, None, str(error)
            is_missed = error.looks_like_tool_call
            if error.may_be_tool_call:
                event = Event(kind=EventKind.PRE_TOOL_USE, host="unknown", cwd=request.cwd or "/")
        if event is None:
            return dialect.silence

        async def reply() -> Reply:
            waited, size = request.waited, len(request.payload)
            outcome = await self.dispatch(
                request.id, dialect, event, caller, arrived, unreadable, waited=waited, size=size
            )
            if is_missed and outcome.allowed:
                self.problems.note_unguarded(unreadable)
            return dialect.write_reply(event.kind, outcome)

        return await self._twins.answer_once(event, dialect, reply)

    async def dispatch(
        self,
        request_id: str,
        dialect: Dialect,
        event: Event,
        caller: Caller,
        arrived: float,
        unreadable: str = "",
        *,
        waited: int = 0,
        size: int = 0,
    ) -> Outcome:
        """Find an event's chat and its tool call, and take it through the phases."""
        if self.settings.is_stale() or self._loading.locked():
            await self.reload()
        if event.session_id == PROBE_CHAT or unreadable:
            chat: Chat | None = self.chats.new_chat("", event)
        else:
            chat = self.chats.chat_for(event, caller)
        if chat is None:
            return NO_OBJECTION
        call = replace(
            self._call(request_id, dialect, event, caller, chat), waited=waited, size=size
        )
        outcome = await self._phases.run(call, None if unreadable else arrived, unreadable)
        if event.kind is EventKind.STOP and not outcome.allowed:
            self._sent_back[chat.id] = outcome.reason
        return outcome

    def _call(self, id: str, dialect: Dialect, event: Event, caller: Caller, chat: Chat) -> Call:
        configuration = self.settings.current
        security = configuration.settings.hooks.security_validator
        if security.always_use_codes or (dialect.may_skip_ask and not security.native_prompt):
            dialect = replace(dialect, can_ask=False)
        is_echo = self._sent_back.pop(chat.id, None) == event.prompt
        is_task = is_approval = False
        if event.kind is EventKind.USER_PROMPT_SUBMIT and not (
            is_echo or dialect.wrote(event.prompt)
        ):
            is_approval = consent.is_attempt(event.prompt, is_awaited=chat.awaits_code)
            is_task = not is_approval
        chat.turns += is_task
        if event.kind is EventKind.SESSION_END:
            self.chats.end(chat)
        tool_call = self._phases.tool_calls.of(id, chat.id, event, dialect)
        return Call(
            id, event, dialect, caller, chat, configuration, tool_call, is_task, is_approval
        )

    async def end_finished_chats(self) -> None:
        """Most hosts never say that a chat is over, so the daemon says it for them."""
        for chat, reason in self.chats.finished():
            if not chat.ended:
                end = Event(
                    kind=EventKind.SESSION_END,
                    host=chat.host,
                    session_id=chat.id,
                    cwd=chat.cwd,
                    payload={"reason": reason},
                )
                call = self._call(frame.new_id(), api.API, end, Caller(), chat)
                await self._phases.run(replace(call, is_derived=True))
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
        for hook in self.hooks:
            try:
                await step(hook)
            except Exception as error:
                hook.failed(error, self.problems)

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

    def _apply_settings(self) -> None:
        source = self.settings
        self._applied = source.current
        log.write_to(source.current.settings.log_file(self.paths))
        if source.refusal:
            log.warning("settings refused", reason=source.refusal)
            in_force = "the defaults" if source.origin == "defaults" else "the last good settings"
            self.problems.report("settings", f"broken settings, using {in_force}: {source.refusal}")
        else:
            self.problems.resolve("settings")
        if errors := "; ".join(source.current.policies.errors):
            log.warning("include refused", reason=errors)
            self.problems.report("include", errors)
        else:
            self.problems.resolve("include")
        self.refresh_due.set()
        self.chats.configure(source.current.settings)
        for hook in self.hooks:
            try:
                hook.configure(source.current)
            except Exception as error:
                hook.failed(error, self.problems)
