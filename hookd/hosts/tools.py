"""Builders for the tools that every agent has. The common names and keys are Claude Code's."""

import shlex
from collections.abc import Iterable

from msgspec.structs import replace

from hookd.events import Tool
from hookd.hosts.dialect import Payload

SHELL = "Bash"
CHANGE_NO_FILES = frozenset(
    (
        *("Read", "Glob", "Grep", "WebFetch", "WebSearch", "TodoWrite", "ToolSearch"),
        *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode"),
        *("Agent", "Task"),  # a subagent's calls arrive one by one
        *("glob", "grep", "grep_search", "file_search", "list_directory"),
        *("web_fetch", "web_search"),
        *("google_web_search", "ask_user", "update_plan", "write_todos", "thinking"),
    )
)
"""Some run for minutes, and undo must not blame them for what the user edits meanwhile."""
_CHANGE_FILES = frozenset(("Write", "Edit", "MultiEdit", "NotebookEdit", "Delete"))
SHELL_NAMES = frozenset(
    (
        *("", "bash", "sh", "zsh", "shell", "powershell", "terminal", "exec", "exec_command"),
        *("execute_bash", "execute_command", "run_command", "run_shell_command", "local_shell"),
    )
)


def shell(host_name: str, arguments: Payload, cwd: str = "") -> Tool:
    """`command` is None when the arguments hold none that can be read."""
    command = arguments.get("command")
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        command = command[0] if len(command) == 1 else shlex.join(command)
    if not isinstance(command, str):
        return Tool(name=SHELL, host_name=host_name, input=arguments)
    common = {**arguments, "command": command}
    return Tool(name=SHELL, host_name=host_name, input=common, command=command, cwd=cwd or None)


def write(host_name: str, path: str, content: str) -> Tool:
    common = {"file_path": path, "content": content}
    return Tool(name="Write", host_name=host_name, input=common, writes=paths([path]))


def edit(host_name: str, path: str, old: str, new: str, *, replace_all: object = False) -> Tool:
    common: dict[str, object] = {"file_path": path, "old_string": old, "new_string": new}
    common["replace_all"] = replace_all is True
    return Tool(name="Edit", host_name=host_name, input=common, writes=paths([path]))


def delete(host_name: str, path: str) -> Tool:
    common = {"file_path": path}
    return Tool(name="Delete", host_name=host_name, input=common, deletes=paths([path]))


def read(host_name: str, arguments: Payload, files: Iterable[object]) -> Tool:
    reads = paths(files)
    common = {**arguments, "file_path": reads[0] if reads else ""}
    if len(reads) > 1:
        common["file_paths"] = list(reads)
    return Tool(name="Read", host_name=host_name, input=common, reads=reads)


def other(host_name: str, arguments: Payload) -> Tool:
    if host_name.lower() in SHELL_NAMES and arguments.get("command") and "path" not in arguments:
        return shell(host_name, arguments)  # not this host's name, but too like one to wave through
    return Tool(name=host_name, host_name=host_name, input=arguments)


def from_server(host_name: str, arguments: Payload) -> Tool:
    """For a host that joins a server's name to its tool's, and does not mark the result."""
    tool = other(host_name, arguments)
    return replace(tool, name=f"mcp_{host_name}") if tool.name == host_name != "" else tool


def what_is_missing(tool: Tool) -> str:
    """Why a call cannot be judged: its payload is not as hookd knows it."""
    if tool.name == SHELL and tool.command is None:
        return "the shell tool's input holds no command"
    if tool.name in _CHANGE_FILES and not tool.subject:
        return "the tool's input names no file"
    return "" if tool.name else "the payload names no tool"


def paths(candidates: Iterable[object]) -> tuple[str, ...]:
    return tuple(path for path in candidates if path and isinstance(path, str) and "\0" not in path)
