"""Keeps the work journal."""

import asyncio
import contextlib
import time
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Extensions, Hook
from hookd.dispatch.steps import step_for
from hookd.errors import HookdError
from hookd.events import AFTER_TOOL, EventKind, Outcome
from hookd.paths import Paths
from hookd.protocol.frame import new_id
from hookd.protocol.rpc import Method
from hookd.store.chats import Chats
from hookd.store.journal import markdown
from hookd.store.journal.entries import Entry
from hookd.store.journal.ledger import Step
from hookd.store.journal.reader import JournalFiles
from hookd.store.journal.recap import recap
from hookd.store.journal.selection import Selection, forget
from hookd.store.journal.writer import Journal
from hookd.support import linefile, system, timestamps
from hookd.support.threads import ThreadPool, spawn

_PRUNE_SECONDS = 3600
_TIMED_COMMANDS = 256
_EVENTS = AFTER_TOOL | {
    EventKind.USER_PROMPT_SUBMIT,
    EventKind.PRE_TOOL_USE,
    EventKind.STOP,
    EventKind.SESSION_END,
}


class WorkCapture(Hook):
    """The journal is touched only in the pool's one thread, which also keeps steps in order."""

    name = "work_capture"
    job = "writing the journal"

    def __init__(
        self, paths: Paths, chats: Chats, extensions: Extensions, *, resident: bool
    ) -> None:
        self._paths = paths
        self._chats = chats
        self._extensions = extensions
        self._resident = resident
        self._pool = ThreadPool("the journal", timeout=5)
        self._journal: Journal | None = None
        self._unexported: list[Entry] = []
        self._exporting = asyncio.Lock()
        self._running: dict[int, float] = {}
        self._next_prune = 0.0

    def configure(self, configuration: Configuration) -> None:
        settings = configuration.settings
        self._settings = settings.hooks.work_capture
        self._idle_days = settings.idle_minutes / (24 * 60)
        self._files = JournalFiles(self._paths, settings.journal_file(self._paths))
        self._markdown = settings.markdown_folder(self._paths)
        recaps = {EventKind.SESSION_START} if self._settings.recap else set()
        self.events = _EVENTS | recaps if self._settings.enabled else frozenset()
        self._next_prune = 0

    async def handle(self, call: Call) -> None:
        kind = call.event.kind
        # A chat that turned private is still closed, for the sake of what came before.
        if call.chat.private and kind is not EventKind.SESSION_END:
            return
        if kind is EventKind.SESSION_START:
            call.add(Outcome(context=await self._pool.run(recap, self._files, call.chat.project)))
        elif step := step_for(call, self._paths, self._time_command(call)):
            if call.chat.private:
                step = replace(step, text="", commands=())
            if not self._resident:
                await self._pool.run(self._files.spool.put, msgspec.json.encode(step))
            elif kind is EventKind.PRE_TOOL_USE:
                spawn(self._record(step))  # a verdict does not wait for the disk
            else:
                await self._record(step)

    def methods(self) -> dict[str, Method]:
        async def forget_entries(params: dict[str, Any]) -> dict[str, int]:
            selection = msgspec.convert(params, Selection)
            if selection == Selection():
                raise HookdError("say what to forget")
            self._chats.forget_titles(selection.text, selection.chat)
            work = self._pool.start(lambda: forget(self._open(), self._markdown, selection))
            return {"forgotten": await work}

        return {"journal.forget": forget_entries}

    async def refresh(self) -> None:
        if self.events:
            open_chats = {chat.id for chat in self._chats}
            await self._pool.run(self._housekeeping, open_chats)
            await self._export()
            await asyncio.to_thread(linefile.sync, self._files.current)

    async def close(self) -> None:
        await self.refresh()

    def _time_command(self, call: Call) -> float | None:
        """How long a command ran, on a clock that stands still while the machine sleeps."""
        tool = call.event.tool
        if tool is None or tool.command is None:
            return None
        key = hash((call.chat.id, tool.command))
        started = self._running.pop(key, None)
        if call.event.kind is not EventKind.PRE_TOOL_USE:
            reported = call.event.payload.get("duration_ms")
            if type(reported) is int and 0 <= reported < 2**31:
                return reported / 1000
            return None if started is None else time.monotonic() - started
        self._running[key] = time.monotonic()
        if len(self._running) > _TIMED_COMMANDS:
            del self._running[next(iter(self._running))]
        return None

    async def _record(self, step: Step) -> None:
        await self._pool.run(lambda: self._open().record(step))
        await self._export()

    async def _export(self) -> None:
        """Hand finished entries to the chosen format, and to plugins."""
        async with self._exporting:  # an event waits for its entry, even if a refresh took it
            while self._unexported:
                entry = self._unexported.pop(0)
                self._extensions.journal_entry(entry)
                if self._settings.format == "markdown":
                    await self._pool.run(markdown.append, self._markdown, entry)

    def _open(self) -> Journal:
        if self._journal and self._journal.files.current != self._files.current:
            with contextlib.suppress(OSError):
                self._journal.catch_up()
            self._journal.close()
            self._journal = None
        self._journal = self._journal or Journal(self._files, self._unexported.append)
        self._journal.rotate_bytes = self._settings.rotate_bytes
        return self._journal

    def _housekeeping(self, open_chats: set[str]) -> None:
        journal = self._open()
        journal.catch_up()
        # A chat that only the fallback has heard from is not among those that the daemon ends.
        for last in [chat.last for chat in journal.open_chats()]:
            if last.session_id not in open_chats and (reason := self._why_over(last)):
                journal.record(replace(last, id=new_id(), kind="end", reason=reason))
        journal.tidy()
        if time.monotonic() >= self._next_prune:
            self._next_prune = time.monotonic() + _PRUNE_SECONDS
            journal.prune(self._settings.retention)

    def _why_over(self, last: Step) -> str:
        if last.agent and not system.is_running(*last.agent):
            return "agent_exited"
        return "idle" if last.timestamp < timestamps.days_ago(self._idle_days) else ""
