"""Google's Gemini CLI."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, EventKind, Outcome, Tool, paragraphs
from hookd.hosts import replies, tools
from hookd.hosts.dialect import Cap, Dialect, Payload, finished, text
from hookd.hosts.host import Host, Reading
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject, Registration, folder, group
from hookd.paths import Paths
from hookd.protocol.frame import Reply, Request

_EVENTS = {
    "SessionStart": EventKind.SESSION_START,
    "BeforeAgent": EventKind.USER_PROMPT_SUBMIT,
    "BeforeTool": EventKind.PRE_TOOL_USE,
    "AfterTool": EventKind.POST_TOOL_USE,
    "Notification": EventKind.NOTIFICATION,
    "PreCompress": EventKind.PRE_COMPACT,
    "AfterAgent": EventKind.STOP,
    "SessionEnd": EventKind.SESSION_END,
}
_NAMES = {kind: name for name, kind in _EVENTS.items()}
_UNUSED = ("BeforeModel", "AfterModel", "BeforeToolSelection")
# A headless run puts the start hook's context, TELOS and all, in front of the user's prompt.
_OWN_CONTEXT = re.compile(r"\A<hook_context>[^<]*</hook_context>\s*")
_WRAPPER = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\s*\Z")
_ENDING = re.compile(
    r"(?:\nExit Code: (-?\d{1,9}))?(?:\nSignal: (\d{1,3}))?(?:\nBackground PIDs: .*)?"
    r"\nProcess Group PGID: \d+\Z"
)


def read_tool(name: str, arguments: Payload) -> Tool:
    path = text(arguments, "file_path")
    match name:
        case "run_shell_command":
            return tools.shell(name, arguments, text(arguments, "dir_path"))
        case "write_file":
            return tools.write(name, path, text(arguments, "content"))
        case "replace":
            old, new = text(arguments, "old_string"), text(arguments, "new_string")
            return tools.edit(name, path, old, new, replace_all=arguments.get("allow_multiple"))
        case "read_file":
            return tools.read(name, arguments, [path])
        case "read_many_files" if isinstance(patterns := arguments.get("include"), list):
            return tools.read(name, arguments, patterns)
    return tools.other(name, arguments)


def read_result(tool: Tool, payload: Payload) -> Tool:
    output = _WRAPPER.sub("", text(tool.response, "llmContent"))
    status = None
    # The status is a line of the text for the model, and only there if it is not 0.
    if tool.command is not None and (ending := _ENDING.search(output, max(len(output) - 500, 0))):
        output = output[: ending.start()].removeprefix("Output: ").removeprefix("(empty)")
        status = int(ending[1] or 0) or (128 + int(ending[2]) if ending[2] else 0)
    if error := _error_of(tool):
        return finished(tool, status or None, text(error, "message") or output, failed=True)
    return finished(tool, status, output)


def _error_of(tool: Tool) -> object:
    return tool.response.get("error") if isinstance(tool.response, dict) else None


def _write_reply(kind: EventKind, outcome: Outcome) -> Reply:
    notice = outcome.notice or None
    if outcome.updated_output is not None and outcome.allowed:  # a denial replaces the result
        result = paragraphs(outcome.updated_output, outcome.context)
        return replies.unless_empty(decision="deny", reason=result, systemMessage=notice)
    if outcome.allowed:
        name = "AfterTool" if kind in AFTER_TOOL else _NAMES.get(kind, kind)
        own = {"additionalContext": outcome.context or None, "tool_input": outcome.updated_input}
        return replies.unless_empty(
            hookSpecificOutput=replies.specific(name, **own), systemMessage=notice
        )
    if notice or kind is EventKind.PRE_TOOL_USE:  # the user is shown this, and not the reason
        notice = paragraphs(outcome.reason, outcome.notice * (outcome.notice != outcome.reason))
    denial = {"decision": "deny", "reason": outcome.reason, **replies.halt(outcome)}
    said = replies.unless_empty(**denial, systemMessage=notice)
    return replies.exit_2(outcome, said) if kind is EventKind.PRE_TOOL_USE else said


DIALECT = Dialect(
    name="gemini",
    host="gemini",
    events={**_EVENTS, **dict.fromkeys(_UNUSED)},
    read_tool=read_tool,
    read_result=read_result,
    write_reply=_write_reply,
    context_cap=Cap(1_000_000, "characters"),  # no cut was found up to here
    blockable=frozenset({EventKind.USER_PROMPT_SUBMIT, EventKind.PRE_TOOL_USE, EventKind.STOP}),
    context_events=TAKES_CONTEXT | AFTER_TOOL,
    notice_events=frozenset(EventKind) - {EventKind.SESSION_END},
    halt_events=AFTER_TOOL | {EventKind.PRE_TOOL_USE},
    rewrites_input=True,
    write_output=replies.output_as_text,
    # An ask hangs a headless run, and nothing in the payload says whether this is one.
    can_ask=False,
    shell_tool="run_shell_command",
)


class Gemini(Host):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    dialects = (DIALECT,)
    after_install = "Gemini runs hooks only in folders that you have trusted."
    shared_files = (".gemini/settings.json",)
    file_names = ("settings.json",)

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        event = DIALECT.decode(name, payload, request)
        if event and event.kind is EventKind.PRE_COMPACT and text(payload, "trigger") != "manual":
            event = None  # sent before every request to the model, whether or not it compacts
        elif event and event.prompt:
            event = replace(event, prompt=_OWN_CONTEXT.sub("", event.prompt))
        elif event and event.tool and _error_of(event.tool):
            return replace(DIALECT, context_events=frozenset()), event  # It would drop any.
        return DIALECT, event

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        path = folder(env, "GEMINI_CLI_HOME", paths.home) / ".gemini" / "settings.json"
        entry = group(shim, self.name, HOST_TIMEOUT_SECONDS * 1000, name="hookd")
        hooks = dict.fromkeys(_EVENTS, entry)
        return [Registration(path=path, dialect=self.name, hooks=hooks, shell="bash")]

    def off_switch(self, document: JsonObject) -> str:
        options = document.get("hooksConfig")
        is_off = isinstance(options, dict) and options.get("enabled") is False
        return "hooksConfig.enabled" if is_off else ""


HOST = Gemini()
