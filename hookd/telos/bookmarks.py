"""How far each chat has got in the parts of TELOS: a small file for each, with none of the text.

They are files so that a restart or the fallback carries on, and so that chats cost no memory.
A chat that got TELOS at once has none, and one that has had every part has an empty one.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.store.approvals import fingerprint
from hookd.store.history import kept_since
from hookd.support import files, locks
from hookd.telos.series import Marks

Sent = dict[str, Marks]
"""The parts in their order, each by the id of the request that it answered."""

_KEPT_DAYS = 30  # a chat may be resumed long after its end
_LOCK_SECONDS = 1


class Bookmarks:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self.folder = paths.state / "telos-parts"

    def has(self, chat: str) -> bool:
        return os.access(self._path(chat), os.F_OK)

    def is_midway(self, chat: str) -> bool:
        return files.size(self._path(chat)) > 0

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """With no daemon, events that come together are answered by several processes."""
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            with contextlib.suppress(OSError):  # NFS locks no folder
                if not locks.wait_for(lambda: locks.try_lock(descriptor), _LOCK_SECONDS):
                    raise HookdError(f"another process holds {self.folder}")
            yield
        finally:
            os.close(descriptor)

    def read(self, chat: str) -> Sent | None:
        """None if the chat is owed nothing."""
        try:
            data = self._path(chat).read_bytes()
            return msgspec.json.decode(data, type=Sent) if data else None
        except files.MISSING:
            return None
        except (msgspec.DecodeError, UnicodeError):  # a crash has torn it
            return {}

    def write(self, chat: str, sent: Sent | None) -> None:
        data = b"" if sent is None else msgspec.json.encode(sent)
        files.write_atomic(self._path(chat), data, durable=False)

    def remove(self, chat: str) -> None:
        with contextlib.suppress(OSError):
            self._path(chat).unlink()

    def expire(self) -> None:
        since = kept_since(_KEPT_DAYS, self._paths)
        for path in self.folder.glob("*"):
            with contextlib.suppress(OSError):
                if path.stat().st_mtime < since:
                    path.unlink()

    def _path(self, chat: str) -> Path:
        return self.folder / fingerprint(ascii(chat))
