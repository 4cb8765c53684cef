"""The lock that makes one process the only writer of the journal and the audit log."""

import contextlib
import os

from hookd.paths import Paths
from hookd.support import files
from hookd.support.locks import try_lock


class DaemonLock:
    """Held for a daemon's life. The file is never deleted, and the kernel frees it on any death."""

    def __init__(self, paths: Paths) -> None:
        self._path = paths.lock
        self._descriptor: int | None = None

    def try_to_take(self) -> bool:
        descriptor = files.open_private(self._path, os.O_RDWR)
        if not try_lock(descriptor):
            os.close(descriptor)
            return False
        self.release()
        self._descriptor = descriptor
        with contextlib.suppress(OSError):  # a full disk must not keep the guard from starting
            os.pwrite(descriptor, f"{os.getpid():<10}\n".encode(), 0)
        return True

    def is_intact(self) -> bool:
        """Whether the file that is locked is still the one that others would lock."""
        found = files.stamp(self._path)
        return bool(found and self._descriptor and found[0] == os.fstat(self._descriptor).st_ino)

    def holder(self) -> int | None:
        """The pid of another process that holds the lock."""
        with contextlib.suppress(OSError, ValueError), open(self._path, "rb") as file:
            if not try_lock(file, shared=True):
                return int(file.read())
        return None

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
