"""Every version of every TELOS file, as plain files with a change log.

A version is copied when it is first seen, not when it is about to be replaced. That is what covers
writers who give no warning: by the time they strike, the copy exists.
"""

import contextlib
import errno
import hashlib
import os
import stat
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from hookd.errors import HookdError, describe
from hookd.paths import is_within
from hookd.store.history import Cause, kind_of
from hookd.support import files, timestamps
from hookd.support.locks import try_lock, wait_for
from hookd.support.text import encodable
from hookd.telos.changelog import Change, ChangeLog
from hookd.telos.walk import NO_CONTENT, NOT_UTF8, Listing, walk

MAX_FILE_BYTES = 16 << 20
PAUSE_SECONDS = 0.012
"""Between batches: long enough for a process that polls for the lock to get it."""
_BATCH_SECONDS = 0.05
_LOCK_SECONDS = 5
_WRITE_SECONDS = 0.05
_RETRY_PAUSES = (0.02, 0.1)
_LASTING = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR}
_MAX_NAME = 255 - len(".2026-01-01T00:00:00.000Z.bak")

Blame = Callable[[str, float], Cause]
"""Who changed the named file at that time."""


def _nobody(name: str, when: float) -> Cause:
    return Cause()


class Backups:
    """The daemon, its fallback and `hookctl` may each use one at the same time."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root = root
        self.folder = folder
        self.listing = Listing({}, {}, [])
        self._log = ChangeLog(folder / "changes.jsonl")
        self._backed_up: dict[str, int] = {}
        """By file: the hash of its stamp when this process last found it safe."""
        self._doubted: set[str] = set()
        """Files to read whatever their stamps say: some file systems' times are coarse."""
        self._failures: dict[str, str] = {}

    def sync(self) -> None:
        """Copy all that has changed. What cannot be copied is left in `gaps`."""
        due = self.due()
        while self.copy_batch(due):
            time.sleep(PAUSE_SECONDS)

    def due(self, within: Collection[str] = (".",)) -> deque[str]:
        """The files that may need copying, the smallest first. `within` names files or folders."""
        self._catch_up()
        named = {name for name in within if os.path.isfile(self.root / name)}
        self._doubted |= named
        folders = tuple("" if name == "." else f"{name}/" for name in within if name not in named)
        if not folders:
            return deque(sorted(named))
        present = {}
        if any(os.path.isdir(self.root / name) or not name for name in folders):
            self.listing = walk(str(self.root))
            present = self.listing.files
        suspects = [n for n, stamp in present.items() if self._backed_up.get(n) != hash(stamp)]
        due = set(filter(self._is_wanted, suspects)) | self._failures.keys()
        due.update(n for n, last in self._log.latest.items() if last.backup and n not in present)
        due = named | {name for name in due if f"{name}/".startswith(folders)}

        def place(name: str) -> tuple[bool, int, str]:
            return name in self._failures, present[name][1] if name in present else 0, name

        return deque(sorted(due, key=place))

    def copy_batch(self, due: deque[str], blame: Blame = _nobody) -> bool:
        """Take files from `due` for a moment, so that nobody waits long. True if more are left."""
        if due:
            with self.locked():
                end = time.monotonic() + _BATCH_SECONDS
                while due and time.monotonic() < end:
                    name = due.popleft()
                    try:
                        _retrying(self._update, name, blame)
                        self._failures.pop(name, None)
                    except (OSError, HookdError) as error:
                        self._failures[name] = describe(error)
        return bool(due)

    def gaps(self) -> dict[str, str]:
        """What has no backup of its present content, and why. Any thread may ask."""
        found = self.listing.skipped | self._failures
        return {encodable(n): encodable(why) for n, why in found.items() if why not in NO_CONTENT}

    def save(self, name: str, cause: Cause) -> None:
        """Make sure of a sound copy of what the file holds, or raise. The caller holds the lock."""
        self._doubted.add(name)
        self._update(name, lambda *_: cause)
        self._log.sync()

    def history(self) -> Iterator[Change]:
        return iter(self._log)

    def content(self, version: Change) -> bytes:
        path = self.folder / str(version.backup)
        data = path.read_bytes()
        if hashlib.sha256(data).hexdigest() != version.sha256:
            raise HookdError(f"{path} is damaged or was edited; choose another with --version")
        return data

    def prune_before(self, moment: float) -> None:
        """Remove versions that were replaced before `moment`, except each file's newest few."""
        cutoff = timestamps.iso(moment)
        if not self._log.expired(cutoff):
            return
        with self.locked():
            expired = self._log.expired(cutoff)
            in_use = {change.backup for change in self._log if change not in expired}
            for backup in {change.backup for change in expired} - in_use:
                # The log is a plain file, so what it names is checked before it is deleted.
                if backup and backup.endswith(".bak") and ".." not in Path(backup).parts:
                    self._remove_copy(self.folder / backup.lstrip("/"))
            self._log.remove(expired)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with open(files.open_private(self.folder / ".lock", os.O_RDWR), "rb") as lock:
            # Its holder may be a frozen daemon. Names are unique and the log is only appended to,
            # so going ahead without it risks no more than a second copy.
            wait_for(lambda: try_lock(lock), _LOCK_SECONDS)
            self._catch_up()
            yield
            self._log.sync()

    def _catch_up(self) -> None:
        before = self._log.latest
        if self._log.catch_up():
            now = self._log.latest
            self._backed_up = {
                n: stamp for n, stamp in self._backed_up.items() if now.get(n) == before.get(n)
            }

    def _is_wanted(self, name: str) -> bool:
        base = name.rpartition("/")[2]
        is_editors = base.startswith((".", "#")) or base.endswith(("~", ".tmp")) or base == "4913"
        return not (is_editors or is_within(f"{self.root}/{name}", str(self.folder)))

    def _update(self, name: str, blame: Blame) -> None:
        """Bring one file's history up to date."""
        path, last = self.root / name, self._log.latest.get(name)
        try:
            status = _settled(path)
            stamp = hash(files.trusted(files.stamp_of(status)))
            if last and self._is_copied(last, hash(files.stamp_of(status))):
                self._backed_up[name] = stamp
                return
            if encodable(name) != name:
                raise HookdError(NOT_UTF8)
            data = _read_whole(path, status.st_size)
        except files.MISSING:
            self._backed_up.pop(name, None)
            if last and last.backup:
                deleted = Change(timestamp=timestamps.now(), file=name, change="deleted")
                self._append(deleted, blame(name, time.time())._replace(change=None))
            return
        digest = hashlib.sha256(data).hexdigest()
        if not (last and last.sha256 == digest and self._holds(last.backup, data)):
            link = os.readlink(path) if path.is_symlink() else ""
            change = Change(
                timestamp=timestamps.now(),
                file=name,
                change=kind_of(existed=bool(last and last.backup), exists=True),
                size=len(data),
                sha256=digest,
                backup=self._log.copies.get(digest),
                mode=stat.S_IMODE(status.st_mode),
                link=link if link and encodable(link) == link else None,
                stamp=stamp,
            )
            self._add_version(change, data, blame(name, status.st_ctime))
        self._backed_up[name] = stamp
        self._doubted.discard(name)

    def _is_copied(self, last: Change, stamp: int) -> bool:
        if last.file in self._doubted or stamp not in (last.stamp, self._backed_up.get(last.file)):
            return False
        return last.backup is not None and (self.folder / last.backup).is_file()

    def _holds(self, backup: str | None, data: bytes) -> bool:
        try:
            return (
                backup is not None and files.read_regular(self.folder / backup, len(data)) == data
            )
        except OSError:
            return False

    def _add_version(self, change: Change, data: bytes, cause: Cause) -> None:
        if self._holds(change.backup, data):
            self._append(change, cause)
            return
        when, backup = self._write_copy(change.file, data)
        try:
            self._append(replace(change, timestamp=when, backup=backup), cause)
        except OSError:
            (self.folder / backup).unlink()  # the next try must not leave a second copy
            raise

    def _append(self, change: Change, cause: Cause) -> None:
        kind = cause.change or change.change
        self._log.append(replace(change, change=kind, session_id=cause.session_id, tool=cause.tool))

    def _write_copy(self, name: str, data: bytes) -> tuple[str, str]:
        folder, slash, base = name.rpartition("/")
        short = folder + slash + os.fsencode(base)[:_MAX_NAME].decode(errors="ignore")
        moment = time.time()
        while True:
            when = timestamps.iso(moment)
            backup = f"{when[:4]}/{when[5:7]}/{short}.{when}.bak"
            try:
                files.write_atomic(self.folder / backup, data, exclusive=True)
            except FileExistsError:
                if not (self.folder / backup).exists():
                    raise  # a file stands where a folder is needed
                moment += 0.001
            else:
                return when, backup

    def _remove_copy(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # stops at the first folder that still holds something
            for parent in path.relative_to(self.folder).parents[:-1]:
                (self.folder / parent).rmdir()


def _settled(path: Path) -> os.stat_result:
    status = path.stat()
    if not status.st_size and 0 <= time.time() - status.st_ctime < _WRITE_SECONDS:
        time.sleep(_WRITE_SECONDS)  # probably emptied only in order to be written
        status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise FileNotFoundError  # something else has taken its name
    return status


def _read_whole(path: Path, size: int) -> bytes:
    if size > MAX_FILE_BYTES:
        raise HookdError(f"larger than {MAX_FILE_BYTES >> 20} MiB; move it out of the TELOS folder")
    data = files.read_regular(path, MAX_FILE_BYTES)
    if len(data) != size:
        raise OSError(errno.EAGAIN, "Still being written", str(path))  # and is tried again
    return data


def _retrying(update: Callable[[str, Blame], None], name: str, blame: Blame) -> None:
    for pause in _RETRY_PAUSES:
        try:
            return update(name, blame)
        except OSError as error:
            if error.errno in _LASTING:
                raise
            time.sleep(pause)
    return update(name, blame)
