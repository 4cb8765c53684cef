"""Keeps the work journal."""

import asyncio
import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.dispatch.activity import Activity
from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.dispatch.record import CallRecord
from hookd.dispatch.steps import KINDS, is_a_read, reflogs_for, step_of
from hookd.errors import HookdError
from hookd.events import AFTER_TOOL, EventKind
from hookd.paths import Paths
from hookd.protocol.frame import new_id
from hookd.protocol.rpc import Method
from hookd.store import reserve
from hookd.store.backlog import Backlog, Lost
from hookd.store.chats import Chats
from hookd.store.history import Pruning, kept_since
from hookd.store.journal.entries import Entry
from hookd.store.journal.reader import JournalFiles
from hookd.store.journal.selection import Selection, forget
from hookd.store.journal.steps import Step
from hookd.store.journal.turns import by_name
from hookd.store.journal.writer import Journal
from hookd.support import files, system, timestamps
from hookd.support.threads import ThreadPool, spawn
from hookd.worktree import git

_RULED_ON = frozenset({EventKind.PRE_TOOL_USE, EventKind.USER_PROMPT_SUBMIT, EventKind.STOP})
_GATHER_SECONDS = 0.02


def _tells(step: Step) -> bool:
    return step.kind != "work" or step.has_content or step.ending is not None or step.asked == "yes"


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
        self.events = frozenset(KINDS if self._settings.enabled else ())
        self._pruning = Pruning()

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        step = step_of(call, record, reflogs_for(call))
        if step and record.event in AFTER_TOOL and is_a_read(step):
            step = replace(step, tools=())  # the process that saw it begin has counted it
        if step:
            # Even with nothing to say, a ruling takes the place of one that the daemon recorded.
            step = replace(step, overrules=step.kind == "work" and record.event in _RULED_ON)
            if step.overrules or _tells(step):
                await self._pool.run(self._spool, step)

    def _spool(self, step: Step) -> None:
        step = replace(step, repository=git.repository(step.project))  # while it is there to ask
        try:
            reserve.spend_on(self._paths, lambda: self._files.spool.put(msgspec.json.encode(step)))
        except OSError:
            if _tells(step):
                Lost(self._paths, "journal").add(1)
            raise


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
        self._backlog = Backlog(paths, "journal", Step)
        self._untold: deque[Entry] = deque()
        self._reads: dict[str, Step | None] = {}
        """By each chat whose turn shows a tool, the reads that are not in the backlog yet."""
        self._has_starts = False
        self._writing_starts: asyncio.Task[None] | None = None

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        reflogs = reflogs_for(call)
        if record.event is EventKind.PRE_TOOL_USE:  # a verdict waits for nothing that can be later
            asyncio.get_running_loop().call_soon(self._note_start, call, record, reflogs)
        elif (step := step_of(call, record, reflogs)) and self._queue(step):
            await self._write(self._catch_up)

    def _note_start(self, call: Call, record: CallRecord, reflogs: dict[str, int]) -> None:
        if not ((step := step_of(call, record, reflogs)) and self._queue(step)):
            return
        if step.intervention:
            spawn(self._write(self._catch_up))
            return
        self._has_starts = True
        if not self._writing_starts or self._writing_starts.done():
            self._writing_starts = spawn(self._write_starts())

    async def _write_starts(self) -> None:
        """The first at once. Those that follow it closely share one waking of the thread."""
        while self._has_starts:
            self._has_starts = False
            await self._write(self._catch_up)
            await asyncio.sleep(_GATHER_SECONDS)

    def _queue(self, step: Step) -> bool:
        """Whether there is anything to write. Reads wait, once their turn shows a tool."""
        chat = step.session_id
        if not _tells(step):
            return False
        if is_a_read(step) and not step.ending and chat in self._reads:
            earlier = self._reads[chat] or replace(step, tools=())
            self._reads[chat] = replace(earlier, tools=by_name((*earlier.tools, *step.tools)))
            return False
        self._queue_reads([chat])
        if step.commands or step.tools:
            self._reads[chat] = None
        if step.kind != "work":
            self._reads.pop(chat, None)
        return self._backlog.add(step)

    def _queue_reads(self, chats: Iterable[str]) -> None:
        for chat in chats:
            if step := self._reads.get(chat):
                self._backlog.add(step)
                self._reads[chat] = None

    def methods(self) -> dict[str, Method]:
        async def forget_entries(params: dict[str, Any]) -> dict[str, int]:
            selection = msgspec.convert(params, Selection)
            if selection == Selection():
                raise HookdError("say what to forget")
            self._activity.recent.clear()
            self._queue_reads(self._reads)
            work = self._pool.start(lambda: forget(self._open(), self._markdown, selection))
            count, chats = await work
            for entry in list(filter(selection, self._untold)):  # it came from the spool just now
                self._untold.remove(entry)
            self._chats.forget_titles(selection, chats)
            return {"forgotten": count}

        return {"journal.forget": forget_entries}

    async def refresh(self) -> None:
        if self.events:
            open_chats = {chat.id for chat in self._chats}
            self._queue_reads(self._reads)
            await self._write(lambda: self._housekeeping(open_chats))
            await asyncio.to_thread(files.sync, self._files.current)

    async def close(self) -> None:
        try:
            await self.refresh()
        finally:
            self._backlog.count_as_lost()

    async def _write(self, work: Callable[[], None]) -> None:
        try:
            await self._pool.run(work)
        finally:
            while self._untold:
                self._tell_plugins(self._untold.popleft())

    def _catch_up(self) -> None:
        journal = self._open()
        journal.catch_up()
        if self._settings.format == "markdown":
            journal.export(self._markdown)

    def _open(self) -> Journal:
        if self._journal and self._journal.files.current != self._files.current:
            with contextlib.suppress(OSError):
                self._journal.catch_up()
                self._journal.export(self._markdown)
            self._journal.close()
            self._journal = None
        self._journal = self._journal or Journal(self._files, self._untold.append, self._backlog)
        self._journal.rotate_bytes = self._settings.rotate_bytes
        with contextlib.suppress(OSError):  # the step meets the same fault, and is kept
            if self._settings.format == "markdown":
                os.close(files.open_private(self._files.markdown_due, os.O_RDONLY))
            elif os.access(self._files.markdown_due, os.F_OK):
                self._files.markdown_due.unlink()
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
        journal.export(self._markdown)

    def _why_over(self, last: Step) -> str:
        if last.agent and not system.is_running(*last.agent):
            return "agent_exited"
        return "idle" if last.timestamp < timestamps.days_ago(self._idle_days) else ""
