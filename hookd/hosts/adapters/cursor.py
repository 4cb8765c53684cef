"""Cursor, as an editor and as a CLI. It runs Claude Code's hooks too, with payloads of its own."""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from hookd.errors import DocumentError
from hookd.events import AFTER_TOOL, TAKES_CONTEXT, EventKind, Outcome, Tool
from hookd.hosts import replies, tools
from hookd.hosts.dialect import (
    TURN_ENDS,
    Cap,
    Dialect,
    Payload,
    exit_code,
    finished,
    last_number,
    text,
)
from hookd.hosts.host import Host, Installer, Reading
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject, Registration, command_line
from hookd.paths import Paths, is_within
from hookd.protocol import piecewise
from hookd.protocol.frame import Reply, Request
from hookd.support.diagnosis import Diagnosis, problem
from hookd.support.jsonfile import JsonFile

_EVENTS = {
    "sessionStart": EventKind.SESSION_START,
    "beforeSubmitPrompt": EventKind.USER_PROMPT_SUBMIT,
    "preToolUse": EventKind.PRE_TOOL_USE,
    "postToolUse": EventKind.POST_TOOL_USE,
    "postToolUseFailure": EventKind.POST_TOOL_USE_FAILURE,
    "subagentStop": EventKind.SUBAGENT_STOP,
    "preCompact": EventKind.PRE_COMPACT,
    "stop": EventKind.STOP,
    "sessionEnd": EventKind.SESSION_END,
}
# hookd registers none of these, as `preToolUse` comes before each. A user may.
_FOR_ONE_TOOL = {
    "beforeShellExecution": "Shell",
    "beforeReadFile": "Read",
    "beforeMCPExecution": "",
}
_UNUSED = (
    *("afterShellExecution", "afterMCPExecution", "afterFileEdit", "beforeTabFileRead"),
    *("afterTabFileEdit", "afterAgentResponse", "afterAgentThought", "subagentStart"),
    "workspaceOpen",
)
_SHARED_WITH = "claude"
_SILENCE = Reply(stdout=b"{}")  # Nothing at all counts as a failed hook.
_EXIT_CODE = re.compile(r"\ACommand failed with exit code (-?\d{1,9})\Z")


def read_tool(name: str, arguments: Payload) -> Tool:
    path = text(arguments, "file_path", "path")
    match name:
        case "Shell":
            return tools.shell(name, arguments, text(arguments, "cwd", "working_directory"))
        case "Write":  # An edit too arrives as the whole new file.
            return tools.write(name, path, text(arguments, "content", "contents"))
        case "StrReplace" | "Edit":
            old, new = text(arguments, "old_string"), text(arguments, "new_string")
            return tools.edit(name, path, old, new, replace_all=arguments.get("replace_all"))
        case "Delete":
            return tools.delete(name, path)
        case "Read":
            return tools.read(name, arguments, [path])
        case "List" | "ReadLints":
            return Tool(name="Glob", host_name=name, input=arguments)
    return tools.other(name, arguments)


def read_result(tool: Tool, payload: Payload) -> Tool:
    if error := text(payload, "error_message"):
        return finished(tool, last_number(_EXIT_CODE, error), error, failed=True)
    response = payload.get("tool_output")
    if tool.command is not None and isinstance(response, str):
        with contextlib.suppress(ValueError):
            response = piecewise.decode(response.encode())
    status = exit_code(response.get("exitCode")) if isinstance(response, dict) else None
    return finished(replace(tool, response=response), status, text(response, "output", "stdout"))


def _write_output(tool: Tool, output: object) -> object:
    return output if tool.host_name.startswith("MCP:") and tool.failure is None else None


def _write_reply(kind: EventKind, outcome: Outcome) -> Reply:
    """Never `permission: allow`, which might lift Cursor's own prompt."""
    if outcome.allowed:
        said = replies.unless_empty(
            additional_context=outcome.context or None,
            updated_input=outcome.updated_input,
            updated_mcp_tool_output=outcome.updated_output,
        )
        return said if said.stdout else _SILENCE
    if kind is EventKind.USER_PROMPT_SUBMIT:
        return replies.as_json({"continue": False, "user_message": outcome.reason})
    if kind in TURN_ENDS:
        return replies.as_json({"followup_message": outcome.reason})
    return replies.plain(kind, outcome)


DIALECT = Dialect(
    name="cursor",
    host="cursor",
    events={
        **_EVENTS,
        **dict.fromkeys(_FOR_ONE_TOOL, EventKind.PRE_TOOL_USE),
        **dict.fromkeys(_UNUSED),
    },
    read_tool=read_tool,
    read_result=read_result,
    write_reply=_write_reply,
    context_cap=Cap(10_000, "characters"),  # More is dropped whole.
    blockable=TURN_ENDS | {EventKind.USER_PROMPT_SUBMIT, EventKind.PRE_TOOL_USE},
    context_events=TAKES_CONTEXT | AFTER_TOOL | {EventKind.PRE_TOOL_USE},
    rewrites_input=True,
    fixed_keys=frozenset({"content", "contents", "old_string", "new_string", "replace_all"}),
    write_output=_write_output,
    can_ask=False,  # `preToolUse` accepts an ask, and runs the tool.
    asks_unannounced=True,
    shell_tool="Shell",
    silence=_SILENCE,
)


def _workspace(payload: Payload, request: Request, paths: Paths) -> str:
    """Hooks run in the folder of their file, and `cwd` is a command's own, or empty."""
    listed = payload.get("workspace_roots")
    roots = tools.paths(listed if isinstance(listed, list) else [])
    place = text(payload, "cwd") or text(payload.get("tool_input"), "file_path")
    fitting = [root for root in roots if is_within(place, root)] or roots[:1]
    otherwise = text(payload, "cwd") or request.env.get("CURSOR_PROJECT_DIR") or str(paths.home)
    return max(fitting, key=len, default=otherwise)


class Cursor(Host):
    name, title, program = "cursor", "Cursor", "cursor-agent"
    dialects = (DIALECT,)
    shared_files = (".cursor/hooks.json",)
    file_names = ("hooks.json",)
    also_runs = _SHARED_WITH

    def claims(self, payload: Payload, request: Request) -> bool:
        """Others may come to send its keys, and Kiro's older engines have two of its events."""
        is_shared = request.option("--host") == _SHARED_WITH and "workspace_roots" in payload
        is_marked = is_shared or "cursor_version" in payload
        return is_marked and self.event_name(payload, request) in DIALECT.events

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        if text(payload, "failure_type") == "permission_denied":
            return DIALECT, None  # A hook refused the call, so nothing ran.
        is_spare = name in _FOR_ONE_TOOL or request.option("--host") != _SHARED_WITH
        dialect = replace(DIALECT, is_spare=is_spare)
        if text(payload, "status") in ("aborted", "error"):
            dialect = replace(dialect, blockable=dialect.blockable - TURN_ENDS)
        if name in _FOR_ONE_TOOL:
            dialect = replace(dialect, context_events=frozenset(), rewrites_input=False)
        common = {
            **payload,
            "session_id": text(payload, "conversation_id", "session_id"),
            "cwd": _workspace(payload, request, paths),
        }
        if tool_name := _FOR_ONE_TOOL.get(name):
            keys = "command", "cwd", "file_path"
            arguments = {key: payload[key] for key in keys if key in payload}
            common |= {"tool_name": tool_name, "tool_input": arguments}
        elif name in _FOR_ONE_TOOL:
            common["tool_name"] = f"MCP:{text(payload, 'tool_name')}"
        if not (event := dialect.decode(name, common, request)):
            return dialect, None
        tool = event.tool
        if tool and tool.command and not tool.cwd:
            tool = replace(tool, cwd=text(payload, "cwd") or None)
        return dialect, replace(event, tool=tool, payload=payload)

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        """Cursor drops an entry of Claude Code's only if one of its own has the same command."""
        command = command_line(shim, "--host", _SHARED_WITH)
        entry: JsonObject = {"command": command, "timeout": HOST_TIMEOUT_SECONDS}
        hooks = {event: dict(entry) for event in _EVENTS}
        for event in ("stop", "subagentStop"):
            hooks[event] |= {"loop_limit": None}  # hookd has a limit of its own
        path, skeleton = _hook_file(paths), {"version": 1}
        return [Registration(path=path, dialect=self.name, hooks=hooks, skeleton=skeleton)]

    def install(self, plan: Installer, names: list[str], ask: Callable[[str], bool]) -> list[str]:
        return [f"{each.message}. To fix it: {each.fix}" for each in self.diagnose(plan.paths, "")]

    def diagnose(self, paths: Paths, cwd: str) -> Iterable[Diagnosis]:
        path = _hook_file(paths)
        try:
            document = JsonFile(path).document
        except DocumentError:
            return  # The check of the registration reports that.
        if document and type(document.get("version")) is not int:
            message = f"Cursor ignores {path}, which has no version number"
            yield problem("hooks", message, 'put "version": 1 in it')
        hooks = document.get("hooks")
        if isinstance(hooks, dict) and (unknown := hooks.keys() - DIALECT.events):
            message = f"Cursor ignores all of {path} if it does not know `{min(unknown)}`"
            yield problem("hooks", message, "check that event's spelling, or remove it")

    def sample_payload(self, dialect: Dialect, command: str) -> JsonObject:
        return {**super().sample_payload(dialect, command), "cursor_version": "0"}


HOST = Cursor()


def _hook_file(paths: Paths) -> Path:
    return paths.home / ".cursor" / "hooks.json"
