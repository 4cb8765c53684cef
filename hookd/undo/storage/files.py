"""The table of what each path held when it was last seen."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hookd.undo.state import ABSENT, Omitted, State
from hookd.undo.storage.columns import at_or_below, pack, unpack

_PAGE = 200
_IS_OUTSIDE = "folder >= x'2f' AND folder < x'30'"


class Row(NamedTuple):
    stamp: int
    """While the file has this stamp, it need not be read."""
    state: State
    inode: int = 0


class Files:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.count: int = database.execute("SELECT count(*) FROM files").fetchone()[0]

    def get(self, path: str) -> Row | None:
        query = "SELECT stamp, state, inode FROM files WHERE folder = ? AND name = ?"
        found = self._database.execute(query, _key(path)).fetchone()
        return Row(found[0], unpack(found[1]), found[2]) if found else None

    def state(self, path: str) -> State:
        return row.state if (row := self.get(path)) else ABSENT

    def is_in_listed_folder(self, path: str) -> bool:
        return bool(path) and self.state(os.path.dirname(path)).is_listed

    def put(self, path: str, row: Row) -> None:
        query = "UPDATE files SET (stamp, inode, omitted, state) = (?, ?, ?, ?)"
        query += " WHERE folder = ? AND name = ?"
        if not self._database.execute(query, (*_values(row), *_key(path))).rowcount:
            self.add([(path, row)])

    def add(self, rows: Iterable[tuple[str, Row]]) -> None:
        """Leaves alone the paths that have a row."""
        values = ((*_key(path), *_values(row)) for path, row in rows)
        query = "INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?, ?)"
        self.count += self._database.executemany(query, values).rowcount

    def drop(self, path: str) -> None:
        self._drop("folder = ? AND name = ?", _key(path))

    def drop_below(self, folder: str) -> None:
        condition, parameters = at_or_below("folder", folder)
        self._drop(f"{condition} AND name != x''", parameters)

    def drop_outside(self) -> None:
        self._drop(_IS_OUTSIDE, ())

    def stamps(self, folder: str) -> dict[str, int]:
        """By name, for what the folder holds."""
        query = "SELECT name, stamp FROM files WHERE folder = ? AND name != x''"
        rows = self._database.execute(query, (os.fsencode(folder),))
        return {os.fsdecode(name): stamp for name, stamp in rows}

    def some_below(self, folder: str) -> list[str]:
        condition, parameters = at_or_below("folder", folder)
        query = f"SELECT folder, name FROM files WHERE {condition} AND name != x'' LIMIT {_PAGE}"
        return [_path(*row) for row in self._database.execute(query, parameters)]

    def within(self, path: str, *, only_omitted: bool = False) -> Iterator[tuple[str, State]]:
        """The path itself, and all below it."""
        below, parameters = at_or_below("folder", path)
        wanted = "omitted != ''" if only_omitted else "1"
        for place, values in (("folder = ? AND name = ?", _key(path)), (below, parameters)):
            query = f"SELECT folder, name, state FROM files WHERE {place} AND {wanted}"
            for folder, name, state in self._database.execute(query, values):
                yield _path(folder, name), unpack(state)

    def omitted(self, why: Omitted) -> Iterator[tuple[str, State]]:
        """Those inside the project. Read a page at a time, so the table may change meanwhile."""
        query = f"""
            SELECT folder, name, state FROM files INDEXED BY omissions
            WHERE omitted != '' AND omitted = ? AND (folder, name) > (?, ?) AND NOT ({_IS_OUTSIDE})
            ORDER BY folder, name LIMIT {_PAGE}
        """
        last: tuple[bytes, bytes | str] = b"", ""  # text sorts before the root's empty name
        while page := self._database.execute(query, (why.value, *last)).fetchall():
            yield from ((_path(folder, name), unpack(state)) for folder, name, state in page)
            last = page[-1][:2]

    def omitted_names(self, limit: int) -> list[str]:
        """The last names of what is omitted inside the project."""
        query = f"""
            SELECT DISTINCT name FROM files INDEXED BY omissions
            WHERE omitted != '' AND NOT ({_IS_OUTSIDE}) LIMIT ?
        """
        return [os.fsdecode(name) for (name,) in self._database.execute(query, (limit,))]

    def states(self) -> Iterator[State]:
        return (unpack(state) for (state,) in self._database.execute("SELECT state FROM files"))

    def _drop(self, condition: str, parameters: tuple[bytes, ...]) -> None:
        query = f"DELETE FROM files WHERE {condition}"
        self.count -= self._database.execute(query, parameters).rowcount


def _key(path: str) -> tuple[bytes, bytes]:
    folder, slash, name = os.fsencode(path).rpartition(b"/")
    return folder or slash, name


def _path(folder: bytes, name: bytes) -> str:
    return os.fsdecode(os.path.join(folder, name))


def _values(row: Row) -> tuple[int, int, str, bytes]:
    return row.stamp, row.inode, row.state.omitted.value, pack(row.state)
