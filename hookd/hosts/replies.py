"""The replies that several hosts share. Most of the JSON began as Claude Code's."""

import json
from typing import Any

from hookd.events import Decision, EventKind, Outcome, Tool
from hookd.protocol.frame import Reply
from hookd.support.text import encodable


def plain(kind: EventKind, outcome: Outcome) -> Reply:
    """Exit 2 with the reason on stderr is the one refusal of a tool that every host obeys."""
    if not outcome.allowed:
        return Reply(2, stderr=outcome.reason.encode())
    return Reply(stdout=outcome.context.encode(errors="replace"))


def claude_style(kind: EventKind, outcome: Outcome, **more: object) -> Reply:
    """Always JSON, as a context that happened to look like JSON would be taken for a reply."""
    is_refusal = outcome.decision is Decision.BLOCK
    keys: dict[str, Any] = {"systemMessage": outcome.notice or None} | halt(outcome)
    own: dict[str, Any] = {"additionalContext": outcome.context or None, **more}
    if outcome.decision is Decision.ASK:
        own |= permission(outcome)
    elif is_refusal and kind is EventKind.PRE_TOOL_USE:
        own |= permission(outcome) if any(keys.values()) else {}
    elif is_refusal and kind is EventKind.PERMISSION_REQUEST:
        own |= denial(outcome)
    elif is_refusal and not outcome.halts:
        keys |= block(outcome)
    said = unless_empty(**keys, hookSpecificOutput=specific(kind, **own))
    return exit_2(outcome, said) if is_refusal and kind is EventKind.PRE_TOOL_USE else said


def exit_2(outcome: Outcome, said: Reply) -> Reply:
    """It holds even if the user's shell prints something before the JSON."""
    return Reply(2, said.stdout, outcome.reason.encode())


def permission(outcome: Outcome) -> dict[str, Any]:
    decision = "ask" if outcome.decision is Decision.ASK else "deny"
    return {"permissionDecision": decision, "permissionDecisionReason": outcome.reason}


def block(outcome: Outcome) -> dict[str, Any]:
    """Refuses a prompt, or keeps a turn going."""
    return {"decision": "block", "reason": outcome.reason}


def halt(outcome: Outcome) -> dict[str, Any]:
    is_halted = outcome.halts and not outcome.allowed
    return {"continue": False, "stopReason": outcome.reason} if is_halted else {}


def denial(outcome: Outcome) -> dict[str, Any]:
    """Answers no to the host's own request for permission."""
    return {"decision": {"behavior": "deny", "message": outcome.reason}}


def specific(event_name: str, **fields: object) -> dict[str, Any] | None:
    said = given(**fields)
    return {"hookEventName": event_name, **said} if said else None


def unless_empty(**fields: object) -> Reply:
    """Those fields that are not None, or else nothing at all."""
    return as_json(said) if (said := given(**fields)) else Reply()


def as_json(document: dict[str, Any]) -> Reply:
    """In ASCII, because Gemini garbles a character that falls across two reads of the pipe."""
    return Reply(stdout=json.dumps(document).encode())


def output_as_text(_: Tool, output: Any) -> str:
    """For the hosts to which a tool's result is one text. Never empty, which they would ignore."""
    if isinstance(output, dict) and isinstance(output.get("stdout"), str):
        output = "\n".join(str(output[key]) for key in ("stdout", "stderr") if output.get(key))
    elif isinstance(output, dict):  # the host's own result, handed back with changes
        texts = (output.get(key) for key in ("llmContent", "output"))
        output = next((each for each in texts if isinstance(each, str)), output)
    words = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    return encodable(words) if words.strip() else "(no output)"


def given(**fields: object) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
