"""What a command hook reads on stdin: the same whichever agent sent the event."""

import os
from typing import Any

from hookd.events import AFTER_TOOL, Event, EventKind, Tool
from hookd.hosts.dialect import TURN_ENDS, text
from hookd.paths import Paths
from hookd.plugins.matching import SUBJECTS, names_of


def message(event: Event, paths: Paths) -> dict[str, Any]:
    """Claude Code's keys, Arawn's beside them, and the host's own wherever they do not clash."""
    payload = event.payload
    keys: dict[str, Any] = {
        **payload,
        "hook_event_name": event.kind.value,
        "session_id": event.session_id,
        "transcript_path": text(payload, "transcript_path"),
        "cwd": event.cwd,
        "host": event.host,
        "turn_count": event.turn_count,
    }
    if keys.get("trigger") == event.kind:
        del keys["trigger"]
    if event.kind in SUBJECTS:
        keys[SUBJECTS[event.kind][0]] = names_of(event)[0]
    if event.kind is EventKind.USER_PROMPT_SUBMIT:
        keys["prompt"] = event.prompt
    if event.kind in TURN_ENDS:
        spellings = "last_assistant_message", "assistant_response", "prompt_response", "response"
        keys["last_assistant_message"] = keys["response"] = text(payload, *spellings)
        keys["stop_hook_active"] = payload.get("stop_hook_active") is True
    if tool := event.tool:
        arguments = dict(tool.input)
        if path := text(arguments, "file_path"):
            arguments["file_path"] = os.path.normpath(paths.resolve(path, event.cwd))
        keys |= {"tool_name": tool.name, "tool_input": arguments, "host_tool_name": tool.host_name}
        keys |= {"tool": tool.name, "params": arguments}
        if event.kind in AFTER_TOOL:
            keys |= {"tool_response": _response(tool), "result": tool.response}
        if tool.failure is not None:
            keys["error"] = tool.failure
    return keys | {"original": payload}


def _response(tool: Tool) -> object:
    if tool.command is None:
        return tool.response
    streams = _streams(tool.response) or {"stdout": _plain(tool.response)}
    defaults = {"stdout": "", "stderr": "", "interrupted": False}
    return {**defaults, **streams, "exit_code": tool.exit_status}


def _streams(response: object, depth: int = 4) -> dict[str, Any] | None:
    """The object that holds the command's output, however the host has wrapped it."""
    if isinstance(response, dict):
        if "stdout" in response:
            return response
        response = list(response.values())
    if not isinstance(response, list) or not depth:
        return None
    return next(filter(None, (_streams(inner, depth - 1) for inner in response[:8])), None)


def _plain(response: object) -> str:
    if isinstance(response, str):
        return response
    return text(response, "llmContent", "output", "content")
