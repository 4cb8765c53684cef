"""The journal, read from its end and no further than the screen needs."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from pathlib import Path

from hookd.store.journal import entries
from hookd.store.journal.entries import Turn, mentions
from hookd.store.journal.reader import JournalFiles, line_may_mention, unwritten
from hookd.support import files, linefile


class Turns:
    def __init__(self, journal: JournalFiles) -> None:
        self._journal = journal
        self._search = lru_cache(64)(_Search)
        self._unwritten = lru_cache(1)(lambda _: unwritten(journal))

    def version(self) -> Hashable:
        """It changes whenever the turns may have."""
        journal = self._journal
        watched = journal.pending, journal.spool.folder, journal.current, journal.current.parent
        return tuple(map(files.stamp, watched))

    def by_file(self, text: str = "") -> Iterator[list[Turn]]:
        """Those that mention `text`: the open ones, then each file's. Always the latest first."""
        due = reversed(self._unwritten(self.version()))
        yield [entry for entry in due if isinstance(entry, Turn) and mentions(entry, text)]
        for path in reversed(self._journal.oldest_first()):
            yield self._search(path, text).turns()


class _Search:
    """Of one file, which is read again only when it has changed."""

    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._stamp: files.Stamp | None = None
        self._found: list[Turn] = []

    def turns(self) -> list[Turn]:
        if (stamp := files.stamp(self._path)) != self._stamp:
            self._stamp, lines = stamp, linefile.lines_backwards(self._path)
            if text := self._text:
                lines = filter(line_may_mention(text), lines)
            self._found = [
                entry
                for entry in linefile.records(lines, entries.decoder)
                if isinstance(entry, Turn) and (not text or mentions(entry, text))
            ]
        return self._found
