"""Failures that the user must hear of: in `hookctl status`, and at the start of the next chat."""

import contextlib
import os

from hookd.paths import Paths
from hookd.store import backlog, reserve, unguarded
from hookd.store.history import kept_since
from hookd.support import files, redact, timestamps
from hookd.support.text import counted

_UNGUARDED_SHOWN_DAYS = 7


_OVER = "over-"
_UNTOLD = ".untold-"
"""Before the name of a problem that has ended, and of which no chat has heard."""


class Problems:
    """One current problem per topic.

    Each is also a file, so that it outlives the process that met it. That is done on a best-effort
    basis, since the problem may be that the disk is full.
    """

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._told_of_unguarded = paths.problems / ".unguarded-told"
        self._current: dict[str, str] = {}
        self._untold: dict[str, str] = {}
        self._read_files()

    def report(self, topic: str, message: str) -> None:
        message = redact.head(" ".join(message.split()), 600)
        if self._current.get(topic) != message:
            self._current[topic] = self._untold[topic] = message
            path = self._paths.problems / topic
            with contextlib.suppress(OSError):
                try:
                    files.write_atomic(path, message.encode(errors="replace"), durable=False)
                except OSError:  # a full disk still takes an empty file
                    os.close(files.open_private(path, os.O_WRONLY))

    def resolve(self, topic: str, *, still_tell: bool = False) -> None:
        """End a problem. `still_tell` is for one that may have cost something while it lasted."""
        if self._current.pop(topic, None):
            if not still_tell:
                self._untold.pop(topic, None)
            path = self._paths.problems / topic
            if topic in self._untold:
                with contextlib.suppress(OSError):
                    path.rename(path.with_name(_UNTOLD + topic))
            with contextlib.suppress(OSError):
                path.unlink()

    def mention(self, topic: str, message: str) -> None:
        """Report what is over already. It is shown until a chat has been told."""
        self.report(_OVER + topic, message)

    def note_unguarded(self, why: str) -> None:
        """Add to the file in which the shim notes the calls that nothing checked."""
        unguarded.add(self._paths, why)

    def exist(self) -> bool:
        """As far as this process knows, without looking at the disk."""
        return bool(self._current)

    def current(self) -> list[str]:
        self._read_files()
        return [*filter(None, [self._unguarded()]), *self._current.values(), *self.of_the_disk()]

    def tell(self) -> list[str]:
        """What is wrong now, and what went wrong since the last time of telling."""
        self._read_files()
        past = [
            f"{text} (since recovered)"
            for t, text in self._untold.items()
            if t not in self._current
        ]
        for topic in [topic for topic in self._current if topic.startswith(_OVER)]:
            past.append(self._current[topic])
            self.resolve(topic)
        for topic in self._untold:
            with contextlib.suppress(OSError):
                (self._paths.problems / (_UNTOLD + topic)).unlink()
        self._untold.clear()
        present = *self.of_the_disk(), self._newly_unguarded(), *self._current.values()
        return [*filter(None, present), *past]

    def of_the_disk(self) -> list[str]:
        """Why records cannot be written, and how many were not."""
        return [*filter(None, [reserve.trouble(self._paths)]), *backlog.losses(self._paths)]

    def _read_files(self) -> None:
        with contextlib.suppress(OSError):
            for name in os.listdir(self._paths.problems):
                topic = name.removeprefix(_UNTOLD)
                if not topic.startswith(".") and topic not in self._current:
                    text = (self._paths.problems / name).read_text(errors="replace")
                    self._untold[topic] = text or f"{topic} failed while the disk was full"
                    if name == topic:
                        self._current[topic] = self._untold[topic]

    def _newly_unguarded(self) -> str:
        found = files.stamp(self._paths.unguarded)
        if found is None:
            return ""
        with contextlib.suppress(OSError):
            if self._told_of_unguarded.read_text() == str(found):
                return ""
        with contextlib.suppress(OSError):
            files.write_atomic(self._told_of_unguarded, str(found).encode(), durable=False)
        return self._unguarded()

    def _unguarded(self) -> str:
        notes = [note.text for note in unguarded.latest_first(self._paths)]
        since = timestamps.iso(kept_since(_UNGUARDED_SHOWN_DAYS, self._paths)) if notes else ""
        if not (recent := [note for note in notes if note >= since]):
            return ""
        calls, last = counted(len(recent), "call"), recent[0]
        return f"{calls} went unguarded (last: {last}); delete {self._paths.unguarded} to dismiss"
