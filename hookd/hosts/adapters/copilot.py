"""GitHub Copilot CLI. Under Claude Code's names for events, it sends Claude's names for tools."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, Decision, EventKind, Outcome, Tool
from hookd.hosts import replies, tools
from hookd.hosts.adapters import patch
from hookd.hosts.dialect import (
    COMMON_EVENTS,
    TURN_ENDS,
    Cap,
    Dialect,
    Payload,
    finished,
    keep_output,
    last_number,
    text,
)
from hookd.hosts.host import Host, Reading
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, Registration, command_line, folder
from hookd.paths import Paths
from hookd.protocol.frame import Reply, Request
from hookd.support import files
from hookd.support.diagnosis import Diagnosis, problem
from hookd.worktree.project import project_root

# Its `PermissionRequest` comes before every command and edit, whether or not anyone is asked.
_NOT_REGISTERED = EventKind.PERMISSION_REQUEST
_EVENTS = {name: kind for name, kind in COMMON_EVENTS.items() if kind is not _NOT_REGISTERED}
_EXIT_CODE = re.compile(r"\n?<(?:shellId: [^>]* completed|exited) with exit code (-?\d{1,9})>\s*\Z")
_SETTINGS = "settings.json", "settings.local.json"
_HOOKS_OFF = re.compile(rb'(?m)^(?![ \t]*//).*"disableAllHooks"\s*:\s*true')  # JSON with comments


def read_tool(name: str, arguments: Payload) -> Tool:
    path = text(arguments, "path")
    match name:
        case "Bash" | "bash" | "powershell":
            lingers = arguments.get("mode") == "async" or arguments.get("detach")
            return tools.shell(
                name, {**arguments, "run_in_background": True} if lingers else arguments
            )
        case "Edit" | "apply_patch" if not path:
            return patch.tool(name, text(arguments, "command", "input", "patch"))
        case "Edit" if arguments.get("command") == "view":  # `str_replace_editor` does all three
            return tools.read(name, arguments, [path])
        case "Write" | "Edit" if name == "Write" or arguments.get("command") == "create":
            return tools.write(name, path, text(arguments, "file_text"))
        case "Edit":
            return tools.edit(name, path, text(arguments, "old_str"), text(arguments, "new_str"))
        case "Read":
            return tools.read(name, arguments, [path])
        case "sql" | "session_store_sql":  # its own notes on the chat
            return Tool(name="TodoWrite", host_name=name, input=arguments)
    return tools.from_server(name, arguments) if "-" in name else tools.other(name, arguments)


def read_result(tool: Tool, payload: Payload) -> Tool:
    """A command that fails is a success, with its status at the end of the text."""
    result = payload.get("tool_result")
    output = text(result, "text_result_for_llm")
    status = None if tool.command is None else last_number(_EXIT_CODE, output)
    if status is not None:
        output = output[:-300] + _EXIT_CODE.sub("", output[-300:])
    failed = text(result, "result_type") not in ("", "success")
    return finished(replace(tool, response=output), status, output, failed=failed)


def _write_reply(kind: EventKind, outcome: Outcome) -> Reply:
    arguments: object = outcome.updated_input
    if (whole := text(arguments, "command")).lstrip().startswith(patch.BEGIN):
        arguments = whole
    result = outcome.updated_output and {"textResultForLlm": outcome.updated_output}
    decided = replies.permission if kind is EventKind.PRE_TOOL_USE else replies.block
    said = replies.unless_empty(
        **({} if outcome.allowed else decided(outcome)),
        additionalContext=outcome.context or None,
        modifiedArgs=arguments,
        modifiedResult=result,
    )
    if outcome.notice:  # It shows no `systemMessage`, but lines like this before the reply.
        shown = replies.as_json({"type": "progress", "message": outcome.notice})
        said = Reply(stdout=shown.stdout + b"\n" + said.stdout)
    # With exit 2 alone, the model would not hear why.
    is_refusal = kind is EventKind.PRE_TOOL_USE and outcome.decision is Decision.BLOCK
    return replies.exit_2(outcome, said) if is_refusal else said


DIALECT = Dialect(
    name="copilot",
    host="copilot",
    events=_EVENTS,
    read_tool=read_tool,
    read_result=read_result,
    write_reply=_write_reply,
    # A start and its first prompt share the room. 200,000 bytes arrive, and twice that does not.
    context_cap=Cap(100_000, "bytes"),
    blockable=TURN_ENDS | {EventKind.USER_PROMPT_SUBMIT, EventKind.PRE_TOOL_USE},
    context_events=TAKES_CONTEXT | AFTER_TOOL | {EventKind.PRE_TOOL_USE},
    notice_events=TAKES_CONTEXT | AFTER_TOOL | {EventKind.PRE_TOOL_USE, EventKind.STOP},
    rewrites_input=True,
    ask_voids_rewrite=True,
    write_output=replies.output_as_text,
    can_ask=True,
    own_prompts=r"\s*<system_notification>",
)


class Copilot(Host):
    name, title, program = "copilot", "Copilot CLI", "copilot"
    dialects = (DIALECT,)
    shared_files = (".copilot/settings.json", ".copilot/config.json")
    file_names = ("hookd.json",)
    project_files = tuple(f".github/copilot/{name}" for name in _SETTINGS)

    def own_files(self, paths: Paths) -> Iterable[Path]:
        return [_folder(paths, {}) / "hooks" / "hookd.json"]

    def claims(self, payload: Payload, request: Request) -> bool:
        """It runs a project's `.claude/settings.json`, which in the home folder is the user's."""
        is_like_claude = request.option("--host") == "claude" and "timestamp" in payload
        return is_like_claude and request.env.get("COPILOT_PROJECT_DIR") is not None

    def event_name(self, payload: Payload, request: Request) -> str:
        return text(payload, "hook_event_name", "hookName")

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        dialect = replace(DIALECT, is_spare=request.option("--host") != self.name)
        if name == EventKind.POST_TOOL_USE_FAILURE:
            dialect = replace(dialect, write_output=keep_output)
        # A subagent has an id of its own, and a `Stop` before its `SubagentStop`.
        if name == "permissionRequest" or (name == EventKind.STOP and payload.get("agent_id")):
            return dialect, None
        chat = text(payload, "parent_agent_id", "session_id", "sessionId")
        event = dialect.decode(name, {**payload, "session_id": chat}, request)
        return dialect, event and replace(event, payload=payload)

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        command = command_line(shim, "--host", self.name)
        entry = {"type": "command", "bash": command, "timeoutSec": HOST_TIMEOUT_SECONDS}
        document = {"version": 1, "hooks": {event: [entry] for event in _EVENTS}}
        path, whole = _folder(paths, env) / "hooks" / "hookd.json", json.dumps(document, indent=2)
        return [
            Registration(
                path=path, dialect=self.name, text=f"{whole}\n", command=command, shell="bash"
            )
        ]

    def diagnose(self, paths: Paths, cwd: str) -> Iterable[Diagnosis]:
        own = _folder(paths, os.environ) / "settings.json"
        local = (*self.project_files, *(f".claude/{name}" for name in _SETTINGS))
        root = Path(project_root(cwd, paths.home))
        for path in (own, *(root / name for name in local)):
            if path.is_file() and _HOOKS_OFF.search(files.read_regular(path, 16 << 20)):
                message = f"`disableAllHooks` in {path} can switch hookd off in {self.title}"
                yield problem("hooks", message, "remove that setting")


HOST = Copilot()


def _folder(paths: Paths, env: Mapping[str, str]) -> Path:
    return folder(env, "COPILOT_HOME", paths.home / ".copilot")
