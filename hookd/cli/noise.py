"""How often each rule got in the way, by the audit log."""

from collections import deque
from collections.abc import Iterable

from msgspec import Struct

from hookd.store.audit import Record

_RECENT_STOPS = 64


class Noise(Struct):
    rule: str
    stopped: int = 0
    approved: int = 0
    """Of the stops, those that the user then let pass."""
    alerts: int = 0
    last: str = ""
    example: str = ""


def ranked(records: Iterable[Record]) -> list[Noise]:
    """The rules that fired, the one with the most stops first. `records` are in time order."""
    rules: dict[str, Noise] = {}
    recent: deque[tuple[str, str]] = deque(maxlen=_RECENT_STOPS)
    for record in records:
        if not record.rule:
            continue
        noise = rules.setdefault(record.rule, Noise(record.rule))
        if record.was_stopped:
            # Some agents announce one call twice.
            if not (record.call_id and (record.rule, record.call_id) in recent):
                noise.stopped += 1
                recent.append((record.rule, record.call_id))
            _note_latest(noise, record)
        elif record.tier == "alert":
            noise.alerts += 1
            if not noise.stopped:
                _note_latest(noise, record)
        if record.decision == "approve" or record.answer == "approved":
            # Its stop may lie before the records that were asked for.
            noise.approved = min(noise.approved + 1, noise.stopped)
    fired = (noise for noise in rules.values() if noise.last)
    return sorted(fired, key=lambda it: (-it.stopped, -it.approved, -it.alerts, it.rule))


def _note_latest(noise: Noise, record: Record) -> None:
    noise.last, noise.example = record.timestamp, record.command or record.tool
