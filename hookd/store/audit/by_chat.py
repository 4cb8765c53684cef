"""One chat's records, for a reader that asks again and again while the log grows."""

import contextlib
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from hookd.paths import Paths
from hookd.store.audit import format
from hookd.store.audit.corrections import Requests
from hookd.store.audit.format import Key, Link, Record
from hookd.store.unguarded import Unanswered
from hookd.support import files, linefile

_MAX_SEGMENTS = 12
"""About 80,000 records. Of a chat that spans more, only the end is read."""


class _Segment:
    """Each line is decrypted once."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0
        self._by_chat: defaultdict[str, list[Link]] = defaultdict(list)

    def links(self, chat: str, keys: dict[str, Key]) -> list[Link]:
        with contextlib.suppress(*files.MISSING), open(self._path, "rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break  # the daemon is still writing it
                self._offset += len(line)
                if link := format.open_line(line, keys):
                    self._by_chat[link.record.session_id].append(link)
        return self._by_chat.get(chat, [])


class RecordsByChat:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._segment = lru_cache(_MAX_SEGMENTS)(_Segment)
        self._starts: dict[Path, str] = {}

    def read(self, chat: str, since: str, until: str) -> list[Record]:
        """From the part of the log that was written between these times."""
        keys = format.keyring(self._paths)
        # As in `reader.read`, the spool comes first, so that nothing slips between the two.
        spooled = [format.open_line(line, keys) for _, line in format.spool(self._paths)]
        requests = Requests(Unanswered(self._paths).ids())
        for path in self._segments(since, until, keys):
            for link in self._segment(path).links(chat, keys):
                requests.add(link)
        for each in spooled:
            if each and each.record.session_id == chat:
                requests.add(each)
        return list(requests.records.values())

    def _segments(self, since: str, until: str, keys: dict[str, Key]) -> list[Path]:
        found = []
        for path in reversed(format.segments(self._paths)):
            if (start := self._start(path, keys)) <= until:
                found.append(path)
            if "" < start <= since or len(found) == _MAX_SEGMENTS:
                break
        return found[::-1]

    def _start(self, path: Path, keys: dict[str, Key]) -> str:
        if path not in self._starts:
            if not (first := format.open_line(next(linefile.lines(path), b""), keys)):
                return ""
            self._starts[path] = first.record.timestamp
        return self._starts[path]
