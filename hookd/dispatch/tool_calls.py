"""Links the events before and after one use of a tool."""

import math
import time
from collections import deque
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from hookd.events import AFTER_TOOL, Event, EventKind
from hookd.guard.effects import Effects
from hookd.hosts.dialect import Dialect, text
from hookd.store.approvals import fingerprint

_TURN_BOUNDS = frozenset({EventKind.USER_PROMPT_SUBMIT, EventKind.STOP, EventKind.SESSION_END})
_COMPARED = 2000


class ToolCall(Struct, eq=False):
    id: str
    """Made from the host's id for it. Where there is none, the id of its first request."""
    chat: str
    tool: str
    is_command: bool
    subject: int
    arguments: int
    """Hashes, to tell calls apart where the host has no ids."""
    effects: Effects | None = None
    """What the guard found that it does."""
    approved_rule: str | None = None
    was_asked: bool = False
    """The user was asked about it, so it may never run."""
    started: float = 0
    ended: float = math.inf
    clock: float | None = None
    """The start again, on a clock that stands still while the machine sleeps."""


class ToolCalls:
    def __init__(self) -> None:
        self._running: deque[ToolCall] = deque(maxlen=256)
        self._ended: deque[ToolCall] = deque(maxlen=32)

    def __iter__(self) -> Iterator[ToolCall]:
        """Those that are running or have just ended. Any thread may ask."""
        return iter({*self._running, *self._ended})

    def of(self, request_id: str, chat: str, event: Event, dialect: Dialect) -> ToolCall | None:
        """The tool call that an event is about. The event may be the end of it, or of its turn."""
        if (tool := event.tool) is None:
            for each in self._running if event.kind in _TURN_BOUNDS else ():
                if each.chat == chat:
                    each.ended = min(each.ended, time.time())
            return None
        repeated = text(event.payload, dialect.repeated_id_key)
        host_id = (repeated or text(event.payload, dialect.call_id_key))[:_COMPARED]
        plain = (each for each in islice(tool.input.values(), 16) if isinstance(each, str | int))
        found = ToolCall(
            fingerprint(chat, host_id) if host_id else request_id,
            chat,
            tool.host_name[:200],
            tool.command is not None,
            hash((chat, tool.name, tool.subject[:_COMPARED])),
            hash(frozenset(str(each)[:_COMPARED] for each in plain)),
        )
        if event.kind is not EventKind.PRE_TOOL_USE or repeated:
            found = self._earlier(found, by_id=bool(host_id)) or found
        if event.kind in AFTER_TOOL:
            if found in self._running:
                self._running.remove(found)
            found.ended = time.time()
            self._ended.append(found)
        return found

    def start(self, tool_call: ToolCall, *, was_asked: bool) -> None:
        tool_call.was_asked = was_asked
        if tool_call.clock is None:
            tool_call.started, tool_call.clock = time.time(), time.monotonic()
            self._running.append(tool_call)

    def _earlier(self, wanted: ToolCall, *, by_id: bool) -> ToolCall | None:
        # The latest first: of equal calls, an earlier one may have been declined without a word.
        latest = reversed(self._running)
        if by_id:
            return next((each for each in latest if each.id == wanted.id), None)
        alike = (each for each in latest if each.subject == wanted.subject)
        return max(alike, key=lambda each: each.arguments == wanted.arguments, default=None)
