"""Users' patterns: RE2, which cannot be slow, within one budget of memory for the whole process.

A compiled pattern grows as it searches, up to the room that it was given. So those that are kept
get little room, which does for a short text, and a long text gets a roomy one that is not kept.
"""

import contextlib
import random
import threading
from collections.abc import Callable

BUDGET = 8 << 20
_ROOMS = tuple(1 << power for power in range(12, 20))

_Compiled = Callable[[bytes], object]


class Pattern:
    """Calling it searches a text. Raises ValueError if `source` is no pattern."""

    __slots__ = ("_source", "room")

    def __init__(self, source: str) -> None:
        self._source = source.encode(errors="replace")
        self.room = _least_room(self._source)

    def __call__(self, text: str) -> object:
        data = text.encode(errors="replace")
        if len(data) > self.room // 2:  # Compiling anew then costs less than a cramped search.
            return _compile(self._source, _ROOMS[-1])(data)
        return _kept.get(self._source, self.room)(data)


class _Kept:
    def __init__(self) -> None:
        self._compiled: dict[bytes, tuple[_Compiled, int]] = {}
        self._free = BUDGET
        self._lock = threading.Lock()

    def get(self, source: bytes, room: int) -> _Compiled:
        return (self._compiled.get(source) or self._add(source, room))[0]

    def _add(self, source: bytes, room: int) -> tuple[_Compiled, int]:
        entry = _compile(source, room), room
        with self._lock:
            if source not in self._compiled:
                # Patterns are tried in turn, so the oldest is the very one that is needed next.
                while self._free < room:
                    self._free += self._compiled.pop(random.choice([*self._compiled]))[1]
                self._compiled[source] = entry
                self._free -= room
        return entry


_kept = _Kept()


def _least_room(source: bytes) -> int:
    for room in _ROOMS[:-1]:
        with contextlib.suppress(ValueError):
            _compile(source, room)
            return room
    _compile(source, _ROOMS[-1])
    return _ROOMS[-1]


def _compile(source: bytes, room: int) -> _Compiled:
    try:
        import re2  # Several megabytes, so only those who write patterns pay for it.
    except ImportError:
        raise ValueError(
            "not usable without RE2; add the package google-re2 to hookd's environment"
        ) from None

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, room
    try:
        search: _Compiled = re2.compile(source, options).search
    except re2.error as error:
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        raise ValueError(
            f"not a valid regular expression ({cause}); put a backslash before a literal bracket,"
            " and note that RE2 has no look-around or back-references"
        ) from None
    re2.purge()  # Its own cache would keep the last 128 alive.
    return search
