"""OpenAI's Codex CLI."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hookd.events import AFTER_TOOL, Event, EventKind, Outcome, Tool
from hookd.hosts import patch, replies, tools
from hookd.hosts.dialect import TURN_ENDS, Cap, Dialect, Payload, finished, text
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, Registration, folder, group
from hookd.paths import Paths
from hookd.protocol.frame import Reply, Request

NAME = "codex"
TITLE = "Codex CLI"
PROGRAM = "codex"
AFTER_INSTALL = (
    "Codex skips hooks that you have not trusted, and `codex exec` does so without a word.\n"
    "Start `codex`, enter /hooks and trust hookd's. Do so again if an install changes them."
)

_EVENTS = {
    kind.value: kind
    for kind in (
        EventKind.SESSION_START,
        EventKind.USER_PROMPT_SUBMIT,
        EventKind.PRE_TOOL_USE,
        EventKind.PERMISSION_REQUEST,
        EventKind.POST_TOOL_USE,
        EventKind.SUBAGENT_STOP,
        EventKind.PRE_COMPACT,
        EventKind.STOP,
        EventKind.SESSION_END,
    )
}
_UNUSED = ("PostCompact", "SubagentStart", "Interrupt")
_SESSION_END_SECONDS = 3  # the most that Codex accepts
_EXIT_CODE = re.compile(r"Exit code: (-?\d{1,9})\nWall time: ")


def read_tool(name: str, arguments: Payload) -> Tool:
    match name:
        case "Bash":
            return patch.within(tools.shell(name, arguments, text(arguments, "workdir")))
        case "apply_patch":
            words = arguments.get("command")
            last_word = words[-1] if isinstance(words, list) and words else ""
            return patch.tool(name, text(arguments, "command", "input", "patch") or str(last_word))
        case "view_image":
            return tools.read(name, arguments, [arguments.get("path")])
    return tools.other(name, arguments)


def read_result(tool: Tool, payload: Payload) -> Tool:
    """A patch reports its exit status. A command's result is only what it printed."""
    if tool.host_name == "apply_patch" and isinstance(tool.response, str):
        found = _EXIT_CODE.match(tool.response)
        return finished(tool, int(found[1]) if found else None, tool.response)
    return tool


def _write_reply(kind: EventKind, outcome: Outcome) -> Reply:
    """The reply must name the event that Codex sent, not the failure derived from it."""
    return replies.claude_style(EventKind.POST_TOOL_USE if kind in AFTER_TOOL else kind, outcome)


DIALECT = Dialect(
    name=NAME,
    host=NAME,
    events={**_EVENTS, **dict.fromkeys(_UNUSED)},
    read_tool=read_tool,
    read_result=read_result,
    write_reply=_write_reply,
    context_cap=Cap(10_000, "bytes"),
    blockable=AFTER_TOOL
    | TURN_ENDS
    | {EventKind.PRE_TOOL_USE, EventKind.PERMISSION_REQUEST, EventKind.USER_PROMPT_SUBMIT},
    call_ids=lambda payload: (text(payload, "tool_use_id"), text(payload, "parent_tool_use_id")),
    shared_server="app-server",
)
DIALECTS = (DIALECT,)


def read(payload: Payload, request: Request, paths: Paths) -> tuple[Dialect, Event | None]:
    event = DIALECT.decode(payload, request)
    if event and event.tool and event.tool.host_name == "apply_patch":
        event = _in_workspace(event, event.tool)
    return DIALECT.at(payload), event


def _in_workspace(event: Event, call: Tool) -> Event:
    """Codex repeats `cd sub && apply_patch` as a patch made in `sub`. The chat has not moved."""
    workspace = text(event.payload, "workspace_cwd")
    if not workspace.startswith("/") or "\0" in workspace or workspace == event.cwd:
        return event
    moved = patch.tool(call.host_name, call.input["patch"], event.cwd)
    call = replace(call, input=moved.input, writes=moved.writes, deletes=moved.deletes)
    return replace(event, cwd=workspace, tool=call)


def registrations(paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
    """Any change to an entry, even to its timeout, costs it the user's trust."""
    path = folder(env, "CODEX_HOME", paths.home / ".codex") / "hooks.json"
    hooks = {event: group(shim, NAME, HOST_TIMEOUT_SECONDS) for event in _EVENTS}
    hooks[EventKind.SESSION_END.value] = group(shim, NAME, _SESSION_END_SECONDS)
    return [Registration(path=path, dialect=NAME, hooks=hooks, shell="bash")]


def sample_payload(dialect: str, command: str) -> dict[str, Any]:
    """What the host sends before it runs `command`."""
    arguments = {"command": command}
    return {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": arguments}
