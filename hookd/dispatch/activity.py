"""What has arrived and how fast it was answered: for `status`, `doctor` and `tail`."""

import asyncio
import contextlib
import time
from collections import deque
from typing import Any

import msgspec
from msgspec import Struct, field

from hookd.config.schema import HookSettings
from hookd.dispatch.hook import Call
from hookd.paths import Paths
from hookd.support import files, redact
from hookd.support.timestamps import iso

_SAMPLES = 1024
_MAX_DETAIL = 200


class LastSeen(Struct):
    """Seconds since the epoch. They outlive the daemon, so that `doctor` can spot silence."""

    events: dict[str, dict[str, float]] = field(default_factory=dict)
    """By host, then by event."""
    hooks: dict[str, float] = field(default_factory=dict)
    v: int = 1

    def shown(self) -> dict[str, Any]:
        def in_words(times: dict[str, float]) -> dict[str, str]:
            return {name: iso(when) for name, when in times.items()}

        events = {host: in_words(times) for host, times in self.events.items()}
        named_in_settings = HookSettings.__struct_fields__
        hooks = {name: when for name, when in self.hooks.items() if name in named_in_settings}
        return {"events": events, "hooks": in_words(hooks)}

    @classmethod
    def load(cls, paths: Paths) -> "LastSeen":
        try:
            return msgspec.json.decode(paths.activity.read_bytes(), type=cls)
        except (OSError, ValueError, msgspec.DecodeError):
            return cls()


class _Timings(Struct):
    count: int = 0
    last: float = 0
    recent: deque[float] = field(default_factory=lambda: deque(maxlen=_SAMPLES))


class Activity:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._timings: dict[str, _Timings] = {}
        self.unsaved = False
        self.last_seen = LastSeen.load(paths)
        self.subscribers: set[asyncio.Queue[dict[str, Any]]] = set()

    def record(self, call: Call, seconds: float) -> None:
        kind = call.event.kind.value
        timings = self._timings.get(kind) or self._timings.setdefault(kind, _Timings())
        timings.count += 1
        timings.last = self.last_seen.events.setdefault(call.event.host, {})[kind] = time.time()
        timings.recent.append(seconds)
        self.publish(call, seconds)

    def hook_ran(self, name: str) -> None:
        self.last_seen.hooks[name] = time.time()

    def publish(self, call: Call, seconds: float = 0) -> None:
        self.unsaved = True
        if self.subscribers:
            news = _describe(call, seconds)
            for queue in self.subscribers:
                with contextlib.suppress(asyncio.QueueFull):  # a stalled subscriber misses some
                    queue.put_nowait(news)

    def summary(self) -> dict[str, dict[str, Any]]:
        summary = {}
        for kind, timings in self._timings.items():
            ordered = sorted(timings.recent)
            summary[kind] = {
                "count": timings.count,
                "last": iso(timings.last),
                "p50_ms": round(ordered[len(ordered) // 2] * 1000, 3),
                "p99_ms": round(ordered[len(ordered) * 99 // 100] * 1000, 3),
            }
        return summary

    def save(self) -> None:
        if self.unsaved:
            self.unsaved = False
            with contextlib.suppress(OSError):
                data = msgspec.json.encode(self.last_seen)
                files.write_atomic(self._paths.activity, data, durable=False)


def _describe(call: Call, seconds: float) -> dict[str, Any]:
    event, tool = call.event, call.event.tool
    detail = tool.subject if tool else event.prompt
    return {
        "timestamp": iso(time.time()),
        "event": event.kind.value,
        "host": event.host,
        "session_id": call.chat.id,
        "tool": tool.host_name if tool else None,
        "detail": "" if call.chat.private else redact.head(detail, _MAX_DETAIL),
        "decision": call.outcome.decision.value,
        "rule": call.outcome.rule,
        "ms": round(seconds * 1000, 3),
    }
