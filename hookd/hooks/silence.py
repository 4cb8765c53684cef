"""Works out what has become of the chats that send nothing, as most do after Esc or a "no"."""

import os
import re
import time
from collections.abc import Iterator

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook, Severity
from hookd.paths import Paths
from hookd.store.approvals import Approvals
from hookd.store.chats import Chat, Chats, Pending, Run
from hookd.support import files, system
from hookd.support.threads import ThreadPool

_SOONEST_LOOK, _LATEST_LOOK = 2, 60  # seconds between looks at a silent agent's processes
_CLOCK_STEP = 0.02  # of a process's start
_EXPIRY_SECONDS = 30  # a code expires without a change to any file
_PLAIN_WORD = re.compile(r"[^\W\d][\w./-]*|\.*/[\w./-]+")


class Silence(Hook):
    name = "silence"
    severity = Severity.INFO

    def __init__(self, paths: Paths, chats: Chats) -> None:
        self._paths, self._chats = paths, chats
        self._pool = ThreadPool("looking at silent chats", timeout=2)
        self._looked: dict[str, float] = {}
        self._codes_as_seen: object = None

    def configure(self, configuration: Configuration) -> None:
        self._stale_seconds = configuration.settings.stale_minutes * 60

    async def tick(self) -> None:
        busy = [chat for chat in self._chats if chat.state != "done"]
        self._looked = {chat.id: self._looked.get(chat.id, 0) for chat in busy}
        if awaiting := [chat for chat in busy if chat.awaits_code]:
            await self._follow_codes(awaiting)
        for chat in busy:
            # One that has stopped to ask for a code is known to wait, for as long as the code does.
            is_known = chat.state == "done" or (chat.has_stopped and chat.awaits_code)
            if chat.id in self._chats and not is_known:
                await self._follow_processes(chat)

    async def _follow_codes(self, awaiting: list[Chat]) -> None:
        """`hookctl approve` needs no daemon, so only the files tell of it."""
        stamp, heard = files.stamp(self._paths.approvals), [chat.last_seen for chat in awaiting]
        period = time.time() // _EXPIRY_SECONDS
        if (stamp, period, heard) == self._codes_as_seen:
            return
        self._codes_as_seen = files.trusted(stamp), period, heard
        refused = [chat.refused for chat in awaiting]
        codes = await self._pool.run(Approvals(self._paths).waiting)
        for chat, before in zip(awaiting, refused, strict=True):
            if not chat.awaits_code or chat.refused is not before:  # an event came meanwhile
                continue
            left = [code.question for code in codes if code.question.session_id == chat.id]
            is_shown = chat.state == "waiting" and chat.pending == before
            if not left:
                chat.awaits_code, chat.refused = False, None
            elif before and before.command:  # or else it was forgotten, and must not come back
                chat.refused = Pending(left[0].subject, left[0].rule)
            if is_shown and not left:
                is_over = chat.has_stopped or chat.stale
                reason = "Its call was approved or allowed, or its code has expired"
                self._chats.move(chat, "idle" if is_over else "working", reason, by_event=False)
            elif chat.refused != before:
                chat.pending = chat.refused if is_shown else chat.pending
                self._chats.save(chat)

    async def _follow_processes(self, chat: Chat) -> None:
        """A command that runs shows that the agent works, and that any question got a yes."""
        silence, heard, status = self._chats.silence(chat), chat.last_seen, chat.status
        is_overdue = silence > self._stale_seconds and not chat.stale
        # Beside another command, a process could be taken for the one that has yet to get its yes.
        commands = [command for command, run in chat.running.items() if run.is_command]
        asked = commands[0] if chat.pending and commands == [chat.pending.command] else ""
        if not (is_overdue or asked):
            return
        pause = min(max(silence / 4, _SOONEST_LOOK), _LATEST_LOOK)
        is_first = is_overdue and self._looked.get(chat.id, 0) < heard + self._stale_seconds
        if not is_first and abs(time.time() - self._looked.get(chat.id, 0)) < pause:
            return
        self._looked[chat.id] = time.time()
        is_at_work = False
        if chat.agent and chat.state == "working":
            is_at_work = await self._pool.run(_is_at_work, chat.agent[0], heard, dict(chat.running))
        elif chat.agent and asked:
            is_at_work = await self._pool.run(_runs, chat.agent[0], asked, chat.since)
        if (chat.last_seen, chat.status) != (heard, status):
            return
        if is_at_work and chat.state == "waiting":
            self._chats.move(chat, "working", "Its command is running", by_event=False)
        elif is_overdue and not is_at_work:
            self._chats.move(chat, "stale", "It has gone silent", by_event=False)


def _is_at_work(agent: int, heard: float, running: dict[str, Run]) -> bool:
    """Its servers and background jobs are older, and what they start is theirs."""
    since = min((run.started - _CLOCK_STEP for run in running.values()), default=heard)
    new = filter(None, map(system.process, _begun_since(agent, since)))
    return any(process.parent == agent for process in new) or any(
        _runs(agent, command, run.started) for command, run in running.items() if run.is_command
    )


def _runs(agent: int, command: str, since: float) -> bool:
    """Whether a new process has the first two plain words of some part of the command."""
    parts = (_words(part)[:2] for part in re.split(r"[;&|\n()]", command))
    marks = [set(part) for part in parts if part and part[0] != "cd"]
    lines = (" ".join(system.arguments(pid)) for pid in _begun_since(agent, since - _CLOCK_STEP))
    return any(mark.issubset(_words(line)) for line in lines for mark in marks)


def _words(line: str) -> list[str]:
    """Those that a shell passes on as they are, without their folders."""
    words = re.split(r"""[\s;&|()'"]+""", line)
    return [os.path.basename(word) for word in words if _PLAIN_WORD.fullmatch(word)]


def _begun_since(agent: int, moment: float) -> Iterator[int]:
    return (pid for pid in system.descendants(agent) if 0 < system.age(pid) < time.time() - moment)
