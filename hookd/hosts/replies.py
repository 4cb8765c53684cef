"""The replies that several hosts share. Most of the JSON began as Claude Code's."""

import json
from typing import Any

from hookd.events import Decision, EventKind, Outcome
from hookd.protocol.frame import Reply


def plain(kind: EventKind, outcome: Outcome) -> Reply:
    """Exit 2 with the reason on stderr is the one refusal of a tool that every host obeys."""
    if not outcome.allowed:
        return Reply(2, stderr=outcome.reason.encode())
    return Reply(stdout=outcome.context.encode(errors="replace"))


def claude_style(kind: EventKind, outcome: Outcome) -> Reply:
    if outcome.allowed:
        return no_objection(kind, outcome)
    if outcome.decision is Decision.ASK:
        return specific(kind, permissionDecision="ask", permissionDecisionReason=outcome.reason)
    if kind is EventKind.PRE_TOOL_USE:
        return plain(kind, outcome)
    if kind is EventKind.PERMISSION_REQUEST:
        return specific(kind, **denial(outcome))
    if kind in (EventKind.POST_TOOL_USE, EventKind.POST_TOOL_USE_FAILURE):
        return context(kind, outcome.reason)
    return block(outcome)


def no_objection(event_name: str, outcome: Outcome) -> Reply:
    return context(event_name, outcome.context, outcome.notice)


def context(event_name: str, text: str, notice: str = "") -> Reply:
    """As JSON, because plain text that happens to look like JSON would be taken for a reply."""
    for_model = text and {"hookEventName": event_name, "additionalContext": text}
    return unless_empty(hookSpecificOutput=for_model, systemMessage=notice)


def unless_empty(**fields: object) -> Reply:
    """Those fields that say something, or else nothing at all."""
    said = {key: value for key, value in fields.items() if value}
    return as_json(said) if said else Reply()


def block(outcome: Outcome) -> Reply:
    """Refuses a prompt, or keeps a turn going."""
    return as_json({"decision": "block", "reason": outcome.reason})


def denial(outcome: Outcome) -> dict[str, Any]:
    """Answers no to the host's own request for permission."""
    return {"decision": {"behavior": "deny", "message": outcome.reason}}


def specific(event_name: str, **fields: object) -> Reply:
    return as_json({"hookSpecificOutput": {"hookEventName": event_name, **fields}})


def as_json(document: dict[str, Any]) -> Reply:
    """In ASCII, because Gemini garbles a character that falls across two reads of the pipe."""
    return Reply(stdout=json.dumps(document).encode())
