"""Claude Code, whose names for events and tools are also hookd's."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, EventKind, Outcome, Tool
from hookd.hosts import replies, tools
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
from hookd.hosts.host import HookFile, Host
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject, Registration, folder, group
from hookd.paths import Paths
from hookd.protocol.frame import Reply

_UNUSED = """
    PostToolBatch UserPromptExpansion StopFailure Interrupt SubagentStart PostCompact PreModelSwitch
    PostModelSwitch PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
    ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged
    FileChanged DirectoryAdded MessageDisplay PreSkillShellCommand
"""
_EXIT_CODE = re.compile(r"Exit code (-?\d{1,9})\b")


def read_tool(name: str, arguments: Payload) -> Tool:
    match name:
        case "Bash" | "PowerShell":
            return tools.shell(name, arguments)
        case "Monitor" if arguments.get("command"):
            return tools.shell(name, arguments)
        case "Write" | "Edit" | "MultiEdit" | "NotebookEdit":
            path = text(arguments, "file_path", "notebook_path")
            return Tool(name=name, host_name=name, input=arguments, writes=tools.paths([path]))
        case "Read":
            return tools.read(name, arguments, [arguments.get("file_path")])
    return tools.other(name, arguments)


def read_result(tool: Tool, payload: Payload) -> Tool:
    if tool.command is None:
        return tool
    if text(payload, "hook_event_name") == EventKind.POST_TOOL_USE_FAILURE:
        error = text(payload, "error")
        found = _EXIT_CODE.match(error)
        return finished(tool, int(found[1]) if found else None, error, failed=True)
    response = tool.response if isinstance(tool.response, dict) else {}
    # Success is also reported for a command that still runs, and for `grep` finding nothing.
    unknown = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")
    if tool.host_name == "Monitor" or any(map(response.get, unknown)):
        return tool
    return replace(tool, exit_status=0)


def _write_output(tool: Tool, output: Any) -> Any:
    """It ignores a replacement that is not shaped like the tool's own result."""
    if tool.failure is not None:
        return None
    if tool.command is not None:
        return {"stdout": replies.output_as_text(tool, output), "stderr": "", "interrupted": False}
    if tool.name.startswith("mcp__") or isinstance(output, dict):
        return output
    if isinstance(output, str) and tool.name == "Read" and text(tool.response, "type") == "text":
        return {**tool.response, "file": {**tool.response.get("file", {}), "content": output}}
    return None


def _write_reply(kind: EventKind, outcome: Outcome) -> Reply:
    """No `allow` goes with a rewrite, so Claude Code's own rules apply to the new call."""
    rewrites = {"updatedInput": outcome.updated_input, "updatedToolOutput": outcome.updated_output}
    return replies.claude_style(kind, outcome, **rewrites)


DIALECT = Dialect(
    name="claude",
    host="claude",
    events={**COMMON_EVENTS, **dict.fromkeys(_UNUSED.split())},
    read_tool=read_tool,
    read_result=read_result,
    write_reply=_write_reply,
    context_cap=Cap(10_000, "characters"),
    blockable=TURN_ENDS | GATES,
    context_events=TAKES_CONTEXT | AFTER_TOOL | {EventKind.PRE_TOOL_USE},
    # Before compacting, it passes on whatever a hook prints.
    notice_events=TAKES_CONTEXT | AFTER_TOOL | GATES | {EventKind.STOP},
    halt_events=frozenset({EventKind.PRE_TOOL_USE, EventKind.POST_TOOL_USE}),
    rewrites_input=True,
    has_common_keys=True,
    write_output=_write_output,
    can_ask=True,
    own_prompts=r"\s*<task-notification>",
    derives_failures=False,
)


class Claude(Host):
    name, title, program = "claude", "Claude Code", "claude"
    dialects = (DIALECT,)
    shared_files = (".claude/settings.json",)
    file_names = ("settings.json", "settings.local.json")

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        path = folder(env, "CLAUDE_CONFIG_DIR", paths.home / ".claude") / "settings.json"
        hooks = {event: group(shim, self.name, HOST_TIMEOUT_SECONDS) for event in COMMON_EVENTS}
        return [Registration(path=path, dialect=self.name, hooks=hooks)]

    def hook_files(self, paths: Paths, registrations: list[Registration]) -> list[HookFile]:
        return [HookFile(each.path, "settings", [each]) for each in registrations]

    def own_plugins(self, document: JsonObject) -> dict[str, str]:
        listed = document.get("enabledPlugins")
        enabled = [name for name in listed if listed[name]] if isinstance(listed, dict) else []
        return {name.partition("@")[0]: f"claude plugin disable {name}" for name in enabled}

    def off_switch(self, document: JsonObject) -> str:
        return "disableAllHooks" if document.get("disableAllHooks") is True else ""


HOST = Claude()
