"""Notices that the code on the disk is no longer the code that is running."""

import os
import subprocess
import sys
import time
from pathlib import Path

from hookd import relay
from hookd.support import files

_LONGEST_INSTALL_SECONDS = 300


class Installation:
    """An installer replaces every file, so three tell of that. `git pull` may not."""

    def __init__(self, package: Path) -> None:
        self._signs = [sys.executable, str(package / "version.py"), str(relay.program("hookd"))]
        self._signs_at_start = _fingerprint(self._signs)

    def is_changing(self) -> bool:
        """An installer has been at work since this process started."""
        return _fingerprint(self._signs) != self._signs_at_start


class InstalledCode(Installation):
    def __init__(self, package: Path) -> None:
        super().__init__(package)
        found = (f"{folder}/{name}" for folder, _, names in os.walk(package) for name in names)
        self._files = [*self._signs, *(name for name in found if name.endswith((".py", ".yaml")))]
        self._running = self._last = _fingerprint(self._files)
        self._changed_at = time.monotonic()

    def was_replaced(self, *, thorough: bool) -> bool:
        """True once the files differ and have held still between two calls."""
        if not self.is_changing() and self._last == self._running and not thorough:
            return False
        previous, self._last = self._last, _fingerprint(self._files)
        if self._last != previous:
            self._changed_at = time.monotonic()
        return self._last != self._running and self._last == previous

    def is_settled(self) -> bool:
        """No installer has touched the files for so long that none can be at work."""
        return time.monotonic() - self._changed_at > _LONGEST_INSTALL_SECONDS


def successor_can_start() -> bool:
    """It blocks, so call it in a thread."""
    try:
        tried = subprocess.run([relay.program("hookd"), "--check"], capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return not tried.returncode or tried.stderr.startswith(b"usage")  # too old for the flag


def _fingerprint(names: list[str]) -> list[tuple[int, ...] | None]:
    # Without ctime, which changes when an installer merely links the file from elsewhere.
    return [(found := files.stamp(name)) and found[:3] for name in names]
