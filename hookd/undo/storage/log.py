"""The table of changes: a path, before and after, in the order in which they were seen."""

import os
import sqlite3
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from hookd.support.spelling import folded
from hookd.undo.records import Change, Claim
from hookd.undo.state import State
from hookd.undo.storage.columns import at_or_below, pack, unpack


class Log:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, change: Change) -> None:
        """A step's changes to a path become one, unless a checkpoint lies between them."""
        last = self.last(change.path)
        is_same_cause = last and (last.step, last.claim) == (change.step, change.claim)
        if not (last and is_same_cause and last.id > self._fence()):
            self.append(change)
        elif last.before.matches(change.after):
            self.remove(last)
        else:
            self.amend(replace(last, arrival=last.arrival or change.arrival), change.after)

    def append(self, change: Change) -> None:
        """It gets its id here."""
        what = os.fsencode(change.path), pack(change.before), pack(change.after)
        values = change.step, *what, change.claim.value, change.inode, change.arrival
        self._database.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)", values)

    def amend(self, change: Change, after: State) -> None:
        query = "UPDATE changes SET after = ?, arrival = ? WHERE id = ?"
        self._database.execute(query, (pack(after), change.arrival, change.id))

    def remove(self, change: Change) -> None:
        self._database.execute("DELETE FROM changes WHERE id = ?", (change.id,))

    def mark_undone(self, changes: Iterable[Change], step: int) -> None:
        query = "UPDATE changes SET undone_by = ? WHERE id = ?"
        self._database.executemany(query, ((step, change.id) for change in changes))

    def last(self, path: str) -> Change | None:
        return next(self._select("path = ? ORDER BY id DESC LIMIT 1", os.fsencode(path)), None)

    def at(self, path: str) -> Iterator[Change]:
        return self._select("path = ? ORDER BY id", os.fsencode(path))

    def first_after(self, path: str, change: int) -> Change | None:
        condition = "path = ? AND id > ? ORDER BY id LIMIT 1"
        return next(self._select(condition, os.fsencode(path), change), None)

    def last_id(self) -> int:
        query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'changes'"
        return int(self._database.execute(query).fetchone()[0])

    def of_step(self, step: int) -> Iterator[Change]:
        return self._select("step = ? ORDER BY id", step)

    def undone_by(self, step: int) -> Iterator[Change]:
        return self._select("undone_by = ?", step)

    def of_turn(self, turn: int) -> Iterator[Change]:
        return self._select("step IN (SELECT id FROM steps WHERE turn = ?)", turn)

    def within(self, folder: str, after: int = 0) -> Iterator[Change]:
        condition, parameters = at_or_below("path", folder)
        return self._select(f"{condition} AND id > ? ORDER BY id", *parameters, after)

    def spellings_of(self, path: str) -> list[str]:
        """Those under which it, or anything below it, has changes."""
        key, depth = folded(path), path.count("/") + 1
        rows = self._database.execute("SELECT DISTINCT path FROM changes")
        starts = {"/".join(os.fsdecode(each).split("/")[:depth]) for (each,) in rows}
        return sorted(each for each in starts if folded(each) == key)

    def forget(self, folder: str) -> int:
        condition, parameters = at_or_below("path", folder)
        return self._database.execute(f"DELETE FROM changes WHERE {condition}", parameters).rowcount

    def states(self) -> Iterator[State]:
        for row in self._database.execute("SELECT before, after FROM changes"):
            yield from map(unpack, row)

    def _fence(self) -> int:
        query = "SELECT coalesce(max(last_change), 0) FROM checkpoints"
        return int(self._database.execute(query).fetchone()[0])

    def _select(self, condition: str, *parameters: object) -> Iterator[Change]:
        rows = self._database.execute(f"SELECT * FROM changes WHERE {condition}", parameters)
        for id, step, path, before, after, claim, *rest in rows:
            states = unpack(before), unpack(after)
            yield Change(id, step, os.fsdecode(path), *states, Claim(claim), *rest)
