"""What an adapter consists of, and the decoding that all of them share."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from hookd.events import (
    AFTER_TOOL,
    TAKES_CONTEXT,
    Decision,
    Event,
    EventKind,
    Outcome,
    Tool,
    paragraphs,
)
from hookd.paths import Paths
from hookd.protocol import piecewise
from hookd.protocol.frame import Reply, Request
from hookd.support.text import encodable

Payload = Mapping[str, Any]
TOOL_EVENTS = AFTER_TOOL | {EventKind.PRE_TOOL_USE, EventKind.PERMISSION_REQUEST}
TURN_ENDS = frozenset({EventKind.STOP, EventKind.SUBAGENT_STOP})
GATES = frozenset(
    {EventKind.PRE_TOOL_USE, EventKind.PERMISSION_REQUEST, EventKind.USER_PROMPT_SUBMIT}
)
COMMON_EVENTS = {
    kind.value: kind
    for kind in EventKind
    if kind not in (EventKind.CONTEXT_CHANGE, EventKind.STATE_CHANGE)
}
"""Those that Claude Code sends, by its names."""
_DERIVED = EventKind.SESSION_END, EventKind.STATE_CHANGE
_REASON = "Blocked by hookd."
_MAX_ID = 200
_CUT = "\n[hookd cut the rest of this, to fit]"
_MAX_PATH = 4096


class UnknownEvent(Exception):
    """The payload names an event that this host is not known to send."""


class Cap(Struct, frozen=True):
    """How much context a host passes on before it cuts, silently."""

    size: int
    unit: Literal["bytes", "characters"]

    def measure(self, text: str) -> int:
        if text.isascii():
            return len(text)
        if self.unit == "bytes":
            return len(text.encode())
        return len(text.encode("utf-16-le")) // 2  # the hosts that count characters are JavaScript

    def whole_lines(self, text: str, room: int) -> str:
        """As many of the first lines of `text` as fit in `room`."""
        first = self.start(text, room + 1)
        if len(first) == len(text) and self.measure(text) <= room:
            return text
        return first[: max(first.rfind("\n"), 0)]

    def cut(self, text: str, room: int) -> str:
        """Like `whole_lines`, but part of a line is better than nothing, and a cut is marked."""
        if self.measure(text) <= room:
            return text
        room -= len(_CUT)
        return (self.whole_lines(text, room) or self.start(text, room)) + _CUT if room > 0 else ""

    def start(self, text: str, room: int) -> str:
        room = max(room, 0)
        encoding, width = ("utf-8", 1) if self.unit == "bytes" else ("utf-16-le", 2)
        return text[:room].encode(encoding)[: room * width].decode(encoding, "ignore")


def keep_output(tool: Tool, output: object) -> None:
    """The `write_output` of a host that lets no hook replace a result."""


class Dialect(Struct, frozen=True, kw_only=True):
    """How one agent, or one of its engines, talks."""

    name: str
    host: str
    events: Mapping[str, EventKind | None]
    """None marks an event that hookd has no use for."""
    read_tool: Callable[[str, Payload], Tool]
    read_result: Callable[[Tool, Payload], Tool]
    write_reply: Callable[[EventKind, Outcome], Reply]
    """Sees only what `honoured` has let through."""
    context_cap: Cap
    blockable: frozenset[EventKind] = frozenset({EventKind.PRE_TOOL_USE})
    """Where a block has an effect."""
    context_events: frozenset[EventKind] = TAKES_CONTEXT
    """Where it takes text for the model."""
    notice_events: frozenset[EventKind] = frozenset()
    """Where it takes text for the user."""
    refusal_hides_notice: bool = False
    """But not with the refusal of a tool."""
    halt_events: frozenset[EventKind] = frozenset()
    """Where it can be told to end the turn."""
    rewrites_input: bool = False
    rewrites_since: str = ""
    """The first version that does, if older ones are in use. No payload tells the version."""
    ask_voids_rewrite: bool = False
    fixed_keys: frozenset[str] = frozenset()
    """Arguments of its own tools in which it ignores a change."""
    has_common_keys: bool = False
    """Its tools take the very keys that hooks are shown."""
    write_output: Callable[[Tool, Any], Any] = keep_output
    """A hook's replacement for a tool's result, as the host takes it. None if it takes none."""
    can_ask: bool = False
    """An ask reaches a person, and the tool does not run without their yes."""
    may_skip_ask: bool = False
    """But a flag has the host say yes by itself, and the payload does not show it."""
    asks_unannounced: bool = False
    """Between a call's two events it may wait for the user's permission, and not say so."""
    block_cancels_batch: bool = False
    """Calls that have passed may yet not run, if one that was sent with them is refused."""
    own_prompts: str = ""
    """A regular expression for the start of what the host itself sends as a prompt."""
    is_spare: bool = False
    """The event came through a registration that may merely repeat another."""
    shell_tool: str = "Bash"
    silence: Reply = Reply()
    """The answer to an event that is of no interest, or cannot be read."""
    loads_steering: bool = False
    derives_failures: bool = True
    """The host has one after-tool event, so a failure is told from the result."""
    sets_own_title: Callable[[Paths], bool] = lambda _: False
    repeated_id_key: str = ""
    """For a host that announces some calls twice: where the second has the id of the first."""
    shared_server: str = ""
    """An argument that marks a process which runs the hooks of many terminals' chats."""

    def sends(self, kind: EventKind) -> bool:
        """Or hookd derives it."""
        is_derived = kind is EventKind.POST_TOOL_USE_FAILURE and self.derives_failures
        return is_derived or kind in _DERIVED or kind in self.events.values()

    def heeds(self, kind: EventKind, decision: Decision) -> bool:
        """Whether an objection to this event has any effect."""
        return kind in ({EventKind.PRE_TOOL_USE} if decision is Decision.ASK else self.blockable)

    def refuses(self, outcome: Outcome) -> bool:
        """Where it cannot ask, an ask would let the tool run, and so is sent as a block."""
        return outcome.decision is Decision.BLOCK or not (outcome.allowed or self.can_ask)

    def reaches_model(self, kind: EventKind, outcome: Outcome) -> bool:
        """Whether the model would read a context that went with this outcome."""
        if self.refuses(outcome):
            return kind is not EventKind.USER_PROMPT_SUBMIT and not outcome.halts
        return kind in self.context_events

    def shows_notice(self, kind: EventKind, outcome: Outcome) -> bool:
        is_hidden = self.refusal_hides_notice and kind is EventKind.PRE_TOOL_USE
        return kind in self.notice_events and not (is_hidden and self.refuses(outcome))

    def deafened(self) -> "Dialect":
        """For an event whose answer the host no longer waits for."""
        none = frozenset[EventKind]()
        return replace(self, blockable=none, context_events=none, notice_events=none)

    def wrote(self, prompt: str) -> bool:
        return bool(self.own_prompts and re.match(self.own_prompts, prompt))

    def honoured(self, kind: EventKind, outcome: Outcome) -> Outcome:
        """What the host will act on: without what it would ignore, misread or cut."""
        if outcome.allowed and not outcome.context:
            return outcome
        is_halted = outcome.halts and kind in self.halt_events
        if not (outcome.allowed or is_halted or self.heeds(kind, outcome.decision)):
            outcome = replace(outcome, decision=Decision.ALLOW, rule="")
        cap, is_read = self.context_cap, self.reaches_model(kind, outcome)
        context = cap.cut(encodable(outcome.context), cap.size) if is_read else ""
        if outcome.allowed:
            return replace(outcome, context=context)
        # Some hosts ignore a refusal whose reason is empty, or is not valid Unicode.
        reason = encodable(outcome.reason.strip())
        if not self.refuses(outcome):
            return replace(outcome, reason=reason or _REASON, context=context)
        reason = paragraphs(reason, context) or _REASON
        refusal = replace(outcome, decision=Decision.BLOCK, reason=reason, halts=is_halted)
        return replace(refusal, context="", updated_input=None)

    def decode(self, name: str, payload: Payload, request: Request) -> Event | None:
        if name not in self.events:
            raise UnknownEvent
        if (kind := self.events[name]) is None:
            return None
        if kind is EventKind.USER_PROMPT_SUBMIT and payload.get("agent_id"):
            return None  # the model wrote this to a subagent, and must not approve its own calls
        tool = None
        if kind in TOOL_EVENTS:
            tool = self.read_tool(text(payload, "tool_name"), arguments_in(payload))
        if tool and kind in AFTER_TOOL:
            tool = self.read_result(replace(tool, response=payload.get("tool_response")), payload)
            if kind is EventKind.POST_TOOL_USE_FAILURE and tool.failure is None:
                tool = replace(tool, failure=text(payload, "error"))
            elif tool.failure is not None and self.derives_failures:
                kind = EventKind.POST_TOOL_USE_FAILURE
        cwd = text(payload, "cwd")[:_MAX_PATH].replace("\0", "")
        if not cwd.startswith("/"):
            cwd = os.path.normpath(os.path.join(request.cwd or "/", cwd))
        session_id = payload.get("session_id")
        if session_id == "" or not isinstance(session_id, str | int):
            session_id = encodable(request.env.get("KIRO_SESSION_ID") or "")  # also in its children
        return Event(
            kind=kind,
            host=self.host,
            session_id=str(session_id)[:_MAX_ID],
            cwd=cwd,
            prompt=text(payload, "prompt"),
            tool=tool,
            payload=payload,
            stop_hook_active=bool(payload.get("stop_hook_active") or payload.get("loop_count")),
        )


def text(source: object, *keys: str) -> str:
    """The first of `keys` that holds text. Agents send nulls and surprises."""
    if isinstance(source, dict):
        for key in keys:
            if (value := source.get(key)) and isinstance(value, str):
                return value
    return ""


def exit_code(value: object) -> int | None:
    """What an agent sent as an exit status, if it can be one."""
    return value if type(value) is int and abs(value) < 2**31 else None


def asks_permission(event: Event) -> bool:
    """Whether the host says that it waits for the user's yes."""
    if event.kind is EventKind.NOTIFICATION:
        return "permission" in text(event.payload, "notification_type").lower()
    return event.kind is EventKind.PERMISSION_REQUEST


def subagent(event: Event) -> str:
    """The id of the subagent that an event is about, where the host tells."""
    named = text(event.payload, "agent_id", "subagent_id")[:_MAX_ID]
    return named or ("unnamed" if event.kind is EventKind.SUBAGENT_STOP else "")


def last_number(pattern: re.Pattern[str], output: str) -> int | None:
    """The exit status that a host appended to a tool's output."""
    found = pattern.findall(output[-300:])
    return int(found[-1]) if found else None


def finished(tool: Tool, exit_status: int | None, output: str, *, failed: bool = False) -> Tool:
    return replace(tool, exit_status=exit_status, failure=output if failed or exit_status else None)


def arguments_in(payload: Payload) -> Payload:
    """A tool's input, which is sometimes JSON in a string, and sometimes a bare command."""
    if isinstance(value := payload.get("tool_input"), str):
        try:
            decoded = piecewise.decode(value.encode())
        except ValueError:
            decoded = value
        value = decoded if isinstance(decoded, dict | str) else value
    if isinstance(value, dict):
        return value
    return {"command": value} if isinstance(value, str | list) else {}
