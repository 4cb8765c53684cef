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
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.errors import HookdError
from hookd.paths import is_within
from hookd.store.history import Cause, Kind, kept_since, kind_of
from hookd.support import files, linefile, timestamps
from hookd.support.locks import try_lock, wait_for
from hookd.telos.walk import Listing, walk

MAX_FILE_BYTES = 16 << 20
ALWAYS_KEPT = 5
_LOCK_SECONDS = 5
_WRITE_SECONDS = 0.05
_RETRY_PAUSES = (0.02, 0.1)
_LASTING = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR}
_MAX_NAME = 255 - len(".2026-01-01T00:00:00.000Z.bak")


class Change(Struct, frozen=True, kw_only=True):
    """A line of the change log: the file's content from this time on."""

    v: int = 1
    timestamp: str
    file: str
    change: Kind
    """`saved`: found new or changed, and copied, just before the tool named here ran."""
    size: int = 0
    sha256: str | None = None
    backup: str | None = None
    """Relative to the backup folder. None for a deletion."""
    mode: int = 0o600
    link: str | None = None
    session_id: str | None = None
    tool: str | None = None


Blame = Callable[[str, float], Cause]
"""Who changed the named file at that time."""

_decoder = msgspec.json.Decoder(Change)


class Backups:
    """The daemon, its fallback and `hookctl` may each use one at the same time."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root = root
        self.folder = folder
        self.listing: Listing | None = None
        self._log = folder / "changes.jsonl"
        self._log_stamp: files.Stamp | None = None
        self._latest: dict[str, Change] = {}
        self._backed_up: dict[str, files.Stamp | None] = {}

    def sync(self, blame: Blame = lambda *_: Cause(), insist_on: Iterable[str] = ()) -> None:
        """Copy what has changed. One file's failure spares the others, and is raised at the end.

        The files to `insist_on` are read whatever their names and times say.
        """
        listing = self.listing = walk(str(self.root))
        wanted = {n: stamp for n, stamp in listing.files.items() if self._is_wanted(n, stamp)}
        if files.stamp(self._log) != self._log_stamp:
            self._read_log()
        due = {name for name, stamp in wanted.items() if self._backed_up.get(name) != stamp}
        due |= {name for name, last in self._latest.items() if last.backup and name not in wanted}
        due.update(name for name in insist_on if os.path.isfile(self.root / name))
        if not due:
            return
        failures = []
        with self.locked():
            for name in sorted(due):
                try:
                    _retrying(self.save, name, blame)
                except OSError as error:
                    failures.append(error)
        if failures:
            raise failures[0]

    def save(self, name: str, blame: Blame) -> None:
        """Bring one file's history up to date. The caller holds the lock."""
        path, last = self.root / name, self._latest.get(name)
        try:
            status = path.stat()
            if not status.st_size and 0 <= time.time() - status.st_ctime < _WRITE_SECONDS:
                time.sleep(_WRITE_SECONDS)  # probably emptied only in order to be written
                status = path.stat()
            stamp = files.trusted(files.stamp_of(status))
            if not stat.S_ISREG(status.st_mode):
                raise FileNotFoundError  # something else has taken its name
            if status.st_size > MAX_FILE_BYTES:
                return
            data = files.read_regular(path, MAX_FILE_BYTES)
            if len(data) != status.st_size:
                raise OSError(errno.EAGAIN, "Still being written", str(path))  # and is tried again
        except files.MISSING:
            self._backed_up.pop(name, None)
            if last and last.backup:
                cause = blame(name, time.time())
                deleted = Change(timestamp=timestamps.now(), file=name, change="deleted")
                self._append(deleted, cause._replace(change=None))
            return
        digest = hashlib.sha256(data).hexdigest()
        if not (last and last.sha256 == digest and (self.folder / str(last.backup)).is_file()):
            when, backup = self._write_copy(name, data)
            change = Change(
                timestamp=when,
                file=name,
                change=kind_of(existed=bool(last and last.backup), exists=True),
                size=len(data),
                sha256=digest,
                backup=backup,
                mode=stat.S_IMODE(status.st_mode),
                link=os.readlink(path) if path.is_symlink() else None,
            )
            try:
                self._append(change, blame(name, status.st_ctime))
            except OSError:
                (self.folder / backup).unlink()  # the next try must not leave a second copy
                raise
        self._backed_up[name] = stamp

    def history(self) -> Iterator[Change]:
        return linefile.records(linefile.lines(self._log), _decoder)

    def content(self, version: Change) -> bytes:
        path = self.folder / str(version.backup)
        data = path.read_bytes()
        if hashlib.sha256(data).hexdigest() != version.sha256:
            raise HookdError(f"{path} is damaged or was edited; choose another with --version")
        return data

    def prune(self, days: int) -> None:
        """Remove versions that were replaced over `days` ago, except each file's newest few."""
        if not days or not self._expired(days):
            return
        with self.locked():
            expired = self._expired(days)
            for change in expired:
                # The log is a plain file, so what it names is checked before it is deleted.
                if (
                    change.backup
                    and change.backup.endswith(".bak")
                    and ".." not in Path(change.backup).parts
                ):
                    self._remove_copy(self.folder / change.backup.lstrip("/"))
            kept = [
                line
                for line in linefile.lines(self._log)
                if expired.isdisjoint(linefile.records(iter([line]), _decoder))
            ]
            linefile.LineFile(self._log).replace(kept)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with open(files.open_private(self.folder / ".lock", os.O_RDWR), "rb") as lock:
            # Its holder may be a frozen daemon. Names are unique and the log is only appended to,
            # so going ahead without it risks no more than a second copy.
            wait_for(lambda: try_lock(lock), _LOCK_SECONDS)
            if files.stamp(self._log) != self._log_stamp:
                self._read_log()
            yield

    def _is_wanted(self, name: str, stamp: files.Stamp) -> bool:
        base = name.rpartition("/")[2]
        is_editors = base.startswith((".", "#")) or base.endswith(("~", ".tmp")) or base == "4913"
        is_ours = is_within(f"{self.root}/{name}", str(self.folder))
        return not (is_editors or is_ours) and stamp[1] <= MAX_FILE_BYTES

    def _read_log(self) -> None:
        self._log_stamp = files.stamp(self._log)
        self._latest = {change.file: change for change in self.history()}
        self._backed_up.clear()

    def _append(self, change: Change, cause: Cause) -> None:
        change = msgspec.structs.replace(
            change,
            change=cause.change or change.change,
            session_id=cause.session_id,
            tool=cause.tool,
        )
        with contextlib.closing(linefile.LineFile(self._log)) as log:
            log.append(msgspec.json.encode(change))
            os.fsync(log.open())
        self._latest[change.file], self._log_stamp = change, files.stamp(self._log)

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

    def _expired(self, days: int) -> set[Change]:
        cutoff = timestamps.iso(kept_since(days))
        by_file: dict[str, list[Change]] = {}
        for change in self.history():
            by_file.setdefault(change.file, []).append(change)
        expired = set()
        for changes in by_file.values():
            versions = [index for index, change in enumerate(changes) if change.backup]
            for index in range(versions[-ALWAYS_KEPT:][0] if versions else 0):
                if max(changes[index].timestamp, changes[index + 1].timestamp) < cutoff:
                    expired.add(changes[index])
        return expired

    def _remove_copy(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # stops at the first folder that still holds something
            for parent in path.relative_to(self.folder).parents[:-1]:
                (self.folder / parent).rmdir()


def _retrying(save: Callable[[str, Blame], None], name: str, blame: Blame) -> None:
    for pause in _RETRY_PAUSES:
        try:
            return save(name, blame)
        except OSError as error:
            if error.errno in _LASTING:
                raise
            time.sleep(pause)
    return save(name, blame)
