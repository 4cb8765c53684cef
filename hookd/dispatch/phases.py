"""Decide, prepare, record: what happens to every event, in that order."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hookd.dispatch.activity import Activity
from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook, Severity
from hookd.dispatch.record import record_of
from hookd.dispatch.tool_calls import ToolCalls
from hookd.errors import explain
from hookd.events import AFTER_TOOL, EventKind, Outcome, paragraphs
from hookd.hosts import tools
from hookd.paths import Paths
from hookd.store.chats import PROBE_CHAT
from hookd.store.problems import Problems

_STALL_SECONDS = 0.01  # within this, asking whether the shim has left is not worth a system call


class HandedOver(ConnectionAbortedError):
    """The shim gets its answer from a fresh process, whose verdict is then the one to record."""


class Phases(Struct, frozen=True):
    paths: Paths
    problems: Problems
    activity: Activity
    tool_calls: ToolCalls
    decide: Sequence[Hook]
    prepare: Sequence[Hook]
    record: Sequence[Hook]
    is_upgrading: Callable[[], bool] = lambda: False

    async def run(self, call: Call, arrived: float | None = None, unreadable: str = "") -> Outcome:
        """Only an event that `arrived` counts as traffic: the daemon makes up some itself."""
        kind, ran = call.event.kind, list[str]()
        call, ruling = await self._decide(call, Ruling(uninspected=unreadable), ran)
        outcome = ruling.outcome

        if not ruling.blocked or kind in AFTER_TOOL:  # a tool has run, even if the turn now ends
            if ruling.blocked:  # nobody would read a part of TELOS
                call = replace(call, dialect=replace(call.dialect, context_events=frozenset()))
            context = outcome.context
            for hook in _due(self.prepare, call):
                _check_for_shim(call)
                try:
                    context = await hook.prepare(call, context)
                    ran.append(hook.name)
                except Exception as error:
                    hook.failed(error, self.problems)
            if context != outcome.context:
                outcome = call.dialect.honoured(kind, replace(outcome, context=context))
        if ruling.notice and outcome.allowed and call.tool_call:
            way_back = call.tool_call.way_back or "`hookctl changes` shows how to undo it."
            notice = paragraphs(f"{ruling.notice} {way_back}", outcome.notice)
            outcome = replace(outcome, notice=notice)
        if call.event.session_id == PROBE_CHAT:
            return outcome
        _check_for_shim(call)
        if call.tool_call and kind is EventKind.PRE_TOOL_USE and not ruling.blocked:
            self.tool_calls.start(call.tool_call, call.dialect, was_asked=not outcome.allowed)

        record = record_of(call, ruling, self.paths)
        for hook in _due(self.record, call):
            try:
                await hook.record(call, ruling, record)
                ran.append(hook.name)
            except Exception as error:
                hook.failed(error, self.problems)
        seconds = None if arrived is None else time.monotonic() - arrived
        # Counting it and telling subscribers can wait until the answer has gone out.
        asyncio.get_running_loop().call_soon(self.activity.add, record, ran, seconds)
        return outcome

    async def _decide(self, call: Call, ruling: Ruling, ran: list[str]) -> tuple[Call, Ruling]:
        """The call as plugins have left it, and the final ruling as the host will hear it."""
        tool, is_before = call.event.tool, call.event.kind is EventKind.PRE_TOOL_USE
        unchecked = ""
        if tool and is_before and (missing := tools.what_is_missing(tool)):
            unchecked = f"{call.event.host} sent a call that is not understood: {missing}"
        for hook in _due(self.decide, call):
            _check_for_shim(call)
            try:
                ruling = await hook.decide(call, ruling)
                ran.append(hook.name)
            except Exception as error:
                hook.failed(error, self.problems)
                if hook.severity is Severity.FATAL and is_before:
                    unchecked = f"the guard failed: {explain(error)}"
                    ruling = replace(ruling, uninspected=unchecked)
            if ruling.rewritten and not call.original:
                call = call.rewritten(ruling.rewritten)
        # In an upgrade, what was missing may be back in a moment. A refusal is never handed over,
        # as it would be lost if no fresh process could start.
        is_in_doubt = ruling.hand_over or (ruling.uninspected and self.is_upgrading())
        if is_in_doubt and ruling.outcome.allowed and not ruling.approved and call.caller.pid:
            raise HandedOver
        if unchecked and ruling.uninspected and ruling.outcome.allowed:
            self.problems.note_unguarded(unchecked)
        return call, replace(ruling, outcome=call.dialect.honoured(call.event.kind, ruling.outcome))


def _due(hooks: Sequence[Hook], call: Call) -> Iterator[Hook]:
    kind, is_real = call.event.kind, call.event.session_id != PROBE_CHAT
    return (hook for hook in hooks if kind in hook.events and (is_real or hook.sees_probes))


def _check_for_shim(call: Call) -> None:
    is_late = time.monotonic() - call.received > _STALL_SECONDS
    if is_late and call.event.kind is EventKind.PRE_TOOL_USE and call.caller.has_left():
        raise HandedOver
