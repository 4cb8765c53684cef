"""Links the events before and after one use of a tool."""

import math
import time
from collections import deque
from itertools import islice

from msgspec import Struct

from hookd.events import AFTER_TOOL, Event, EventKind, Tool
from hookd.guard.effects import Effects
from hookd.hosts.dialect import Dialect, asks_permission, text
from hookd.store.approvals import fingerprint

_TURN_BOUNDS = frozenset({EventKind.USER_PROMPT_SUBMIT, EventKind.STOP, EventKind.SESSION_END})
_COMPARED = 2000


class ToolCall(Struct, eq=False, weakref=True):
    id: str
    """Made from the host's id for it. Where there is none, the id of its first request."""
    chat: str
    tool: str
    is_command: bool
    likeness: dict[int, int]
    """From a hash of its subject to one of its other arguments, for hosts that have no ids."""
    effects: Effects | None = None
    """What the guard found that it does."""
    way_back: str = ""
    """For the user: how to undo it."""
    was_weighed: bool = False
    """Undo was asked what it would destroy, so the user may be told of the way back."""
    approved_rule: str | None = None
    """The rule that a second announcement of it is let off."""
    approved_as: str = ""
    """The fingerprint under which the user approved it."""
    was_asked: bool = False
    """The user was asked about it, and nothing has shown yet that it ran."""
    may_be_asked: bool = True
    """False once this process has let it start without a question."""
    started: float = 0
    ended: float = math.inf
    clock: float | None = None
    """The start again, on a clock that stands still while the machine sleeps."""
    was_held: bool = False
    """The time since its start may have gone on the user, or on other calls of its batch."""
    may_be_held: bool = False
    """Its host would not say so."""

    def goes_by(self, tool: Tool) -> None:
        """Hosts differ in whether they report the end of a rewritten call in its new words."""
        self.likeness |= _likeness(tool)


class ToolCalls:
    def __init__(self) -> None:
        self._running: dict[str, deque[ToolCall]] = {}
        """By chat, the latest first: of equal calls, an earlier one may have been declined."""
        self._ended: deque[ToolCall] = deque(maxlen=32)
        self._announcing: set[str] = set()
        """The dialects that have been heard to ask for permission, as only some versions say."""

    def recent(self) -> list[ToolCall]:
        """Those that are running or have just ended. Any thread may ask."""
        return [each for calls in [*self._running.values(), self._ended] for each in list(calls)]

    def of(self, request_id: str, chat: str, event: Event, dialect: Dialect) -> ToolCall | None:
        """The tool call that an event is about. The event may be the end of it, or of its turn."""
        if asks_permission(event):
            self._announcing.add(dialect.name)
            for each in self._running.get(chat, ()):
                each.was_held = True
        if (tool := event.tool) is None:
            for each in self._running.pop(chat, ()) if event.kind in _TURN_BOUNDS else ():
                self._end(each)
            return None
        repeated = text(event.payload, dialect.repeated_id_key)
        host_id = (repeated or text(event.payload, "tool_use_id"))[:_COMPARED]
        call_id = fingerprint(chat, host_id) if host_id else request_id
        is_command, likeness = tool.command is not None, _likeness(tool)
        found = ToolCall(call_id, chat, tool.host_name[:200], is_command, likeness)
        if event.kind is EventKind.PRE_TOOL_USE and not repeated:
            return found
        running = self._running.get(chat) or deque()
        if host_id:
            alike = [each for each in running if each.id == call_id]
        else:
            alike = [each for each in running if likeness.keys() <= each.likeness.keys()]
        found = max(
            alike, key=lambda each: likeness.items() <= each.likeness.items(), default=found
        )
        if event.kind in AFTER_TOOL:
            if alike:
                running.remove(found)
            found.was_asked = False
            self._end(found)
        return found

    def start(self, tool_call: ToolCall, dialect: Dialect, *, was_asked: bool) -> None:
        tool_call.may_be_held = dialect.asks_unannounced and dialect.name not in self._announcing
        tool_call.was_asked = tool_call.may_be_asked = was_asked
        tool_call.was_held |= was_asked
        if tool_call.clock is None:
            tool_call.started, tool_call.clock = time.time(), time.monotonic()
            running = self._running.setdefault(tool_call.chat, deque(maxlen=64))
            if running:  # Any before the latest were marked when that one began.
                running[0].was_held = tool_call.was_held = True
            running.appendleft(tool_call)

    def _end(self, tool_call: ToolCall) -> None:
        tool_call.ended = time.time()
        self._ended.append(tool_call)


def _likeness(tool: Tool) -> dict[int, int]:
    arguments = islice(tool.input.values(), 0 if tool.command else 16)
    plain = [str(each)[:_COMPARED] for each in arguments if isinstance(each, str | int)]
    return {hash((tool.name, tool.subject[:_COMPARED])): hash(frozenset([tool.cwd, *plain]))}
