"""The file in which the shim notes the calls that ran with nothing having checked them."""

import contextlib
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hookd.paths import Paths
from hookd.support import files, linefile, timestamps

_REQUEST = re.compile(r" \(request ([0-9a-f]{32})\)$")
_MAX_REQUESTS = 1000


class Note(NamedTuple):
    text: str
    """The time, and why."""
    request: str


def add(paths: Paths, why: str) -> None:
    file = linefile.LineFile(paths.unguarded)
    with contextlib.suppress(OSError), contextlib.closing(file):
        file.append(f"{timestamps.now()[:19]}Z {why}".encode())


def latest_first(paths: Paths) -> Iterator[Note]:
    with contextlib.suppress(OSError):
        for line in islice(linefile.lines_backwards(paths.unguarded), 100_000):
            text, request, *_ = *_REQUEST.split(line.decode(errors="replace")), ""
            yield Note(text, request)


class Unanswered:
    """The requests to which the shim got no answer, whatever was recorded about them."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._stamp: files.Stamp | None = None
        self._ids: frozenset[str] = frozenset()

    def ids(self) -> frozenset[str]:
        if files.has_changed(self._paths.unguarded, self._stamp):
            self._stamp = files.stamp(self._paths.unguarded)
            requests = filter(None, (note.request for note in latest_first(self._paths)))
            self._ids = frozenset(islice(requests, _MAX_REQUESTS))
        return self._ids
