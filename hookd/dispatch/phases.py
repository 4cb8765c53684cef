"""Decide, prepare, record: what happens to every event, in that order."""

import time
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hookd.dispatch.activity import Activity
from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Boundary, Hook, Severity
from hookd.dispatch.record import record_of
from hookd.dispatch.tool_calls import ToolCalls
from hookd.events import AFTER_TOOL, EventKind, Outcome
from hookd.paths import Paths
from hookd.store.problems import Problems

_SHIM_TIMEOUT_SECONDS = 1


class Phases(Struct, frozen=True):
    paths: Paths
    problems: Problems
    activity: Activity
    tool_calls: ToolCalls
    decide: Sequence[Hook]
    prepare: Sequence[Hook]
    record: Sequence[Hook]

    async def run(self, call: Call, ruling: Ruling, arrived: float | None) -> Outcome:
        """Only an event that `arrived` counts as traffic: the daemon makes up some itself."""
        kind = call.event.kind
        ruling = await self._decide(call, ruling)
        outcome = ruling.outcome

        if not ruling.blocked or kind in AFTER_TOOL:  # after a tool, a block is only feedback
            context = outcome.context
            for boundary in self._due(self.prepare, call):
                with boundary as hook:
                    context = await hook.prepare(call, context)
            if context != outcome.context:
                outcome = call.dialect.honoured(kind, replace(outcome, context=context))
        if call.is_probe:
            return outcome
        if call.tool_call and kind is EventKind.PRE_TOOL_USE and not ruling.blocked:
            self.tool_calls.start(call.tool_call, was_asked=not outcome.allowed)

        record = record_of(call, ruling, self.paths)
        for boundary in self._due(self.record, call):
            with boundary as hook:
                await hook.record(call, ruling, record)
        self.activity.add(record, None if arrived is None else time.monotonic() - arrived)
        return outcome

    async def _decide(self, call: Call, ruling: Ruling) -> Ruling:
        """The final ruling, as the host will hear it."""
        unchecked = ""
        for boundary in self._due(self.decide, call):
            with boundary as hook:
                ruling = await hook.decide(call, ruling)
            is_fatal = boundary.failure and hook.severity is Severity.FATAL
            if is_fatal and call.event.kind is EventKind.PRE_TOOL_USE:
                unchecked = f"the guard failed: {boundary.failure}"
                ruling = replace(ruling, uninspected=unchecked)
        if unchecked and ruling.outcome.allowed:
            self.problems.note_unguarded(unchecked)
        return replace(ruling, outcome=call.dialect.honoured(call.event.kind, ruling.outcome))

    def _due(self, hooks: Sequence[Hook], call: Call) -> Iterator[Boundary]:
        for hook in hooks:
            wanted = call.event.kind in hook.events and (hook.sees_probes or not call.is_probe)
            if wanted and not _is_abandoned(call):
                yield (boundary := Boundary(hook, self.problems))
                if not (boundary.failure or call.is_probe):
                    self.activity.hook_ran(hook.name)


def _is_abandoned(call: Call) -> bool:
    """After a stall the fallback may have answered, and then its verdict is the one to record."""
    is_late = time.monotonic() - call.received > _SHIM_TIMEOUT_SECONDS
    return is_late and call.event.kind is EventKind.PRE_TOOL_USE and call.caller.has_left()
