"""Any agent's tool call and its result, under the keys of one of Kiro's engines."""

import shlex
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.events import Tool
from hookd.hosts import per_file, results, tools
from hookd.hosts.adapters.kiro.user_hooks.names import V1, V2, V3, purpose_of
from hookd.hosts.dialect import Payload, text


def split(tool: Tool, engine: str) -> list[Tool]:
    """The calls that the engine would have made instead."""
    if engine == V3 and len(tool.reads) > 1:
        return [replace(tool, reads=(path,)) for path in tool.reads]
    if tool.name == "MultiEdit" and isinstance(edits := tool.input.get("edits"), list) and edits:
        path = "".join(tool.writes)
        changes = ((text(edit, "old_string"), text(edit, "new_string")) for edit in edits)
        inputs = (tools.edit(tool.host_name, path, *change).input for change in changes)
        return [replace(tool, name="Edit", input=each) for each in inputs]
    return per_file.split(tool)


def arguments(tool: Tool, engine: str) -> Payload:
    given, path = tool.input, "".join((tool.writes or tool.deletes or tool.reads)[:1])
    match purpose := purpose_of(tool):
        case "shell" | "aws" if purpose == "shell" or engine == V3:
            return _shell(tool.command, tool, engine)
        case "create" | "replace" | "append":
            return {"path": path, **_change(purpose, given, engine)}
        case "delete" if engine == V3:
            return {"targetFile": path, "explanation": ""}
        case "delete":
            return _shell(shlex.join(["rm", path]), tool, engine)
        case "read" if engine == V3:
            return {"path": path, "offset": given.get("offset"), "limit": given.get("limit")}
        case "read":
            return {"operations": [{"mode": "Line", "path": each} for each in tool.reads]}
        case "list":
            operations = given.get("operations")
            first = operations[0] if isinstance(operations, list) and operations else given
            folder = {"path": text(first, "path", "dir_path")}
            return folder if engine == V3 else {"operations": [{"mode": "Directory", **folder}]}
        case "glob" | "grep":
            return {
                **given,
                "query" if engine == V3 else "pattern": text(given, "pattern", "query"),
            }
    return given


def response(tool: Tool, engine: str) -> object:
    if tool.command is not None:
        return _shell_response(tool, engine)
    said = tool.failure or results.plain(tool.response)
    if not said and tool.response:
        said = msgspec.json.encode(tool.response).decode()
    if engine == V3:
        return said
    if tool.failure is not None:
        return {"success": False, "error": [said]}
    return {"items": [{"Text": said}]} if engine == V2 else {"success": True, "result": [said]}


def _shell(command: str | None, tool: Tool, engine: str) -> Payload:
    purpose = text(tool.input, "description", "summary", "__tool_use_purpose") or None
    if engine == V3:
        lingers = tool.input.get("run_in_background") is True
        rest = {"cwd": tool.cwd, "run_in_background": lingers, "timeout": None}
        return {"command": command, "description": purpose, **rest}
    folder = {"working_dir": tool.cwd}
    rest = {"summary": purpose} if engine == V1 else {"__tool_use_purpose": purpose, **folder}
    return {"command": command} | {key: value for key, value in rest.items() if value}


def _change(purpose: str, given: Payload, engine: str) -> Payload:
    old, new = text(given, "old_string"), text(given, "content", "new_string", "new_source")
    everywhere = given.get("replace_all") is True
    forms: dict[tuple[str, str], dict[str, Any]] = {
        (V1, "create"): {"command": "create", "file_text": new},
        (V1, "append"): {"command": "append", "new_str": new},
        (V1, "replace"): {"command": "str_replace", "old_str": old, "new_str": new},
        (V2, "create"): {"command": "create", "content": new},
        (V2, "append"): {"command": "insert", "content": new},
        (V2, "replace"): {
            "command": "strReplace",
            "oldStr": old,
            "newStr": new,
            "replaceAll": everywhere,
        },
        (V3, "create"): {"text": new},
        (V3, "append"): {"text": new},
        (V3, "replace"): {"oldStr": old, "newStr": new, "replace_all": everywhere},
    }
    return forms[engine, purpose]


def _shell_response(tool: Tool, engine: str) -> object:
    streams = results.streams(tool.response) or {}
    stdout, stderr = text(streams, "stdout"), text(streams, "stderr")
    if not streams:
        stdout = results.plain(tool.response) or tool.failure or ""
    # Kiro always gives a status, and scripts count on one.
    status = tool.exit_status or int(tool.failure is not None)
    if engine == V3:
        return f"Output:\n{stdout}{stderr}\n\nExit Code: {status}"
    printed = {"stdout": stdout, "stderr": stderr}
    if engine == V2:
        return {"items": [{"Json": {"exit_status": f"exit status: {status}", **printed}}]}
    return {"success": True, "result": [{"exit_status": str(status), **printed}]}
