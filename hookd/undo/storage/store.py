"""One project's store. The worker, the fallback and `hookctl` take turns at it."""

import contextlib
import fcntl
import os
import sqlite3
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import msgspec

from hookd.errors import HookdError
from hookd.support import files
from hookd.support.locks import try_lock, wait_for
from hookd.support.spelling import ignores_case
from hookd.undo.state import State, is_outside
from hookd.undo.storage.contents import Cipher, Contents, DamagedCopy
from hookd.undo.storage.files import Files
from hookd.undo.storage.log import Log
from hookd.undo.storage.timeline import Timeline

DATABASE = "history.db"
_VERSION = 1
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_FLUSH_SECONDS = 2
_LOG_BYTES = 4 << 20
"""A longer write-ahead log is due for `flush`. SQLite's own checkpoint comes at three times it."""
_PRAGMAS = f"""
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = {_LOG_BYTES};
    PRAGMA wal_autocheckpoint = 3000;
    PRAGMA cache_size = -1000;
"""


class StoreError(HookdError):
    """The store cannot be used just now. Nothing in it is harmed."""


class Busy(StoreError):
    pass


class Gone(StoreError):
    """Another process has removed or moved the store since this one opened it."""


class Damaged(HookdError):
    pass


class Store:
    """Everything is read and written inside `transaction`, or else read in a `snapshot`."""

    def __init__(self, folder: Path, root: str, cipher: Cipher, *, timeout: float) -> None:
        self.folder, self.root = folder, root
        self.generation = 0
        """Goes up when the store may have changed behind this process's back."""
        self.fresh_at = 0
        """Every change to the project before this time is in the store."""
        self.path = f"{folder}/{DATABASE}"
        self._log = Path(f"{self.path}-wal")
        self._seen_version = None
        self.has_unsynced_changes, self._synced_bytes = False, 0
        with contextlib.ExitStack() as opened, self._errors():
            self._gate, self._lock = (
                opened.enter_context(open(files.open_private(folder / name, os.O_RDWR), "rb"))
                for name in ("gate", "lock")
            )
            with self._locked(timeout):
                if not os.path.exists(self.path):  # SQLite gives its other files this one's mode
                    os.close(files.open_private(Path(self.path), os.O_WRONLY))
                self.inode = os.stat(self.path).st_ino
                database = sqlite3.connect(self.path, isolation_level=None)
                self._database = opened.enter_context(contextlib.closing(database))
                self._set_up()
                self.files = Files(database)
            self._opened = opened.pop_all()
        self.contents = Contents(database, cipher, folder / "objects")
        self.timeline = Timeline(database, cipher)
        self.log = Log(database)

    def close(self) -> None:
        self._opened.close()

    @contextlib.contextmanager
    def transaction(self, timeout: float) -> Iterator[None]:
        database = self._database
        with self._locked(timeout), self._errors():
            if files.inode(self.path) != self.inode:
                raise Gone(f"{self.folder} has been removed; try again")
            try:
                database.execute("BEGIN")
                self._take_up_others_work()
                changes = database.total_changes
                yield
                if database.total_changes != changes:
                    self.save_progress()
                    self.has_unsynced_changes = True
                database.commit()
            except BaseException:
                self._seen_version = None
                database.rollback()
                raise

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """For reading only. It takes no lock, so no agent waits for it."""
        with self._errors():
            self._database.execute("BEGIN")
            try:
                yield
            finally:
                self._database.rollback()

    def save_progress(self) -> None:
        self._database.execute("UPDATE progress SET fresh_at = ?", (self.fresh_at,))

    def commit_to_disk(self) -> None:
        """Make the transaction's work so far outlast a power cut, and carry on."""
        self._database.commit()
        self.sync()
        self._database.execute("BEGIN")

    @property
    def has_unsynced_contents(self) -> bool:
        return self.contents.added_bytes != self._synced_bytes

    @property
    def has_long_log(self) -> bool:
        return files.size(self._log) > _LOG_BYTES

    def sync(self) -> None:
        """Between transactions. A commit alone outlasts a crash, but not a power cut."""
        self.has_unsynced_changes, self._synced_bytes = False, self.contents.added_bytes
        files.sync(self._log)

    def flush(self) -> Callable[[], None]:
        """Between transactions. Returns a `sync` and a checkpoint, for another thread to run."""
        self.has_unsynced_changes, added = False, self.contents.added_bytes

        def run() -> None:
            files.sync(self._log)
            self._synced_bytes = max(added, self._synced_bytes)
            if self.has_long_log and files.inode(self.path) == self.inode:
                with self._errors(), contextlib.closing(sqlite3.connect(self.path)) as database:
                    database.execute("PRAGMA wal_checkpoint(PASSIVE)")

        return run

    def names_of(self, path: str) -> list[str]:
        """Several, if a file has been renamed to other letters on a disk that ignores them."""
        is_blind = path and ignores_case(path if is_outside(path) else self.root)
        return (self.log.spellings_of(path) if is_blind else []) or [path]

    def state_after(self, path: str, change: int | None) -> State:
        """What a path held just after a change, to it or to any other. None means now."""
        later = None if change is None else self.log.first_after(path, change)
        return later.before if later else self.files.state(path)

    def turn_starts(self) -> list[int]:
        """When each turn that changed something began."""
        query = """
            SELECT min(started) FROM steps WHERE turn AND id IN (SELECT step FROM changes)
            GROUP BY turn ORDER BY 1
        """
        return [started for (started,) in self._database.execute(query)]

    def expire(self, before: int) -> None:
        """Drop the turns and other steps that began before then, and what has lost its use."""
        run = self._database.execute
        old = "SELECT id FROM steps WHERE started < ?1 AND turn NOT IN"
        old += " (SELECT turn FROM steps WHERE turn AND started >= ?1)"
        query = f"SELECT coalesce(max(id), 0) FROM changes WHERE step IN ({old})"
        (last_gone,) = run(query, (before,)).fetchone()
        run(f"DELETE FROM changes WHERE step IN ({old})", (before,))
        run("DELETE FROM checkpoints WHERE last_change < ? OR made < ?", (last_gone, before))
        unused = "(until < ? OR started < ?) AND id NOT IN (SELECT step FROM changes)"
        run(f"DELETE FROM steps WHERE {unused}", (self.fresh_at, before))
        unused = "(started < ? OR NOT is_open) AND id NOT IN (SELECT turn FROM steps)"
        run(f"DELETE FROM turns WHERE {unused}", (before,))
        if not self.timeline.claimants(self.fresh_at):
            self.files.drop_outside()  # they are read anew whenever a call names them

    def sweep(self) -> int:
        """Commit, and give back unused space. Returns the size of the links that only we hold."""
        size = self.contents.sweep(chain(self.files.states(), self.log.states()))
        self._database.executescript("PRAGMA incremental_vacuum")
        truncate = "PRAGMA wal_checkpoint(TRUNCATE)"  # It says "busy" at once beside a `flush`.
        wait_for(lambda: not self._database.execute(truncate).fetchone()[0], _FLUSH_SECONDS)
        return size

    def erase_what_is_deleted(self) -> None:
        self._database.execute("PRAGMA secure_delete = ON")

    def check(self) -> None:
        """Read every page. Raises Damaged."""
        (verdict,) = self._database.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise self._damaged("some of its pages are broken")

    def _set_up(self) -> None:
        self._database.execute("SELECT 1 FROM sqlite_master")  # a damaged file has any version
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version > _VERSION:
            raise StoreError(f"a later hookd wrote {self.path}; upgrade to use it")
        self._database.executescript(_PRAGMAS)
        if not version:
            self._database.executescript(Path(__file__).with_name("schema.sql").read_text())

    def _take_up_others_work(self) -> None:
        version = self._database.execute("PRAGMA data_version").fetchone()
        if version != self._seen_version:
            self._seen_version, self.files = version, Files(self._database)
            (self.fresh_at,) = self._database.execute("SELECT fresh_at FROM progress").fetchone()
            self.generation += 1

    @contextlib.contextmanager
    def _locked(self, timeout: float) -> Iterator[None]:
        """Whoever waits holds the gate, so one who works in many short turns lets them in."""
        try:
            for lock in (self._gate, self._lock):
                if not wait_for(lambda: try_lock(lock), timeout):  # noqa: B023
                    raise Busy(f"another hookd process is busy with {self.folder}; try again")
        finally:
            fcntl.flock(self._gate, fcntl.LOCK_UN)
        try:
            yield
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (msgspec.DecodeError, DamagedCopy) as error:
            raise self._damaged("a record cannot be read") from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGE or code == sqlite3.SQLITE_ERROR:  # such as a missing table
                raise self._damaged(str(error)) from error
            advice = "see that its disk has room and can be written"
            raise StoreError(f"cannot use {self.path}: {error}; {advice}") from error

    def _damaged(self, how: str) -> Damaged:
        advice = "the next chat there sets it aside and begins a new one"
        return Damaged(f"the undo history in {self.folder} is damaged ({how}); {advice}")
