"""Writes each decision to the audit log, once every hook has had its say."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterable

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Hook
from hookd.events import EventKind
from hookd.paths import Paths
from hookd.store import audit
from hookd.store.approvals import Question
from hookd.store.audit import Record, format, writer
from hookd.support import linefile, redact, timestamps
from hookd.support.threads import ThreadPool

MAX_COMMAND = 4000
_BACKLOG = 1000


def approval_record(record_id: str, question: Question, *, fallback: bool) -> Record:
    return Record(
        id=record_id,
        timestamp=timestamps.now(),
        session_id=question.session_id,
        cwd=question.cwd,
        command=question.subject,
        tier="confirm",
        decision="approve",
        rule=question.rule,
        fallback=fallback,
    )


class AuditTrail(Hook):
    """Appends on the event loop: one small write is cheaper than waking a thread."""

    name = "audit"
    job = "writing the audit log"
    events = frozenset({EventKind.PRE_TOOL_USE, EventKind.USER_PROMPT_SUBMIT})

    def __init__(self, paths: Paths, *, resident: bool) -> None:
        self._paths = paths
        self._resident = resident
        self._log = audit.AuditLog(paths)
        self._unwritten: deque[Record] = deque(maxlen=_BACKLOG)  # while the disk refuses them
        self._taken_from_spool: set[str] = set()
        self._unsynced = self._head_is_due = False

    def configure(self, configuration: Configuration) -> None:
        self._settings = configuration.settings.hooks.security_validator

    async def handle(self, call: Call) -> None:
        if call.granted:
            record = approval_record(call.id, call.granted, fallback=not self._resident)
        elif call.event.kind is EventKind.PRE_TOOL_USE and (
            self._settings.enabled or call.outcome.rule
        ):
            record = self._decision_record(call)
        else:
            return
        if not self._resident:
            spooling = ThreadPool("writing the audit log", timeout=3)  # the verdict must get out
            await spooling.run(audit.spool_record, self._paths, record)
        elif record.id not in self._taken_from_spool:
            self._unwritten.append(record)
            self._flush()

    def watched(self) -> Iterable[str]:
        spool = format.spool(self._paths).folder
        return [str(spool)] if spool.exists() else []

    async def refresh(self) -> None:
        self._log.check()
        self._flush()
        while waiting := await asyncio.to_thread(writer.spooled, self._paths):
            self._taken_from_spool = {record.id for _, record in waiting if record}
            for path, record in waiting:
                if record:
                    self._log.append(record)
                    self._unsynced = True
                path.unlink(missing_ok=True)
                await asyncio.sleep(0)
        self._log.prune(self._settings.audit_retention)
        if self._unsynced and (segment := self._log.current_segment()):
            self._unsynced = False
            await asyncio.to_thread(linefile.sync, segment)

    async def close(self) -> None:
        await self.refresh()

    def _flush(self) -> None:
        while self._unwritten:
            self._log.append(self._unwritten[0], move_head=False)
            self._unwritten.popleft()
            self._unsynced = True
            if not self._head_is_due:  # it can wait until the answer has gone out
                self._head_is_due = True
                asyncio.get_running_loop().call_soon(self._move_head)

    def _move_head(self) -> None:
        self._head_is_due = False
        with contextlib.suppress(OSError):  # the next record moves it, or reports the disk
            self._log.move_head()

    def _decision_record(self, call: Call) -> Record:
        event, tool = call.event, call.event.tool
        return Record(
            id=call.id,
            timestamp=timestamps.now(),
            session_id=call.chat.id,
            host=event.host,
            cwd=event.cwd,
            tool=tool.host_name[:200] if tool else "",
            command=redact.head(tool.subject, MAX_COMMAND) if tool else "",
            tier=str(call.tier),
            decision=call.outcome.decision.value,
            rule=call.outcome.rule,
            approved=call.approved,
            not_inspected=call.uninspected,
            fallback=not self._resident,
        )
