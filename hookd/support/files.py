"""Reading what users wrote and writing what hookd keeps, without losing or exposing either."""

import contextlib
import errno
import os
import stat
import time
from pathlib import Path

Stamp = tuple[int, int, int, int]
MISSING = FileNotFoundError, NotADirectoryError

_CLOCK_STEP_NS = 20_000_000


def stamp(path: str | bytes | Path) -> Stamp | None:
    """A value that changes whenever the file does, or None if there is no such file."""
    try:
        return stamp_of(os.stat(path))
    except (OSError, ValueError):
        return None


def size(path: str | Path) -> int:
    """0 if there is no such file."""
    return found[1] if (found := stamp(path)) else 0


def inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except (OSError, ValueError):
        return None


def has_changed(path: str | Path, known: Stamp | None) -> bool:
    # Failing to `stat` costs twice what `access` does, and every event asks about missing files.
    return stamp(path) != known if known else os.access(path, os.F_OK)


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def trusted(found: Stamp | None) -> Stamp | None:
    """The stamp to remember for a file about to be read.

    File times advance in steps of some milliseconds, so a file that has only just changed can
    change again unnoticed. It gets a stamp that matches nothing, and is read again next time.
    """
    just_changed = found and abs(time.time_ns() - found[3]) < _CLOCK_STEP_NS
    return (0, 0, 0, 0) if just_changed else found


def read_regular(path: str | Path, limit: int) -> bytes:
    """A file's bytes. Raises OSError, and never blocks, on a FIFO, a device or an oversize file."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", str(path))
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"Larger than {limit:,} bytes", str(path))
        with open(descriptor, "rb", closefd=False) as file:
            return file.read()
    finally:
        os.close(descriptor)


def make_private_folder(folder: Path) -> None:
    """Create `folder`, and each missing parent, with mode 0700."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def open_private(path: Path, flags: int) -> int:
    """Open a file, creating it with mode 0600 and its folder with 0700 when they are missing."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        make_private_folder(path.parent)
        return os.open(path, flags | os.O_CREAT, 0o600)


def write_all(descriptor: int, data: bytes) -> None:
    written = os.write(descriptor, data)
    while written < len(data):
        written += os.write(descriptor, data[written:])


def write_atomic(
    path: Path, data: bytes, *, mode: int = 0o600, durable: bool = True, exclusive: bool = False
) -> None:
    """Put `data` at `path` whole or not at all.

    `durable` waits for the disk. `exclusive` raises FileExistsError rather than replace a file.
    """
    temporary = path.with_name(f".hookd-{os.urandom(6).hex()}.tmp")
    descriptor = open_private(temporary, os.O_WRONLY | os.O_EXCL)
    try:
        os.fchmod(descriptor, mode)
        write_all(descriptor, data)
        if durable:
            os.fsync(descriptor)
        (_publish_new if exclusive else os.replace)(temporary, path)
    finally:
        os.close(descriptor)
        temporary.unlink(missing_ok=True)
    if durable:
        with contextlib.suppress(OSError):  # some network file systems refuse
            sync(path.parent)


def replace_users_file(path: Path, data: bytes, *, mode: int = 0o600) -> None:
    """Rewrite a file that the user owns, keeping its mode and any symlink that leads to it."""
    target = Path(os.path.realpath(path))
    with contextlib.suppress(FileNotFoundError):
        mode = stat.S_IMODE(target.stat().st_mode)
    write_atomic(target, data, mode=mode)


def _publish_new(temporary: Path, path: Path) -> None:
    try:
        os.link(temporary, path)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP):
            raise
        # This file system has no hard links.
        if path.exists():
            raise FileExistsError(errno.EEXIST, "File exists", str(path)) from None
        os.rename(temporary, path)


def sync(path: Path) -> None:
    """Wait until a file or a folder is on the disk. Safe in a thread, beside one that appends."""
    with contextlib.suppress(FileNotFoundError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
