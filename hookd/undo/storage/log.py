"""The table of changes: a path, before and after, in the order in which they were seen."""

import os
import sqlite3
from collections.abc import Iterable, Iterator

from hookd.undo.records import Change, Claim
from hookd.undo.state import State
from hookd.undo.storage.columns import at_or_below, pack, unpack


class Log:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, step: int, path: str, before: State, after: State, claim: Claim) -> None:
        """A step's changes to a path become one, unless a checkpoint lies between them."""
        last = self.last(path)
        if not (last and (last.step, last.claim) == (step, claim) and last.id > self._fence()):
            self.append(step, path, before, after, claim)
        elif last.before.matches(after):
            self.remove(last)
        else:
            self.amend(last, after)

    def append(self, step: int, path: str, before: State, after: State, claim: Claim) -> None:
        values = step, os.fsencode(path), pack(before), pack(after), claim.value
        self._database.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, 0)", values)

    def amend(self, change: Change, after: State) -> None:
        query = "UPDATE changes SET after = ? WHERE id = ?"
        self._database.execute(query, (pack(after), change.id))

    def remove(self, change: Change) -> None:
        self._database.execute("DELETE FROM changes WHERE id = ?", (change.id,))

    def mark_undone(self, changes: Iterable[Change], step: int) -> None:
        query = "UPDATE changes SET undone_by = ? WHERE id = ?"
        self._database.executemany(query, ((step, change.id) for change in changes))

    def last(self, path: str) -> Change | None:
        return next(self._select("path = ? ORDER BY id DESC LIMIT 1", os.fsencode(path)), None)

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
        for id, step, path, before, after, claim, undone_by in rows:
            states = unpack(before), unpack(after)
            yield Change(id, step, os.fsdecode(path), *states, Claim(claim), undone_by)
