"""Tells the user, through the next chat's context, what hookd failed to do."""

from hookd.dispatch.call import Call
from hookd.dispatch.hook import Hook, Severity
from hookd.events import EventKind, paragraphs
from hookd.store.problems import Problems
from hookd.support.text import shortened

_MAX_LINE = 400


class Notices(Hook):
    name = "notices"
    severity = Severity.INFO
    events = frozenset({EventKind.SESSION_START})

    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    async def prepare(self, call: Call, context: str) -> str:
        problems = self._problems.tell()
        where_to_look = "hookctl status"
        if in_project := call.configuration.guard.rules_at(call.event.cwd).problem:
            problems.append(" ".join(in_project.split()))
            where_to_look = "hookctl doctor"
        if not problems:
            return context
        said = "; ".join(shortened(each, _MAX_LINE // len(problems)) for each in problems)
        line = f"hookd has a problem that the user may not know of: {said} (see `{where_to_look}`)"
        return paragraphs(line, context)
