"""Writes each decision to the audit log, once every hook has had its say."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterable

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.dispatch.record import CallRecord
from hookd.events import EventKind
from hookd.paths import Paths
from hookd.store import audit
from hookd.store.approvals import fingerprint
from hookd.store.audit import format, writer
from hookd.store.history import Pruning, kept_since
from hookd.store.spool import drain
from hookd.support import files
from hookd.support.threads import ThreadPool

_BACKLOG = 1000
_HEAD_SECONDS = 0.01


class AuditSpool(Hook):
    """Outside the daemon, which alone appends to the log."""

    name = "audit"
    job = "writing the audit log"
    events = frozenset({EventKind.PRE_TOOL_USE, EventKind.USER_PROMPT_SUBMIT})

    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def configure(self, configuration: Configuration) -> None:
        self._settings = configuration.settings.hooks.security_validator
        self._pruning = Pruning()

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        for index, question in enumerate(ruling.granted):
            id = fingerprint(record.id, index) if index else record.id
            await self._keep(writer.approval_record(id, question))
        if record.rule or (record.event is EventKind.PRE_TOOL_USE and self._settings.enabled):
            await self._keep(_audited(record))

    async def _keep(self, record: audit.Record) -> None:
        pool = ThreadPool(self.job, timeout=3)  # the verdict must get out
        await pool.run(audit.spool_record, self._paths, record)


class AuditTrail(AuditSpool):
    """Appends on the event loop: one small write is cheaper than waking a thread."""

    def __init__(self, paths: Paths) -> None:
        super().__init__(paths)
        self._log = audit.AuditLog(paths)
        self._unwritten: deque[audit.Record] = deque(maxlen=_BACKLOG)  # while the disk refuses them
        self._taken_from_spool: set[str] = set()
        self._unsynced = self._head_is_due = False

    async def _keep(self, record: audit.Record) -> None:
        if record.id not in self._taken_from_spool:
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
            for record in filter(None, drain(waiting)):
                self._log.append(record)
                self._unsynced = True
                await asyncio.sleep(0)
        if self._pruning.is_due():
            days = self._settings.audit_retention
            self._log.prune(await asyncio.to_thread(kept_since, days, self._paths))
        if self._unsynced and (segment := self._log.current_segment()):
            self._unsynced = False
            await asyncio.to_thread(files.sync, segment)

    async def close(self) -> None:
        await self.refresh()
        self._move_head()

    def _flush(self) -> None:
        while self._unwritten:
            self._log.append(self._unwritten[0], move_head=False)
            self._unwritten.popleft()
            self._unsynced = True
            if not self._head_is_due:  # it can wait until the agent has its answer
                self._head_is_due = True
                asyncio.get_running_loop().call_later(_HEAD_SECONDS, self._move_head)

    def _move_head(self) -> None:
        self._head_is_due = False
        with contextlib.suppress(OSError):  # the next record moves it, or reports the disk
            self._log.move_head()


def _audited(record: CallRecord) -> audit.Record:
    return audit.Record(
        id=record.id,
        call_id=record.call_id,
        timestamp=record.timestamp,
        session_id=record.session_id,
        host=record.host,
        cwd=record.cwd,
        tool=record.tool,
        command=record.subject or record.arguments,
        tier=str(record.tier),
        decision=record.decision,
        rule=record.rule,
        approved=record.approved,
        not_inspected=record.uninspected,
        no_rule_applies=record.no_rule_applies,
    )
