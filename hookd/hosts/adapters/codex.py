"""OpenAI's Codex CLI."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, Decision, Event, EventKind, Outcome, Tool
from hookd.hosts import replies, tools
from hookd.hosts.adapters import patch
from hookd.hosts.dialect import (
    COMMON_EVENTS,
    GATES,
    TURN_ENDS,
    Cap,
    Dialect,
    Payload,
    finished,
    text,
)
from hookd.hosts.host import Host, Reading
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, Registration, folder, group
from hookd.paths import Paths
from hookd.protocol.frame import Reply, Request

_NEVER_SENT = EventKind.POST_TOOL_USE_FAILURE, EventKind.NOTIFICATION
_EVENTS = {name: kind for name, kind in COMMON_EVENTS.items() if kind not in _NEVER_SENT}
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
    """One key that Codex does not expect voids the whole reply."""
    if outcome.updated_output is not None:  # the reason for a block takes the result's place
        outcome = replace(outcome, decision=Decision.BLOCK, reason=outcome.updated_output)
    if outcome.updated_input is not None:
        # It takes no rewrite without an `allow`, which does not lift its own request for approval.
        rewrite = {"permissionDecision": "allow", "updatedInput": outcome.updated_input}
        return replies.claude_style(kind, outcome, **rewrite)
    # The reply must name the event that Codex sent, not the failure derived from it.
    return replies.claude_style(EventKind.POST_TOOL_USE if kind in AFTER_TOOL else kind, outcome)


DIALECT = Dialect(
    name="codex",
    host="codex",
    events={**_EVENTS, **dict.fromkeys(_UNUSED)},
    read_tool=read_tool,
    read_result=read_result,
    write_reply=_write_reply,
    context_cap=Cap(10_000, "bytes"),
    blockable=TURN_ENDS | GATES,
    context_events=TAKES_CONTEXT | AFTER_TOOL | {EventKind.PRE_TOOL_USE},
    notice_events=TAKES_CONTEXT | AFTER_TOOL | GATES | {EventKind.STOP, EventKind.PRE_COMPACT},
    refusal_hides_notice=True,
    rewrites_input=True,
    fixed_keys=frozenset({"workdir"}),
    write_output=replies.output_as_text,
    repeated_id_key="parent_tool_use_id",
    shared_server="app-server",
)


def _in_workspace(event: Event, call: Tool) -> Event:
    """Codex repeats `cd sub && apply_patch` as a patch made in `sub`. The chat has not moved."""
    workspace = text(event.payload, "workspace_cwd")
    if not workspace.startswith("/") or "\0" in workspace or workspace == event.cwd:
        return event
    moved = patch.tool(call.host_name, call.input["patch"], event.cwd)
    call = replace(call, input=moved.input, writes=moved.writes, deletes=moved.deletes)
    return replace(event, cwd=workspace, tool=call)


class Codex(Host):
    name, title, program = "codex", "Codex CLI", "codex"
    dialects = (DIALECT,)
    after_install = (
        "Codex skips hooks that you have not trusted, and `codex exec` does so without a word.\n"
        "Start `codex`, enter /hooks and trust hookd's. Do so again if an install changes them."
    )
    # config.toml says which hooks are trusted.
    shared_files = (".codex/hooks.json", ".codex/config.toml")
    file_names = ("hooks.json",)

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        dialect, event = super().read(name, payload, request, paths)
        if event and event.tool and event.tool.host_name == "apply_patch":
            event = _in_workspace(event, event.tool)
        return dialect, event

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        """Any change to an entry, even to its timeout, costs it the user's trust."""
        path = folder(env, "CODEX_HOME", paths.home / ".codex") / "hooks.json"
        hooks = {event: group(shim, self.name, HOST_TIMEOUT_SECONDS) for event in _EVENTS}
        hooks[EventKind.SESSION_END.value] = group(shim, self.name, _SESSION_END_SECONDS)
        return [Registration(path=path, dialect=self.name, hooks=hooks, shell="bash")]


HOST = Codex()
