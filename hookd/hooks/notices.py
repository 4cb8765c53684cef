"""Tells the user, through the next chat's context, what hookd failed to do."""

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Hook, Severity
from hookd.events import EventKind, Outcome
from hookd.store.problems import Problems

_MAX_LINE = 400


class Notices(Hook):
    name = "notices"
    severity = Severity.INFO
    events = frozenset({EventKind.SESSION_START})

    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    def configure(self, configuration: Configuration) -> None:
        self._guard = configuration.guard

    async def handle(self, call: Call) -> None:
        problems = self._problems.tell()
        where_to_look = "hookctl status"
        if in_project := self._guard.rules_at(call.event.cwd).problem:
            problems.append(" ".join(in_project.split()))
            where_to_look = "hookctl doctor"
        if problems:
            each = _MAX_LINE // len(problems)
            said = "; ".join(p if len(p) <= each else p[: each - 1] + "…" for p in problems)
            line = (
                f"hookd has a problem that the user may not know of: {said} (see `{where_to_look}`)"
            )
            call.add(Outcome(context=line))
