"""What a command hook reads on stdin: what it was written for, whichever agent sent the event."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from hookd.events import AFTER_TOOL, Event, EventKind, Tool
from hookd.hosts import DIALECTS, per_file, results
from hookd.hosts.dialect import TURN_ENDS, text
from hookd.paths import Paths
from hookd.plugins.matching import SUBJECTS, input_texts, names_of
from hookd.plugins.user_hook import UserHook
from hookd.support import files

_WHOLE_PATCH = {"file_paths", "patch", "original"}


def messages(hook: UserHook, event: Event, paths: Paths) -> list[dict[str, Any]]:
    """One for each run of the hook. A call that changes several files may take several."""
    if translator := hook.filter.translator:
        return translator.payloads(event, paths)
    return [message(each, paths, hook.mentions) for each in _by_file(hook, event)]


@contextlib.contextmanager
def with_transcript(hook: UserHook, keys: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Hooks look for the last reply in the transcript. Where they would find none, lend one."""
    dialect = DIALECTS.get(keys.get("host", ""))
    is_foreign = hook.parses_transcript and dialect and not dialect.has_common_keys
    with contextlib.ExitStack() as cleanup:
        if (is_foreign or keys.get("transcript_path") == "") and "last_assistant_message" in keys:
            content = [{"type": "text", "text": keys["last_assistant_message"]}]
            line = {"type": "assistant", "message": {"role": "assistant", "content": content}}
            with contextlib.suppress(OSError):  # most hooks do without it
                file = cleanup.enter_context(tempfile.NamedTemporaryFile(suffix=".jsonl"))
                files.write_all(file.fileno(), msgspec.json.encode(line) + b"\n")
                keys = keys | {"transcript_path": file.name}
        yield keys


def message(event: Event, paths: Paths, mentions: frozenset[str] = frozenset()) -> dict[str, Any]:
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
        keys["last_assistant_message"] = keys["response"] = results.last_reply(payload)
        keys["stop_hook_active"] = event.stop_hook_active
    if tool := event.tool:
        arguments = dict(tool.input)
        if path := shown_path(tool, event.cwd, paths):
            arguments["file_path"] = path
        keys |= {"tool_name": tool.name, "tool_input": arguments, "host_tool_name": tool.host_name}
        keys |= {"tool": tool.name, "params": arguments}
        if event.kind in AFTER_TOOL:
            response = _response(tool, path, mentions)
            keys |= {"tool_response": response, "result": tool.response}
        if tool.failure is not None:
            keys["error"] = tool.failure
    return keys | {"original": payload}


def shown_path(tool: Tool, cwd: str, paths: Paths) -> str:
    """Its `file_path` as a command hook reads it. Empty if it has none."""
    path = text(tool.input, "file_path")
    return path and os.path.normpath(paths.resolve(path, cwd))


def _response(tool: Tool, path: str, mentions: frozenset[str]) -> object:
    response = tool.response
    if tool.command is not None:
        streams = results.streams(response) or {"stdout": results.plain(response)}
        defaults = {"stdout": "", "stderr": "", "interrupted": False}
        return {**defaults, **streams, "exit_code": tool.exit_status}
    if not tool.writes:
        return response
    if isinstance(response, dict):
        return {"filePath": path, **response}
    # A hook that does not ask for `filePath` expects the host's own text.
    return {"filePath": path, "output": response} if "filePath" in mentions else response


def _by_file(hook: UserHook, event: Event) -> list[Event]:
    """A hook that knows only `file_path` would see one file of a patch, and miss the others."""
    tool = event.tool
    if not tool or tool.command or len(tool.writes + tool.deletes) < 2:
        return [event]
    if not hook.mentions & {"file_path", "filePath"} or hook.mentions & _WHOLE_PATCH:
        return [event]
    parts = (replace(event, tool=part) for part in per_file.split(tool))
    wanted = hook.filter
    named = (part for part in parts if wanted.fits_names(names_of(part)))
    return [part for part in named if wanted.fits_input(part, input_texts(part))] or [event]
