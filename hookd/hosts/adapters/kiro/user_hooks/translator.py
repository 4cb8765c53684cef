"""Standing in for Kiro towards one hook, whichever agent is calling."""

import os
from collections.abc import Iterable
from typing import Any

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, Event, EventKind, Tool
from hookd.hosts import per_file, results
from hookd.hosts.adapters.kiro import agents
from hookd.hosts.adapters.kiro.tools import read_tool
from hookd.hosts.adapters.kiro.user_hooks import calls
from hookd.hosts.adapters.kiro.user_hooks.names import (
    V1,
    V2,
    V3,
    Names,
    ToolMatcher,
    names_of,
    regex,
)
from hookd.hosts.dialect import TOOL_EVENTS, Payload, text
from hookd.paths import Paths

V1_OR_V2 = "kiro-v1-or-v2"
"""Nothing tells which. Those two engines speak for themselves, and other agents as V1."""
FILE_TRIGGERS = _CREATE, _SAVE, _DELETE = "PostFileCreate", "PostFileSave", "PostFileDelete"
FILE_PLACEHOLDER, ROOT_PLACEHOLDER = "{{filePath}}", "${WORKSPACE_ROOT}"
_OLDER_EVENTS = {kind: name for name, kind in agents.EVENTS.items()}
_ENGINE_OF_TOOL = dict.fromkeys(("execute_bash", "fs_write", "fs_read"), V1)
_ENGINE_OF_TOOL |= dict.fromkeys(("shell", "write", "read"), V2)
_MAX_PROMPT_BYTES = 4096
_MAX_PATH = 4096


class Translator:
    """Raises HookdError if the matcher is invalid."""

    def __init__(self, dialect: str, kind: EventKind, trigger: str, matcher: str) -> None:
        self.dialect, self._kind = dialect, kind
        self._engine = V1 if dialect == V1_OR_V2 else dialect
        self._file_trigger = trigger if trigger in FILE_TRIGGERS else ""
        self._event_name = kind.value if dialect == V3 else _OLDER_EVENTS.get(kind, kind.value)
        is_about_tools = kind in TOOL_EVENTS and not self._file_trigger
        self._tools = ToolMatcher(matcher if is_about_tools else "", self._engine)
        self._paths = regex(matcher if self._file_trigger and matcher != "*" else "")
        # Kiro has one event after a tool, however that went.
        hears_failures = kind is EventKind.POST_TOOL_USE and is_about_tools
        self.kinds = AFTER_TOOL if hears_failures else frozenset({kind})

    def may_want(self, possible: Iterable[Names]) -> bool:
        """The part of the decision that is the same for every call with these names."""
        if self._file_trigger:
            return any(names.tag == "write" for names in possible)
        return any(map(self._tools.fits, possible))

    def wants(self, event: Event) -> bool:
        if self._file_trigger and (tool := event.tool):
            paths = tool.deletes if self._file_trigger == _DELETE else tool.writes
            return tool.failure is None and any(self._fits(path, event) for path in paths)
        # V3 runs these once for each prompt, so they have no way to tell a second round.
        return not (event.stop_hook_active and self.dialect == V3 and self._kind is EventKind.STOP)

    def payloads(self, event: Event, paths: Paths) -> list[dict[str, Any]]:
        """One for each time that Kiro would have run the hook."""
        common = {"hook_event_name": self._event_name, "cwd": event.cwd}
        common["session_id"] = event.session_id
        if self._file_trigger:
            files = (os.path.normpath(paths.resolve(one, event.cwd)) for one in self._files(event))
            common["hook_event_name"] = self._file_trigger
            return [common | {"file_path": path} for path in files]
        if _engine_of(event) in ((V1, V2) if self.dialect == V1_OR_V2 else (self.dialect,)):
            return [dict(event.payload)]
        if event.tool:
            made = (self._call(tool) for tool in calls.split(event.tool, self._engine))
            return [common | call for call in made if call]
        if self._kind is EventKind.USER_PROMPT_SUBMIT:
            common["prompt"] = event.prompt
        elif self._kind is EventKind.STOP:
            common["assistant_response"] = results.last_reply(event.payload)
        elif self._kind is EventKind.SESSION_END:
            common["reason"] = text(event.payload, "reason") or "other"
        return [common]

    def placeholders(self, event: Event, payload: Payload) -> dict[str, str]:
        return {FILE_PLACEHOLDER: text(payload, "file_path"), ROOT_PLACEHOLDER: _root(event)}

    def variables(self, event: Event) -> dict[str, str]:
        found = {"KIRO_SESSION_ID": event.session_id, "WORKSPACE_ROOT": _root(event)}
        if self._kind is EventKind.USER_PROMPT_SUBMIT:
            start = event.prompt[:_MAX_PROMPT_BYTES].encode(errors="replace")[:_MAX_PROMPT_BYTES]
            found["USER_PROMPT"] = start.decode(errors="ignore")
        return found

    @property
    def blocking_exit(self) -> int | None:
        """The exit code that is an objection. On V3's `Stop`, that keeps the turn going."""
        if self._kind in TOOL_EVENTS:
            return 2
        return 1 if self._kind is EventKind.STOP and self.dialect == V3 else None

    @property
    def stderr_is_context(self) -> bool:
        """Where stdout is empty."""
        return self.dialect == V3 and self._kind in TAKES_CONTEXT

    def common_input(self, tool: Tool, payload: Payload, updated: Payload) -> Payload | None:
        """A rewrite of what the hook read, in the keys of `tool.input`. None if it has no such."""
        name, sent = text(payload, "tool_name"), payload.get("tool_input")
        if not isinstance(sent, dict):
            return None
        before, after = read_tool(name, sent), read_tool(name, {**sent, **updated})
        if not before.subject and sent == tool.input:
            return updated
        if not before.subject or not before.name == after.name == tool.name:
            return None
        if tool.command is None and before.subject != tool.subject:
            return None  # it saw one file of several
        changed = {key: new for key, new in after.input.items() if new != before.input.get(key)}
        if after.name == "Read" and "path" not in tool.input:
            changed.pop("path", None)  # `file_path` says the same
        return {**tool.input, **changed}

    def _call(self, tool: Tool) -> dict[str, Any] | None:
        if not self._tools.fits(names := names_of(tool)):
            return None
        call: dict[str, Any] = {"tool_name": self._tools.settled(names).on(self._engine)}
        call["tool_input"] = calls.arguments(tool, self._engine)
        if self._kind in AFTER_TOOL:
            call["tool_response"] = calls.response(tool, self._engine)
        return call

    def _files(self, event: Event) -> list[str]:
        if not (tool := event.tool):
            return []
        paths = tool.deletes if self._file_trigger == _DELETE else tool.writes
        if self._file_trigger == _CREATE:
            paths = tuple(part.writes[0] for part in per_file.split(tool) if _creates(part))
        return [path for path in paths if self._fits(path, event)]

    def _fits(self, path: str, event: Event) -> bool:
        """Matchers are written for both spellings, as `^src/` and `/src/`."""
        whole = os.path.normpath(os.path.join(event.cwd, path[:_MAX_PATH]))
        return bool(self._paths(whole) or self._paths(whole.removeprefix(f"{event.cwd}/")))


def _root(event: Event) -> str:
    """Kiro stays in the folder that it started in. Other agents move about."""
    return event.cwd if event.host == "kiro" else event.project


def _engine_of(event: Event) -> str:
    if event.host != "kiro" or not (name := text(event.payload, "hook_event_name")):
        return ""
    if name[0].isupper():
        return V3
    by_tool = _ENGINE_OF_TOOL.get(text(event.payload, "tool_name"))
    return by_tool or (V2 if event.payload.get("session_id") else V1)


def _creates(tool: Tool) -> bool:
    """A whole file was written, and the host does not say that it was there before."""
    overwrote = results.plain(tool.response).startswith("Successfully overwrote")  # Gemini
    was_there = overwrote or text(tool.response, "type") == "update"  # Claude Code
    return tool.name == "Write" and bool(tool.writes) and not was_there
