"""Hearing of changes, so that a step need not scan the project."""

import contextlib
import errno
import os
import socket
import threading
from collections import deque
from collections.abc import Iterator

from hookd.undo.state import is_at_or_below

Event = tuple[str, bool]
"""A path, and whether to scan below it."""
_MAX_HINTS = 20_000
_READ_BYTES = 32 << 10  # about a thousand events
_LONGEST_EVENT = 16 + 256


class Watcher:
    """This one hears nothing: every change is found by a scan."""

    is_exact = False
    """Whatever has happened to a watched folder can be drained at once."""
    has_more = False
    """The last `drain` left some events, so as not to take long."""
    gap = ""

    def descriptor(self) -> int | None:
        """Readable when there is something to drain."""
        return None

    def add(self, folder: str, real: str) -> None:
        """Called before each listing of a folder."""

    def drain(self) -> Iterator[Event]:
        return iter(())

    def close(self) -> None:
        pass


def best_watcher(root: str) -> Watcher:
    try:
        return Inotify()
    except ImportError:
        return Hints(root)
    except OSError:
        deaf = Watcher()
        deaf.gap = _limit_gap("max_user_instances")
        return deaf


class Inotify(Watcher):
    """Raw, because a library that reads it in a thread cannot say that it has read everything."""

    def __init__(self) -> None:
        from inotify_simple import INotify, flags, parse_events

        self._inotify = INotify(nonblocking=True)
        self._flags, self._parse = flags, parse_events
        to_names = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        to_files = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE
        self._mask = int(
            to_names | to_files | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
        )
        self._folders: dict[int, str] = {}
        self.is_exact = True

    def descriptor(self) -> int | None:
        return None if self._inotify.closed else int(self._inotify.fileno())

    def add(self, folder: str, real: str) -> None:
        try:
            if self.is_exact:  # a folder that has moved keeps its number, and gets its new name
                self._folders[self._inotify.add_watch(real, self._mask)] = folder
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                self.close()  # the user's other programs need the watches more
                self.gap = _limit_gap("max_user_watches")

    def drain(self) -> Iterator[Event]:
        overflow, ignored, is_folder = map(
            int, (self._flags.Q_OVERFLOW, self._flags.IGNORED, self._flags.ISDIR)
        )
        data = self._read() if self.is_exact else b""
        self.has_more = len(data) > _READ_BYTES - _LONGEST_EVENT
        for watch, mask, _, name in self._parse(data):
            if mask & overflow:
                yield "", True
            elif mask & ignored:
                if self._folders.pop(watch, None) == "":
                    yield "", True
            elif (folder := self._folders.get(watch)) is not None:
                yield (
                    f"{folder}/{name}" if folder and name else folder or name,
                    mask & is_folder > 0,
                )

    def close(self) -> None:
        self.is_exact = self.has_more = False
        self._inotify.close()

    def _read(self) -> bytes:
        try:
            return os.read(self._inotify.fileno(), _READ_BYTES)
        except BlockingIOError:
            return b""


class Hints(Watcher):
    """FSEvents on macOS. They come late, so they keep the store fresh but prove nothing."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._events: deque[Event] = deque(maxlen=_MAX_HINTS)
        self._bell, self._clapper = socket.socketpair()
        self._bell.setblocking(False)
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def descriptor(self) -> int | None:
        return self._bell.fileno()

    def add(self, folder: str, real: str) -> None:
        if not folder and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._listen, name="hints", daemon=True)
            self._thread.start()

    def drain(self) -> Iterator[Event]:
        with contextlib.suppress(BlockingIOError):
            self._bell.recv(4096)
        if len(self._events) == _MAX_HINTS:
            yield "", True
        while self._events:
            yield self._events.popleft()

    def close(self) -> None:
        self._stop.set()
        self._bell.close()
        self._clapper.close()

    def _listen(self) -> None:
        import watchfiles

        batches = watchfiles.watch(
            self._root, watch_filter=None, step=100, debounce=400, stop_event=self._stop
        )
        with contextlib.suppress(Exception):  # the next scan of the root starts it again
            for batch in batches:
                for change, real in batch:
                    if real != self._root and is_at_or_below(real, self._root):
                        is_new_folder = change is watchfiles.Change.added and os.path.isdir(real)
                        self._events.append((real[len(self._root) + 1 :], is_new_folder))
                self._clapper.send(b".")


def _limit_gap(limit: str) -> str:
    return (
        "the inotify limit is reached, so an edit made just before a command may be saved too late;"
        f" raise fs.inotify.{limit}"
    )
