"""A few lines on where the user left off in a project."""

from itertools import islice

from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.events import EventKind, paragraphs
from hookd.paths import Paths
from hookd.store.journal.entries import Turn
from hookd.store.journal.reader import JournalFiles
from hookd.support import timestamps
from hookd.support.text import shortened
from hookd.support.threads import ThreadPool

_HEADING = "Where the user left off in this project:"
_TURNS = 3
_SEARCHED_ENTRIES = 2000


class Recap(Hook):
    name = "recap"
    job = "reading the journal"

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool(self.job, timeout=5)

    def configure(self, configuration: Configuration) -> None:
        own = configuration.settings.hooks.work_capture
        self.events = frozenset({EventKind.SESSION_START} if own.enabled and own.recap else ())
        self._files = JournalFiles(self._paths, configuration.settings.journal_file(self._paths))

    async def prepare(self, call: Call, context: str) -> str:
        if call.chat.private:
            return context
        return paragraphs(context, await self._pool.run(_recap, self._files, call.chat.project))


def _recap(journal: JournalFiles, project: str) -> str:
    recent = islice(journal.newest_entries(), _SEARCHED_ENTRIES)
    turns = (e for e in recent if isinstance(e, Turn) and e.project == project and e.prompt)
    lines = [
        f"- {timestamps.local(turn.started):%Y-%m-%d %H:%M}"
        f' asked "{" ".join(turn.prompt.split())[:100]}": {shortened(turn.summary, 120)}'
        for turn in islice(turns, _TURNS)
    ]
    return "\n".join([_HEADING, *reversed(lines)]) if lines else ""
