"""Notices that the code on the disk is no longer the code that is running."""

import os
import sys
from pathlib import Path

from hookd.support import files


class InstalledCode:
    def __init__(self, package: Path) -> None:
        found = (f"{folder}/{name}" for folder, _, names in os.walk(package) for name in names)
        sources = [name for name in found if name.endswith((".py", ".yaml"))]
        # An installer replaces every file, so the first two tell of that; `git pull` may not.
        self._files = [sys.executable, str(package / "version.py"), *sources]
        self._running = self._last = _fingerprint(self._files)

    def was_replaced(self, *, thorough: bool) -> bool:
        """True once the files differ and have held still between two calls: the install is over."""
        seems_same = _fingerprint(self._files[:2]) == self._running[:2]
        if seems_same and self._last == self._running and not thorough:
            return False
        previous, self._last = self._last, _fingerprint(self._files)
        return self._last != self._running and self._last == previous


def _fingerprint(names: list[str]) -> list[tuple[int, ...] | None]:
    # Without ctime, which changes when an installer merely links the file from elsewhere.
    return [(found := files.stamp(name)) and found[:3] for name in names]
