"""Disk space that is held back, so that the audit log and the journal go on when it is full."""

import contextlib
import errno
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from hookd.paths import Paths
from hookd.support import files

BYTES = 4 << 20
_SLICE = 64 << 10
"""Given up at a time, since whatever filled the disk will take what it can."""


def take(paths: Paths) -> None:
    """Make it whole, if that leaves as much again for others."""
    with contextlib.suppress(OSError):
        if (held := _held(paths)) < BYTES and _free(paths.state) >= 2 * BYTES - held:
            descriptor = files.open_private(paths.reserve, os.O_WRONLY)
            try:
                if sys.platform == "linux":
                    os.posix_fallocate(descriptor, 0, BYTES)
                else:
                    files.write_all(descriptor, bytes(BYTES))
            finally:
                os.close(descriptor)


def spend_on(paths: Paths, write: Callable[[], object]) -> None:
    """Call `write`, and again with more room for as long as the disk is full and some is left."""
    while True:
        try:
            write()
        except OSError as error:
            if not _release(paths, error):
                raise
        else:
            return


def trouble(paths: Paths) -> str:
    """What keeps records off the disk. It is found anew, since then nothing can be noted."""
    for folder in (paths.state, paths.journal):
        while not os.path.exists(folder):
            folder = folder.parent
        if not os.access(folder, os.W_OK):
            return f"{folder} is read-only, so calls are checked but not recorded"
    with contextlib.suppress(OSError):
        if _free(paths.state) < 2 * _SLICE:
            left = "records go into a small reserve" if _held(paths) else "records are being lost"
            return f"the disk of {paths.kiro} is full, and {left}; free some space"
    return ""


def _release(paths: Paths, error: OSError) -> bool:
    with contextlib.suppress(OSError):
        # The journal may be on another disk, to which this would be no help.
        is_ours = error.errno == errno.ENOSPC and _free(paths.state) < BYTES
        if (is_ours or error.errno == errno.EDQUOT) and (held := _held(paths)):
            os.truncate(paths.reserve, max(held - _SLICE, 0))
            return True
    return False


def _held(paths: Paths) -> int:
    return files.size(paths.reserve)


def _free(folder: Path) -> int:
    usage = shutil.disk_usage(folder)
    return usage.free if usage.total else sys.maxsize  # some network file systems do not say
