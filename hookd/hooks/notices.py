"""Tells the user, through a chat's context, what hookd failed to do."""

from functools import partial

from hookd.dispatch.call import Call
from hookd.dispatch.hook import Hook, Severity
from hookd.events import EventKind, paragraphs
from hookd.guard.effort import OverQuotaError
from hookd.store.chats import MAX_OPEN_CHATS
from hookd.store.problems import Problems
from hookd.support.text import shortened
from hookd.support.threads import ThreadPool

_MAX_LINE = 400


class Notices(Hook):
    name = "notices"
    severity = Severity.INFO
    events = frozenset({EventKind.SESSION_START, EventKind.USER_PROMPT_SUBMIT})

    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._pool = ThreadPool("reading a project's settings", timeout=3)
        self._told_of_the_disk: set[str] = set()

    async def prepare(self, call: Call, context: str) -> str:
        problems, where_to_look = self._news_of_the_disk(call.chat.id), "hookctl status"
        if call.event.kind is EventKind.SESSION_START:
            rules_at = partial(call.configuration.guard.rules_at, call.event.cwd)
            try:
                rules = rules_at(quota=1)
            except OverQuotaError:
                rules = await self._pool.run(rules_at)
            problems = self._problems.tell()
            if in_project := rules.problem:
                problems.append(" ".join(in_project.split()))
                where_to_look = "hookctl doctor"
        if not problems:
            return context
        said = "; ".join(shortened(each, _MAX_LINE // len(problems)) for each in problems)
        line = f"hookd has a problem that the user may not know of: {said} (see `{where_to_look}`)"
        return paragraphs(line, context)

    def _news_of_the_disk(self, chat: str) -> list[str]:
        """That records are being lost cannot wait for the next chat. Each hears of it once."""
        problems = self._problems.of_the_disk()
        if not problems or len(self._told_of_the_disk) > MAX_OPEN_CHATS:
            self._told_of_the_disk.clear()
        if not problems or chat in self._told_of_the_disk:
            return []
        self._told_of_the_disk.add(chat)
        return problems
