"""Writes each decision to the audit log, once every hook has had its say."""

import asyncio
import contextlib
from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.dispatch.record import CallRecord
from hookd.events import AFTER_TOOL, Decision, EventKind, Tier
from hookd.paths import Paths
from hookd.store import audit, reserve
from hookd.store.approvals import fingerprint
from hookd.store.audit import format, intake, writer
from hookd.store.audit.corrections import as_unanswered
from hookd.store.backlog import Backlog, Lost
from hookd.store.history import Pruning, kept_since
from hookd.store.unguarded import Unanswered
from hookd.support import files
from hookd.support.threads import ThreadPool

_DECIDED = frozenset({EventKind.PRE_TOOL_USE, EventKind.USER_PROMPT_SUBMIT})
_HEAD_SECONDS = 0.01
_REMEMBERED = 128


class AuditSpool(Hook):
    """Outside the daemon, which alone appends to the log."""

    name = "audit"
    job = "writing the audit log"
    events = _DECIDED | AFTER_TOOL | {EventKind.STOP, EventKind.SESSION_END}

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool(self.job, timeout=3)  # the verdict must get out

    def configure(self, configuration: Configuration) -> None:
        self._settings = configuration.settings.hooks.security_validator
        self._pruning = Pruning()

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        for index, question in enumerate(ruling.granted):
            id = fingerprint(record.id, index) if index else record.id
            await self._keep(writer.approval_record(id, question))
        is_checked = record.event is EventKind.PRE_TOOL_USE and self._settings.enabled
        if record.event in _DECIDED and (record.rule or is_checked):
            await self._keep(_ruled(record, ruling))
        elif record.event in _DECIDED and not ruling.granted:
            await self._passed(record)
        elif record.answer and call.tool_call and call.tool_call.clock is None:
            # Another process saw it start, so only the log can tell whether that one asked.
            after = _audited(record)
            await self._correct(after if record.is_linked else replace(after, call_id=""))

    async def _keep(self, record: audit.Record) -> None:
        try:
            await self._pool.run(audit.spool_record, self._paths, record)
        except OSError:
            Lost(self._paths, "audit").add(1)
            raise

    async def _passed(self, record: CallRecord) -> None:
        """It needs no record, unless the daemon has made one of an objection that was not heard."""
        passed = _audited(record)
        await self._correct(passed if record.tool else replace(passed, command=""))

    async def _correct(self, record: audit.Record) -> None:
        await self._pool.run(lambda: audit.spool_record(self._paths, record, only_corrects=True))


class AuditTrail(AuditSpool):
    """Appends on the event loop: one small write is cheaper than waking a thread."""

    def __init__(self, paths: Paths) -> None:
        super().__init__(paths)
        self._log = audit.AuditLog(paths)
        self._backlog = Backlog(paths, "audit", audit.Record)
        self._asks: dict[str, audit.Record] = {}
        """By `call_id`, those that nothing has answered yet."""
        self._let_pass: dict[str, audit.Record] = {}
        """By request, what the fallback had no objection to. The daemon may be late with one."""
        self._unanswered = Unanswered(paths)
        self._given_up = self._corrected = frozenset[str]()
        """The unanswered requests as last read, and those for which the log has been searched."""
        self._unsynced = self._head_is_due = False

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        if record.decision is Decision.ASK:
            _remember(self._asks, record.call_id, _ruled(record, ruling))
        elif self._asks:
            for answered in self._answered_by(call, record):
                self._backlog.add(answered)
        await super().record(call, ruling, record)
        self._backlog.drain(self._append)

    def _answered_by(self, call: Call, record: CallRecord) -> list[audit.Record]:
        if record.answer and (ask := self._asks.pop(record.call_id, None)):
            return [replace(ask, answer=record.answer)]
        is_over = call.is_task or record.event in (EventKind.STOP, EventKind.SESSION_END)
        if not is_over or record.decision is not Decision.ALLOW:
            return []
        own = [each for each in self._asks.values() if each.session_id == record.session_id]
        return [replace(self._asks.pop(each.call_id), answer="declined") for each in own]

    async def _keep(self, record: audit.Record) -> None:
        if record.decision != "approve":
            record = self._let_pass.get(record.id, record)
        record = as_unanswered(record) if record.id in self._given_up else record
        self._backlog.put(record, self._append)

    async def _passed(self, record: CallRecord) -> None:
        """Nobody answers before the daemon, so there is nothing to correct."""

    def watched(self) -> Iterable[str]:
        spool = format.spool(self._paths).folder
        return [str(spool)] if spool.exists() else []

    async def refresh(self) -> None:
        await asyncio.to_thread(reserve.take, self._paths)
        self._backlog.drain(self._append)
        reserve.spend_on(self._paths, self._log.check)
        await self._take_in()
        if self._pruning.is_due():
            days = self._settings.audit_retention
            self._log.prune(await asyncio.to_thread(kept_since, days, self._paths))
        if self._unsynced and (segment := self._log.current_segment()):
            self._unsynced = False
            await asyncio.to_thread(files.sync, segment)

    async def close(self) -> None:
        await self.refresh()
        self._move_head()

    async def _take_in(self) -> None:
        self._given_up = await asyncio.to_thread(self._unanswered.ids)
        news = self._given_up - self._corrected
        while (spooled := await asyncio.to_thread(intake.spooled, self._paths)) or news:
            links = list(spooled.values())
            for passed in (link.record for link in links if link.only_corrects):
                _remember(self._let_pass, passed.id, passed)
            for record in await asyncio.to_thread(intake.to_append, self._paths, links, news):
                reserve.spend_on(self._paths, partial(self._append, record))
                await asyncio.sleep(0)
            for path in spooled:
                path.unlink(missing_ok=True)
            if not spooled:  # A record in the spool may be one that went unheard.
                news, self._corrected = frozenset(), self._given_up

    def _append(self, record: audit.Record) -> None:
        self._log.append(record, move_head=False)
        self._unsynced = True
        if not self._head_is_due:  # it can wait until the agent has its answer
            self._head_is_due = True
            asyncio.get_running_loop().call_later(_HEAD_SECONDS, self._move_head)

    def _move_head(self) -> None:
        self._head_is_due = False
        with contextlib.suppress(OSError):  # the next record moves it, or reports the disk
            self._log.move_head()


def _remember(latest: dict[str, audit.Record], key: str, record: audit.Record) -> None:
    latest[key] = record
    if len(latest) > _REMEMBERED:
        del latest[next(iter(latest))]


def _ruled(record: CallRecord, ruling: Ruling) -> audit.Record:
    """With what only the guard's ruling tells."""
    if ruling.paused and record.decision is Decision.ALLOW and not record.approved:
        return replace(_audited(record), tier=str(Tier.CONFIRM), paused=True)
    if ruling.remedies and record.tier is Tier.CONFIRM:
        return replace(_audited(record), remedies=ruling.remedies)
    return _audited(record)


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
        rewritten_from=record.rewritten_from,
        tier=str(record.tier),
        decision=record.decision,
        rule=record.rule,
        approved=record.approved,
        not_inspected=record.uninspected,
        no_rule_applies=record.no_rule_applies,
        answer=record.answer,
    )
