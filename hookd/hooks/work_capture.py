"""Keeps the work journal."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.dispatch.activity import Activity
from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.dispatch.record import MAX_COMMAND, CallRecord
from hookd.errors import HookdError
from hookd.events import AFTER_TOOL, Decision, EventKind
from hookd.paths import Paths
from hookd.protocol.frame import new_id
from hookd.protocol.rpc import Method
from hookd.store.chats import Chats
from hookd.store.history import Pruning, kept_since
from hookd.store.journal import markdown
from hookd.store.journal.entries import Entry, Intervention
from hookd.store.journal.ledger import Step, StepKind
from hookd.store.journal.reader import JournalFiles
from hookd.store.journal.selection import Selection, forget
from hookd.store.journal.writer import Journal
from hookd.support import files, system, timestamps
from hookd.support.text import shortened
from hookd.support.threads import ThreadPool, spawn

_STEPS: dict[EventKind, StepKind] = {
    EventKind.USER_PROMPT_SUBMIT: "prompt",
    EventKind.PRE_TOOL_USE: "work",
    **dict.fromkeys(AFTER_TOOL, "work"),
    EventKind.STOP: "stop",
    EventKind.SESSION_END: "end",
}


def _step(call: Call, record: CallRecord) -> Step | None:
    kind, allowed = _STEPS[record.event], record.decision is Decision.ALLOW
    if kind == "prompt" and not call.is_task:
        kind = "resume"
    # A chat that turned private is still closed, for the sake of what came before.
    if (record.private and kind != "end") or (kind != "work" and not allowed):
        return None
    intervention = None
    if record.event is EventKind.PRE_TOOL_USE and record.rule:
        passed = "approved" if record.approved else "alert"
        subject = shortened(record.subject or record.tool, MAX_COMMAND)
        decision = passed if allowed else record.decision.value
        intervention = Intervention(decision, record.rule, subject, record.call_id)
    if kind == "work" and not (intervention or record.commands or record.files):
        return None
    return Step(
        v=1,
        id=record.id,
        timestamp=record.timestamp,
        session_id=record.session_id,
        host=record.host,
        project=record.project,
        kind=kind,
        text="" if kind in ("work", "resume") or record.private else record.subject,
        reason=record.end_reason,
        commands=() if record.private else record.commands,
        files=record.files,
        intervention=intervention,
        agent=call.chat.agent,
    )


class JournalSpool(Hook):
    """Outside the daemon, which alone appends to the journal."""

    name = "work_capture"
    job = "writing the journal"

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool("the journal", timeout=5)

    def configure(self, configuration: Configuration) -> None:
        settings = configuration.settings
        self._settings = settings.hooks.work_capture
        self._idle_days = settings.idle_minutes / (24 * 60)
        self._files = JournalFiles(self._paths, settings.journal_file(self._paths))
        self._markdown = settings.markdown_folder(self._paths)
        self.events = frozenset(_STEPS if self._settings.enabled else ())
        self._pruning = Pruning()

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        if step := _step(call, record):
            await self._keep(step)

    async def _keep(self, step: Step) -> None:
        await self._pool.run(self._files.spool.put, msgspec.json.encode(step))


class WorkCapture(JournalSpool):
    """The journal is touched only in the pool's one thread, which also keeps steps in order."""

    def __init__(
        self, paths: Paths, chats: Chats, activity: Activity, tell_plugins: Callable[[Entry], None]
    ) -> None:
        super().__init__(paths)
        self._chats = chats
        self._activity = activity
        self._tell_plugins = tell_plugins
        self._journal: Journal | None = None
        self._unexported: list[Entry] = []
        self._exporting = asyncio.Lock()

    async def _keep(self, step: Step) -> None:
        if step.intervention:
            spawn(self._append(step))  # a verdict does not wait for the disk
        else:
            await self._append(step)

    def methods(self) -> dict[str, Method]:
        async def forget_entries(params: dict[str, Any]) -> dict[str, int]:
            selection = msgspec.convert(params, Selection)
            if selection == Selection():
                raise HookdError("say what to forget")
            self._chats.forget_titles(selection.text, selection.chat)
            self._activity.recent.clear()
            work = self._pool.start(lambda: forget(self._open(), self._markdown, selection))
            return {"forgotten": await work}

        return {"journal.forget": forget_entries}

    async def refresh(self) -> None:
        if self.events:
            open_chats = {chat.id for chat in self._chats}
            await self._pool.run(self._housekeeping, open_chats)
            await self._export()
            await asyncio.to_thread(files.sync, self._files.current)

    async def close(self) -> None:
        await self.refresh()

    async def _append(self, step: Step) -> None:
        await self._pool.run(lambda: self._open().record(step))
        await self._export()

    async def _export(self) -> None:
        """Hand finished entries to the chosen format, and to plugins."""
        async with self._exporting:  # an event waits for its entry, even if a refresh took it
            while self._unexported:
                entry = self._unexported.pop(0)
                self._tell_plugins(entry)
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
        if self._pruning.is_due():
            journal.prune(kept_since(self._settings.retention, self._paths))

    def _why_over(self, last: Step) -> str:
        if last.agent and not system.is_running(*last.agent):
            return "agent_exited"
        return "idle" if last.timestamp < timestamps.days_ago(self._idle_days) else ""
