"""The tables of turns, steps and checkpoints. What people and agents wrote is encrypted."""

import os
import sqlite3
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.undo.records import STILL_OPEN, Step, StepKind, Turn
from hookd.undo.storage.contents import Cipher

_MAX_OPEN_STEPS = 32
_OF_CHAT = "(?1 IS NULL OR chat = ?1)"
_STEPS = """
    SELECT steps.id, kind, turn, coalesce(chat, ''), call_id, tool, subject, paths, trees, reach,
        lingers, steps.started, ended, finished, partial, until
    FROM steps LEFT JOIN turns ON turns.id = turn
"""


class Timeline:
    def __init__(self, database: sqlite3.Connection, cipher: Cipher) -> None:
        self._run = database.execute
        self._cipher = cipher
        self._claimants: dict[tuple[int, ...], Step] = {}
        """By what can change. Declined calls stay open, and each change would read all again."""

    def begin_turn(self, chat: str, host: str, prompt: str, now: int) -> int:
        query = "INSERT INTO turns (chat, host, prompt, started) VALUES (?, ?, ?, ?)"
        return self._run(query, (chat, host, self._seal(prompt), now)).lastrowid or 0

    def open_turn(self, chat: str) -> int:
        """Its id, or 0."""
        found = self._run("SELECT id FROM turns WHERE chat = ? AND is_open", (chat,)).fetchone()
        return found[0] if found else 0

    def end_turn(self, turn: int, now: int) -> None:
        self._run("UPDATE turns SET is_open = 0 WHERE id = ?", (turn,))
        query = "UPDATE steps SET ended = min(ended, ?1), until = min(until, ?1) WHERE turn = ?2"
        self._run(query, (now, turn))

    def turn_start(self, turn: int) -> int:
        return int(self._run("SELECT started FROM turns WHERE id = ?", (turn,)).fetchone()[0])

    def chat_start(self, chat: str) -> int:
        query = "SELECT coalesce(min(started), 0) FROM turns WHERE chat = ?"
        return int(self._run(query, (chat,)).fetchone()[0])

    def turns(self, only: str | None = None) -> dict[int, Turn]:
        query = f"SELECT id, chat, host, prompt, started FROM turns WHERE {_OF_CHAT}"
        rows = self._run(query, (only,))
        return {
            id: Turn(id, chat, host, self._open(prompt), started)
            for id, chat, host, prompt, started in rows
        }

    def add(self, step: Step) -> Step:
        query = f"INSERT INTO steps VALUES (NULL{', ?' * 14})"
        names = (
            b"".join(os.fsencode(p) + b"\0" for p in each) for each in (step.paths, step.trees)
        )
        what = step.kind.value, step.turn, step.call_id, step.tool, self._seal(step.subject)
        when = step.started, step.ended, step.until, step.finished, step.partial
        added = self._run(query, (*what, *names, step.reach.value, step.lingers, *when))
        return replace(step, id=added.lastrowid or 0)

    def claimants(self, since: int) -> list[Step]:
        """The steps that may have changed something from then on."""
        query = "SELECT id, started, ended, until, reach FROM steps WHERE until >= ?"
        keys, known = self._run(query, (since,)), self._claimants
        self._claimants = {key: known.get(key) or self.step(key[0]) for key in keys}
        return list(self._claimants.values())

    def open_steps(self, turn: int, call_id: str | None = None) -> list[Step]:
        """The latest first."""
        query = f"""{_STEPS} WHERE until = ?1 AND ended = ?1 AND turn = ?2
            AND call_id = coalesce(?3, call_id) ORDER BY 1 DESC"""
        return list(map(self._step, self._run(query, (STILL_OPEN, turn, call_id))))

    def give_up_on_old_steps(self, turn: int, now: int) -> None:
        """No host runs so many calls at once: the earliest were declined, or their ends lost."""
        query = f"""
            UPDATE steps SET ended = min(ended, ?3), until = ?3 WHERE id IN (
                SELECT id FROM steps WHERE until = ?1 AND turn = ?2
                ORDER BY id DESC LIMIT -1 OFFSET {_MAX_OPEN_STEPS}
            )
        """
        self._run(query, (STILL_OPEN, turn, now))

    def of_turn(self, turn: int) -> list[Step]:
        return list(map(self._step, self._run(f"{_STEPS} WHERE turn = ?", (turn,))))

    def last_reversal(self) -> Step | None:
        """The latest undo or redo."""
        query = f"{_STEPS} WHERE kind IN ('undo', 'redo') ORDER BY 1 DESC LIMIT 1"
        return next(map(self._step, self._run(query)), None)

    def update(self, step: Step) -> None:
        query = "UPDATE steps SET ended = ?, until = ?, finished = ?, reach = ? WHERE id = ?"
        self._run(query, (step.ended, step.until, step.finished, step.reach.value, step.id))

    def steps(self, only: str | None = None) -> dict[int, Step]:
        """Those that changed something, in order."""
        query = f"""{_STEPS} WHERE {_OF_CHAT}
            AND EXISTS (SELECT 1 FROM changes WHERE step = steps.id) ORDER BY 1"""
        return {row[0]: self._step(row) for row in self._run(query, (only,))}

    def outside_step(self, now: int) -> int:
        """The step for changes that no tool made: one for each gap between other steps."""
        last = self._run("SELECT id, kind FROM steps ORDER BY id DESC LIMIT 1").fetchone()
        if last and last[1] == StepKind.OUTSIDE:
            return int(last[0])
        return self.add(Step(kind=StepKind.OUTSIDE, started=now, ended=now, until=0)).id

    def add_checkpoint(self, name: str, last_change: int, now: int) -> None:
        self._run("REPLACE INTO checkpoints VALUES (?, ?, ?)", (name, last_change, now))

    def checkpoints(self) -> dict[str, tuple[int, int]]:
        """By name, oldest first: the id of the last change before it, and its time."""
        rows = self._run("SELECT name, last_change, made FROM checkpoints ORDER BY made")
        return {name: (last_change, made) for name, last_change, made in rows}

    def forget_words(self, is_meant: Callable[[Turn, list[str]], bool]) -> None:
        """Blank the prompt and commands of the turns that are meant. They can still be undone."""
        blank = self._seal("")
        for turn in self.turns().values():
            rows = self._run("SELECT subject FROM steps WHERE turn = ?", (turn.id,))
            if is_meant(turn, [self._open(subject) for (subject,) in rows]):
                self._run("UPDATE turns SET prompt = ? WHERE id = ?", (blank, turn.id))
                self._run("UPDATE steps SET subject = ? WHERE turn = ?", (blank, turn.id))

    def step(self, id: int) -> Step:
        return self._step(self._run(f"{_STEPS} WHERE steps.id = ?", (id,)).fetchone())

    def _step(self, row: tuple[Any, ...]) -> Step:
        fields = dict(zip(Step.__struct_fields__, row, strict=True))
        for key in ("paths", "trees"):
            fields[key] = frozenset(os.fsdecode(fields[key]).split("\0")[:-1])
        fields["subject"] = self._open(fields["subject"])
        return msgspec.convert(fields, Step, strict=False)

    def _seal(self, text: str) -> bytes:
        return self._cipher.seal(text.encode(errors="replace"))

    def _open(self, sealed: bytes) -> str:
        return self._cipher.open(sealed).decode()
