"""Kiro CLI: the V1 and V2 engines, which run hooks from an agent file, and V3."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.events import Decision, Event, EventKind, Outcome, Tool
from hookd.hosts import replies, tools
from hookd.hosts.dialect import Cap, Dialect, Payload, finished, last_number, text
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject, Registration, command_line
from hookd.paths import Paths
from hookd.protocol import lenient
from hookd.protocol.frame import Reply, Request
from hookd.support import files
from hookd.support.text import encodable

NAME = "kiro"
TITLE = "Kiro CLI"
PROGRAM = "kiro-cli"
AFTER_INSTALL = ""

RAISED_CONTEXT_CAP = 131_072
"""The `max_output_size` of hookd's own agent, which tells the shim so with --context-limit."""

_AGENT_EVENTS = {
    "agentSpawn": EventKind.SESSION_START,
    "userPromptSubmit": EventKind.USER_PROMPT_SUBMIT,
    "preToolUse": EventKind.PRE_TOOL_USE,
    "postToolUse": EventKind.POST_TOOL_USE,
    "stop": EventKind.STOP,
}
_V3_EVENTS = {kind.value: kind for kind in EventKind} | dict.fromkeys(
    (
        "PostFileCreate",
        "PostFileSave",
        "PostFileDelete",
        "PreTaskExec",
        "PostTaskExec",
        "PostCompact",
        "Manual",
    )
)
_V3_TRIGGERS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"),
    *("PermissionRequest", "PreCompact", "SubagentStop"),  # older versions skip these
)
_V3_EXIT_CODE = re.compile(r"(?:^|\n)Exit Code: (-?\d{1,9})\s*\Z")
_V2_EXIT_STATUS = re.compile(r"(signal: )?(-?\d{1,9})")
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")


def read_tool(name: str, arguments: Payload) -> Tool:
    """Any engine's tool. The name decides: a write tool's `command` is not a shell command."""
    path = text(arguments, "path", "targetFile", "file_path")
    match name:
        case "execute_bash" | "shell" | "execute_pwsh" | "execute_cmd":
            return tools.shell(name, arguments, text(arguments, "working_dir", "cwd"))
        case "control_bash_process" | "control_pwsh_process" if arguments.get("command"):
            return tools.shell(name, arguments, text(arguments, "cwd", "path"))
        case "fs_write" | "write" if text(arguments, "command") in ("", "create"):
            return tools.write(
                name, path, text(arguments, "file_text", "content", "text", "new_str")
            )
        case "fs_write" | "write" | "fs_append" | "str_replace":
            old = text(arguments, "old_str", "oldStr")
            new = text(arguments, "new_str", "newStr", "content", "text")
            everywhere = arguments.get("replace_all") or arguments.get("replaceAll")
            return tools.edit(name, path, old, new, replace_all=everywhere)
        case "delete_file":
            return tools.delete(name, path)
        case "fs_read" | "read" | "read_file":
            return tools.read(name, arguments, _files_read(arguments))
        case "use_aws" | "aws":
            return Tool(name=name, host_name=name, input=arguments, command=_aws_command(arguments))
    return tools.other(name, arguments)


def _files_read(arguments: Payload) -> list[object]:
    operations = arguments.get("operations")
    found: list[object] = []
    for operation in operations if isinstance(operations, list) else [arguments]:
        # Listing a folder reads none of its files.
        if isinstance(operation, dict) and operation.get("mode") != "Directory":
            images = operation.get("image_paths")
            found += [operation.get("path"), *(images if isinstance(images, list) else [])]
    return found


def _aws_command(arguments: Payload) -> str:
    """The command line that Kiro builds from a `use_aws` call."""

    def dashed(name: str) -> str:
        return _WORD_BOUNDARY.sub("-", name.lstrip("-")).lower()

    words = ["aws", text(arguments, "service_name").lower()]
    words += dashed(text(arguments, "operation_name")).split()
    positional = arguments.get("positional_args")
    words += map(str, positional if isinstance(positional, list) else [])
    parameters = arguments.get("parameters")
    for name, value in parameters.items() if isinstance(parameters, dict) else ():
        words.append(f"--{'no-' if value is False else ''}{dashed(name)}")
        if value not in (None, "") and not isinstance(value, bool):
            words.append(value if isinstance(value, str) else msgspec.json.encode(value).decode())
    for flag, key in (("--region", "region"), ("--profile", "profile_name")):
        words += [flag, value] if (value := text(arguments, key)) else []
    return shlex.join(words)


def read_result(tool: Tool, payload: Payload) -> Tool:
    response = tool.response
    if isinstance(response, str):  # V3
        status = last_number(_V3_EXIT_CODE, response) if tool.command else None
        return finished(tool, status, response)
    if not isinstance(response, dict):
        return tool
    if response.get("success") is False:
        error = response.get("error")
        message = "\n".join(map(str, error)) if isinstance(error, list) else text(response, "error")
        return finished(tool, None, message, failed=True)
    result = _first(response.get("result")) or _first(response.get("items")).get("Json") or response
    if not tool.command or not isinstance(result, dict):
        return tool
    found = _V2_EXIT_STATUS.search(str(result.get("exit_status", result.get("exit_code", ""))))
    status = int(found[2]) + (128 if found[1] else 0) if found else None
    return finished(tool, status, text(result, "stderr", "stdout"))


def _first(items: object) -> dict[str, Any]:
    return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}


def _write_v3_reply(kind: EventKind, outcome: Outcome) -> Reply:
    if outcome.decision is Decision.ASK:
        ask = {"permissionDecision": "ask", "permissionDecisionReason": outcome.reason}
        return replies.as_json({"hookSpecificOutput": ask})
    if outcome.allowed or kind is EventKind.PRE_TOOL_USE:
        return replies.plain(kind, outcome)
    if kind is EventKind.PERMISSION_REQUEST:
        return replies.as_json({"hookSpecificOutput": replies.denial(outcome)})
    return replies.block(outcome)


V1 = Dialect(
    name="kiro-v1",
    host="kiro",
    events=_AGENT_EVENTS,
    read_tool=read_tool,
    read_result=read_result,
    write_reply=replies.plain,
    context_cap=Cap(10_240, "bytes"),
    sets_own_title=lambda paths: setting(paths, "chat.terminalTitle") in (True, "true"),
)
V2 = replace(V1, name="kiro-v2", loads_steering=True)
V3 = replace(
    V2,
    name="kiro-v3",
    events=_V3_EVENTS,
    write_reply=_write_v3_reply,
    # V3 runs Stop hooks once per prompt. V2 would run them again and again, so it cannot block.
    blockable=frozenset({EventKind.PRE_TOOL_USE, EventKind.PERMISSION_REQUEST, EventKind.STOP}),
    context_cap=Cap(3000, "characters"),
    can_ask=True,
)
DIALECTS = V3, V2, V1


def with_cap(dialect: Dialect, size: int) -> Dialect:
    return replace(dialect, context_cap=Cap(size, "bytes"))


def read(payload: Payload, request: Request, paths: Paths) -> tuple[Dialect, Event | None]:
    # The version number does not tell the engine; the case of the event's name does.
    if text(payload, "hook_event_name")[:1].isupper():
        dialect = V3
        # V3 runs an agent's hooks as well as the global file's, and one answer is enough.
        if request.option("--via") == "agent" and _has_global_hooks(paths):
            return dialect, None
    else:
        dialect = V2 if payload.get("session_id") else V1
        if (limit := request.option("--context-limit")).isdecimal():
            dialect = with_cap(dialect, int(limit))
    event = dialect.decode(payload, request)
    if event and event.kind is EventKind.USER_PROMPT_SUBMIT and not event.prompt:
        prompt = request.env.get("USER_PROMPT") or ""
        event = replace(event, prompt=encodable(prompt))
    return dialect, event


def _has_global_hooks(paths: Paths) -> bool:
    """V3 skips a hook file that is a symlink or is not JSON."""
    document = None if paths.kiro_hook_file.is_symlink() else _read_json(paths.kiro_hook_file)
    entries = document.get("hooks") if isinstance(document, dict) else None
    return any(
        text(entry, "trigger") == "PreToolUse"
        and entry.get("enabled") is not False
        and "hookd-shim" in text(entry.get("action"), "command")
        for entry in (entries if isinstance(entries, list) else ())
    )


def registrations(paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
    """V3 reads the global hook file, and V1 and V2 only an agent's: every chat takes both."""
    action = {"type": "command", "command": command_line(shim)}
    entries: list[JsonObject] = []
    for trigger in _V3_TRIGGERS:
        matcher = {"matcher": ".*"} if trigger.endswith("ToolUse") else {}
        named = {"name": f"hookd-{trigger}", "trigger": trigger}
        entries.append({**named, **matcher, "timeout": HOST_TIMEOUT_SECONDS, "action": action})
    own_agent = {
        "name": paths.kiro_agent.stem,
        "description": "The default tools, with hookd's hooks",
        "tools": ["*"],
        "includeMcpJson": True,
    }
    return [
        Registration(
            path=paths.kiro_hook_file, dialect=V3.name, hooks=entries, skeleton={"version": "v1"}
        ),
        replace(agent_registration(paths.kiro_agent, shim), skeleton=own_agent),
    ]


def agent_registration(path: Path, shim: Path) -> Registration:
    """The flat shape matters: Kiro drops a whole agent whose hooks are nested."""
    hooks: dict[str, JsonObject] = {}
    for event in _AGENT_EVENTS:
        arguments = ["--via", "agent"]
        extra: JsonObject = {"matcher": "*"} if event.endswith("ToolUse") else {}
        if event == "agentSpawn":
            arguments += ["--context-limit", str(RAISED_CONTEXT_CAP)]
            extra = {"max_output_size": RAISED_CONTEXT_CAP}
        timeout = {"timeout_ms": HOST_TIMEOUT_SECONDS * 1000}
        hooks[event] = {"command": command_line(shim, *arguments), **timeout, **extra}
    return Registration(path=path, dialect=V2.name, hooks=hooks, shell="bash")


def sample_payload(dialect: str, command: str) -> dict[str, Any]:
    """What the host sends before it runs `command`."""
    event, tool = ("PreToolUse", "execute_bash") if dialect == V3.name else ("preToolUse", "shell")
    return {"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}}


def setting(paths: Paths, key: str) -> object:
    """One of Kiro's own settings, or None."""
    settings = _read_json(paths.kiro_settings)
    return settings.get(key) if isinstance(settings, dict) else None


def _read_json(path: Path) -> object:
    try:
        return lenient.decode(files.read_regular(path, 1 << 20))
    except (OSError, ValueError):
        return None
