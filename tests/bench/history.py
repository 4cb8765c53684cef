"""A made-up past."""

import contextlib
import time

import msgspec

from hookd.store.audit import AuditLog, Record
from hookd.store.journal.entries import CommandRun, Turn
from hookd.support import timestamps
from tests.harness.home import write
from tests.harness.undo import Worker

TURNS_A_DAY, CALLS_A_TURN, TURNS_A_CHAT = 100, 10, 20


def fill(home, days, undo_turns):
    """The journal and the audit log of so many days. Each turn for undo has three steps."""
    home.configure("hooks: {security_validator: {audit_retention: 0}}")
    log, lines, size, start = AuditLog(home.paths), [], 0, time.time() - days * timestamps.DAY
    for number in range(days * TURNS_A_DAY):
        began = start + number * timestamps.DAY / TURNS_A_DAY
        chat, project = f"old-{number // TURNS_A_CHAT}", f"{home.root}/shop-{number // 20 % 7}"
        runs = [
            CommandRun(f"pytest tests/test_{number}.py -k case_{n}", 0, 900, None, f"{number}-{n}")
            for n in range(CALLS_A_TURN)
        ]
        for n, run in enumerate(runs):
            about = {"session_id": chat, "cwd": project, "command": run.command, "tool": "shell"}
            ids = {"id": run.call_id, "call_id": run.call_id}
            record = Record(timestamp=timestamps.iso(began + n), decision="allow", **about, **ids)
            log.append(record, move_head=False)
        turn = Turn(
            id=f"turn-{number}",
            timestamp=timestamps.iso(began + 60),
            started=timestamps.iso(began),
            session_id=chat,
            host="kiro",
            project=project,
            summary="10 commands",
            turn=number % TURNS_A_CHAT + 1,
            prompt=f"mend the case {'zebra' if number == 5 else number} of the importer, " * 4,
            commands=tuple(runs),
        )
        lines.append(msgspec.json.encode(turn) + b"\n")
        if (size := size + len(lines[-1])) > 4_000_000:
            write(home.paths.journal / f"work.{number:06}.20260101T000000Z.jsonl", b"".join(lines))
            lines, size = [], 0
    write(home.paths.journal / "work.jsonl", b"".join(lines))
    log.move_head()
    log.close()
    with contextlib.closing(Worker(home)) as worker:
        for number in range(undo_turns):
            chat = f"old-{number // TURNS_A_CHAT}"
            with worker.turn(chat):
                for name in "abc":
                    with worker.writing(f"{name}.py", chat):
                        write(home.project / f"{name}.py", f"total = {number}\n")
