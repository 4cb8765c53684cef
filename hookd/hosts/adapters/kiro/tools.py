"""Kiro's tools and their results, on any engine."""

import re
import shlex
from typing import Any

import msgspec

from hookd.events import Tool
from hookd.hosts import tools
from hookd.hosts.dialect import Payload, finished, last_number, text
from hookd.protocol.piecewise import MEMBERS_READ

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
            content = text(arguments, "file_text", "content", "text", "new_str")
            return tools.write(name, path, content)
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
        lines = error[:MEMBERS_READ] if isinstance(error, list) else [text(response, "error")]
        message = "\n".join(map(str, lines))
        return finished(tool, None, message, failed=True)
    result = _first(response.get("result")) or _first(response.get("items")).get("Json") or response
    if not tool.command or not isinstance(result, dict):
        return tool
    found = _V2_EXIT_STATUS.search(str(result.get("exit_status", result.get("exit_code", ""))))
    status = int(found[2]) + (128 if found[1] else 0) if found else None
    return finished(tool, status, text(result, "stderr", "stdout"))


def _first(items: object) -> dict[str, Any]:
    return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}
