"""What has arrived and how fast it was answered: for `status`, `doctor` and `tail`."""

import asyncio
import contextlib
import time
from collections import defaultdict, deque
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from hookd.config.schema import HookSettings
from hookd.dispatch.record import CallRecord
from hookd.paths import Paths
from hookd.support import files
from hookd.support.text import shortened
from hookd.support.timestamps import iso
from hookd.support.timings import Timings

MAX_REPLAY = 100
_SAMPLES = 1024
_MAX_DETAIL = 200


class LastSeen(Struct):
    """Seconds since the epoch. They outlive the daemon, so that `doctor` can spot silence."""

    events: dict[str, dict[str, float]] = field(default_factory=dict)
    """By host, then by event."""
    hooks: dict[str, float] = field(default_factory=dict)
    v: int = 1

    def shown(self) -> dict[str, Any]:
        events = {host: {k: iso(t) for k, t in seen.items()} for host, seen in self.events.items()}
        hooks = {k: iso(t) for k, t in self.hooks.items() if k in HookSettings.__struct_fields__}
        return {"events": events, "hooks": hooks}

    @classmethod
    def load(cls, paths: Paths) -> "LastSeen":
        try:
            return msgspec.json.decode(paths.activity.read_bytes(), type=cls)
        except (OSError, ValueError, msgspec.DecodeError):
            return cls()


class Activity:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._timings: defaultdict[str, Timings] = defaultdict(lambda: Timings(_SAMPLES))
        self.unsaved = False
        self.last_seen = LastSeen.load(paths)
        self.subscribers: set[asyncio.Queue[dict[str, Any]]] = set()
        self.recent: deque[tuple[CallRecord, float]] = deque(maxlen=MAX_REPLAY)

    def add(self, record: CallRecord, hooks: list[str], seconds: float | None) -> None:
        now, self.unsaved = time.time(), True
        self.last_seen.hooks.update(dict.fromkeys(hooks, now))
        if seconds is not None:
            self._timings[record.event].add(seconds)
            self.last_seen.events.setdefault(record.host, {})[record.event] = now
        self.recent.append((replace(record, commands=(), files=()), seconds or 0))
        for queue in self.subscribers:
            self.replay(1, queue)

    def replay(self, count: int, queue: asyncio.Queue[dict[str, Any]]) -> None:
        with contextlib.suppress(asyncio.QueueFull):  # a stalled subscriber misses some
            for index in range(-min(count, len(self.recent)), 0):
                queue.put_nowait(_news(*self.recent[index]))

    def summary(self) -> dict[str, dict[str, Any]]:
        by_host = self.last_seen.events.values()
        return {
            kind: {"count": timings.count, "last": iso(max(seen.get(kind, 0) for seen in by_host))}
            | timings.percentiles()
            for kind, timings in self._timings.items()
        }

    def save(self) -> None:
        if self.unsaved:
            self.unsaved = False
            with contextlib.suppress(OSError):
                data = msgspec.json.encode(self.last_seen)
                files.write_atomic(self._paths.activity, data, durable=False)


def _news(record: CallRecord, seconds: float) -> dict[str, Any]:
    plain = "id", "timestamp", "event", "host", "session_id", "project", "decision", "rule"
    return {key: getattr(record, key) for key in plain} | {
        "call_id": record.call_id or None,
        "tool": record.tool or None,
        "detail": "" if record.private else shortened(record.subject, _MAX_DETAIL),
        "tier": str(record.tier),
        "reason": "" if record.private else record.reason,
        "ms": round(seconds * 1000, 3),
    }
