"""A few lines on where the user left off in a project."""

from itertools import islice

from hookd.store.journal.entries import Turn
from hookd.store.journal.reader import JournalFiles
from hookd.support import timestamps

_TURNS = 3
_SEARCHED_ENTRIES = 2000


def recap(journal: JournalFiles, project: str) -> str:
    recent = islice(journal.newest_entries(), _SEARCHED_ENTRIES)
    turns = (e for e in recent if isinstance(e, Turn) and e.project == project and e.prompt)
    lines = [
        f"- {timestamps.local(turn.started):%Y-%m-%d %H:%M}"
        f' asked "{" ".join(turn.prompt.split())[:100]}": {turn.summary[:80]}'
        for turn in islice(turns, _TURNS)
    ]
    return (
        "\n".join(["Where the user left off in this project:", *reversed(lines)]) if lines else ""
    )
