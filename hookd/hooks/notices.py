"""Tells the user, through the next chat's context, what hookd failed to do."""

from hookd.events import EventKind, Outcome
from hookd.hooks.base import Call, Hook, Severity
from hookd.problems import Problems

_MAX_LINE = 400


class Notices(Hook):
    name = "notices"
    severity = Severity.INFO
    events = frozenset({EventKind.SESSION_START})

    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    async def handle(self, call: Call) -> None:
        if problems := self._problems.tell():
            each = _MAX_LINE // len(problems)
            said = "; ".join(p if len(p) <= each else p[: each - 1] + "…" for p in problems)
            line = (
                f"hookd has a problem that the user may not know of: {said} (see `hookctl status`)"
            )
            call.add(Outcome(context=line))
