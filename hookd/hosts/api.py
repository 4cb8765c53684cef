"""hookd's own format, HookInput in and HookOutput out: for the socket API and the client."""

from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, Decision, EventKind, Outcome, Tool
from hookd.hosts import replies, tools
from hookd.hosts.adapters import claude, gemini
from hookd.hosts.adapters.kiro import tools as kiro
from hookd.hosts.dialect import GATES, TOOL_EVENTS, TURN_ENDS, Cap, Dialect, Payload, text
from hookd.hosts.host import Host, Reading
from hookd.paths import Paths
from hookd.protocol.frame import Reply, Request
from hookd.support import timestamps

_FILE_WRITE = "PreFileWrite"
TRIGGERS = {kind.value: kind for kind in EventKind} | {
    _FILE_WRITE: EventKind.PRE_TOOL_USE,
    "WorkComplete": EventKind.STOP,
}


def check_trigger(trigger: str) -> None:
    if trigger not in TRIGGERS:
        raise ValueError(f"unknown event {trigger!r}; use one of: {', '.join(TRIGGERS)}")


def _read_tool(name: str, arguments: Payload) -> Tool:
    """The tool names of Claude Code, Kiro and Gemini are all understood."""
    path = text(arguments, "file_path", "path")
    match name.lower():
        case "bash":
            return tools.shell(name, arguments, text(arguments, "cwd"))
        case "write" if name == "Write":
            return tools.write(name, path, text(arguments, "content"))
        case "edit":
            old, new = text(arguments, "old_string"), text(arguments, "new_string")
            return tools.edit(name, path, old, new, replace_all=arguments.get("replace_all"))
        case "read" if path:
            return tools.read(name, arguments, [path])
        case "delete":
            return tools.delete(name, path)
    readings = (host.read_tool(name, arguments) for host in (kiro, claude, gemini))
    understood = (tool for tool in readings if tool.subject or tool.name == tools.SHELL)
    return next(understood, None) or tools.other(name, arguments)


def output(outcome: Outcome) -> dict[str, Any]:
    """The HookOutput for an outcome."""
    result: dict[str, Any] = {"continue": outcome.allowed}
    if not outcome.allowed:
        result |= {"decision": outcome.decision.value, "message": outcome.reason}
    data = replies.given(
        context=outcome.context or None,
        rule=None if outcome.allowed else outcome.rule or None,
        notice=outcome.notice or None,
        updated_input=outcome.updated_input,
        updated_output=outcome.updated_output,
    )
    if data:
        result["data"] = data
    return result


def outcome_of(result: Payload) -> Outcome:
    """The reverse of `output`."""
    data = result.get("data", {})
    decision = Decision(result.get("decision", Decision.ALLOW))
    context, rule, notice = (text(data, key) for key in ("context", "rule", "notice"))
    rewrites = data.get("updated_input"), data.get("updated_output")
    return Outcome(decision, text(result, "message"), context, rule, notice, *rewrites)


def _write_reply(kind: EventKind, outcome: Outcome) -> Reply:
    stdout = msgspec.json.encode(output(outcome)) + b"\n"
    if outcome.decision is Decision.BLOCK:
        return Reply(2, stdout, outcome.reason.encode())
    return Reply(0, stdout)


API = Dialect(
    name="api",
    host="api",
    events=TRIGGERS,
    read_tool=_read_tool,
    read_result=kiro.read_result,
    write_reply=_write_reply,
    context_cap=Cap(1 << 20, "bytes"),
    blockable=TURN_ENDS | GATES,
    context_events=TAKES_CONTEXT | AFTER_TOOL | {EventKind.PRE_TOOL_USE},
    notice_events=frozenset(EventKind),
    rewrites_input=True,
    has_common_keys=True,
    write_output=lambda _, output: output,
    can_ask=True,
    derives_failures=False,
)


def is_hook_input(payload: Payload) -> bool:
    # Some hosts have a `trigger` key of their own, beside the event's name.
    return "trigger" in payload and "hook_event_name" not in payload


def read(payload: Payload, request: Request) -> Reading:
    trigger = text(payload, "trigger")
    spelt_out = {**payload, "hook_event_name": trigger}
    if trigger == EventKind.STATE_CHANGE:
        spelt_out = _made_up_change(text(payload, "state") or "waiting", payload) | spelt_out
    if TRIGGERS.get(trigger) not in TOOL_EVENTS:
        return API, API.decode(trigger, spelt_out, request)
    shorthands = {key: payload[key] for key in ("command", "file_path") if payload.get(key)}
    if isinstance(arguments := payload.get("tool_input") or {}, dict):
        spelt_out["tool_input"] = shorthands | arguments
    if not payload.get("tool_name"):
        writes = trigger == _FILE_WRITE or list(shorthands) == ["file_path"]
        spelt_out["tool_name"] = "Write" if writes else tools.SHELL
    event = API.decode(trigger, spelt_out, request)
    if event and event.tool and not event.tool.subject and "command" in shorthands:
        as_shell = API.decode(trigger, spelt_out | {"tool_name": tools.SHELL}, request)
        assert as_shell and as_shell.tool  # it runs a command, whatever its name
        event = replace(as_shell, tool=replace(as_shell.tool, host_name=event.tool.host_name))
    return API, event


def _made_up_change(state: str, payload: Payload) -> dict[str, Any]:
    """For trying a plugin: the keys that a real one has."""
    pending = {"command": text(payload, "command") or "git push --force", "rule": ""}
    return {
        "state": state,
        "previous_state": "waiting" if state == "working" else "working",
        "title": "Fixing auth bug",
        "reason": "This is a test",
        "pending": pending if state == "waiting" else None,
        "pane": None,
        "private": False,
        "timestamp": timestamps.now(),
    }


class _Api(Host):
    dialects = (API,)

    def event_name(self, payload: Payload, request: Request) -> str:
        return text(payload, "trigger")

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        return read(payload, request)


HOST = _Api()
