"""OpenCode. It has no command hooks, so hookd installs `opencode.js`, which runs the shim."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, EventKind, Outcome, Tool
from hookd.hosts import replies, tools
from hookd.hosts.adapters import patch
from hookd.hosts.dialect import (
    COMMON_EVENTS,
    Cap,
    Dialect,
    Payload,
    exit_code,
    finished,
    keep_output,
    text,
)
from hookd.hosts.host import Host, Reading
from hookd.hosts.registration import Registration, command_line, folder
from hookd.paths import Paths
from hookd.protocol.frame import Reply, Request

_NEVER_SENT = EventKind.PERMISSION_REQUEST
_CLAUDES_NAMES = {
    name.lower(): name for name in ("Glob", "Grep", "WebFetch", "WebSearch", "TodoWrite", "Task")
} | {"question": "AskUserQuestion"}
_QUOTED = re.compile(r'"((?>[^"\\]|\\.)*+)"', re.DOTALL)


def read_tool(name: str, arguments: Payload) -> Tool:
    path = text(arguments, "filePath")
    match name:
        case "bash":
            return tools.shell(name, arguments, text(arguments, "workdir"))
        case "write":
            return tools.write(name, path, text(arguments, "content"))
        case "edit" | "multiedit":
            old, new = text(arguments, "oldString"), text(arguments, "newString")
            return tools.edit(name, path, old, new, replace_all=arguments.get("replaceAll"))
        case "apply_patch" | "patch":
            return patch.tool(name, text(arguments, "patchText"))
        case "read":
            return tools.read(name, arguments, [path])
    if name in _CLAUDES_NAMES:
        return Tool(name=_CLAUDES_NAMES[name], host_name=name, input=arguments)
    return tools.from_server(name, arguments) if "_" in name else tools.other(name, arguments)


def read_result(tool: Tool, payload: Payload) -> Tool:
    status = exit_code(tool.response.get("exit")) if isinstance(tool.response, dict) else None
    return finished(tool, status, text(tool.response, "output"))


def _write_reply(kind: EventKind, outcome: Outcome) -> Reply:
    if kind is EventKind.PRE_TOOL_USE and not outcome.allowed:
        return replies.plain(kind, outcome)
    return replies.unless_empty(
        refusal=None if outcome.allowed else outcome.reason,
        context=outcome.context or None,
        notice=outcome.notice or None,
        input=outcome.updated_input,
        output=outcome.updated_output,
    )


DIALECT = Dialect(
    name="opencode",
    host="opencode",
    events={name: kind for name, kind in COMMON_EVENTS.items() if kind is not _NEVER_SENT},
    read_tool=read_tool,
    read_result=read_result,
    write_reply=_write_reply,
    context_cap=Cap(1_000_000, "characters"),  # It cuts nothing.
    blockable=frozenset({EventKind.USER_PROMPT_SUBMIT, EventKind.PRE_TOOL_USE, EventKind.STOP}),
    context_events=TAKES_CONTEXT | AFTER_TOOL,
    notice_events=frozenset(EventKind) - {EventKind.SESSION_END},
    refusal_hides_notice=True,
    rewrites_input=True,
    write_output=replies.output_as_text,
    can_ask=False,  # Its types have a `permission.ask`, which it never calls.
    shell_tool="bash",
    shared_server="serve",
)


class OpenCode(Host):
    name, title, program = "opencode", "OpenCode", "opencode"
    dialects = (DIALECT,)
    file_names = ("hookd.js",)

    def own_files(self, paths: Paths) -> Iterable[Path]:
        return [_plugin(paths, {})]

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        event = DIALECT.decode(name, payload, request)
        if event and (quoted := _QUOTED.fullmatch(event.prompt)):  # as `opencode run` passes it on
            event = replace(event, prompt=quoted[1].replace('\\"', '"'))
        if event and event.kind is EventKind.POST_TOOL_USE_FAILURE and name == event.kind:
            # The tool threw, and it is too late to add to what the model reads.
            return replace(DIALECT, context_events=frozenset(), write_output=keep_output), event
        if name == EventKind.STOP and payload.get("can_continue") is not True:
            return replace(DIALECT, blockable=frozenset()), event
        return DIALECT, event

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        script = script.replace('"hookd-shim"', json.dumps(str(shim)), 1)
        path, command = _plugin(paths, env), command_line(shim, "--host", self.name)
        return [Registration(path=path, dialect=self.name, text=script, command=command)]


HOST = OpenCode()


def _plugin(paths: Paths, env: Mapping[str, str]) -> Path:
    return folder(env, "XDG_CONFIG_HOME", paths.home / ".config") / "opencode/plugins/hookd.js"
