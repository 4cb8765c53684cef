"""Fuzzes every host's adapter: a payload is read, put before the guard, and answered."""

import contextlib
import json

import atheris

with atheris.instrument_imports(include=["hookd.hosts", "hookd.plugins.command.message"]):
    import msgspec

    from hookd import hosts
    from hookd.config.security import SecuritySettings
    from hookd.events import Decision, Outcome
    from hookd.guard import Guard
    from hookd.hosts import dialect as dialects
    from hookd.hosts import rewrites
    from hookd.paths import Paths
    from hookd.plugins.command.message import message
    from hookd.protocol import frame

from tests.fuzz.engine import TESTS, as_json, check, fuzz, records
from tests.harness import kiro

PATHS = Paths({"HOME": "/home/example"})
GUARD = Guard(SecuritySettings(), PATHS)
PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-1\n+2\n*** End Patch"


def attempt(data):
    """The input has the shim's arguments, and the payload."""
    try:
        arguments, payload = json.loads(data)
        arguments = tuple(arguments.split())
    except (ValueError, TypeError, AttributeError, RecursionError):
        return
    request = frame.Request("0" * 32, arguments, "/", frame.Environment(b""), as_json(payload))
    try:
        dialect, event = hosts.read(request, PATHS)
    except hosts.Unreadable as error:
        str(error).encode()
        return
    if event:
        msgspec.json.encode([event, message(event, PATHS)])
        dialects.asks_permission(event)
        dialects.subagent(event)
        if event.tool:
            check(GUARD.inspect(event.tool, event.cwd, {}))
        answer(dialect, event)


def answer(dialect, event):
    """With the event's own texts and arguments, as a plugin may hand them back."""
    tool = event.tool
    text = (tool.subject if tool else event.prompt) or "text"
    changes = {}
    if tool:
        wanted = {key: f"{value} more" for key, value in list(tool.input.items())[:1]}
        with contextlib.suppress(rewrites.NoSuchKey):
            rewrite = rewrites.rewrite(dialect, event, {**tool.input, **wanted})
            changes["updated_input"] = rewrite.arguments
        changes["updated_output"] = dialect.write_output(tool, tool.response)
    for decision in Decision:
        for halts in (False, True):
            outcome = Outcome(decision, text, text, "rule", text, halts=halts, **changes)
            reply = dialect.write_reply(event.kind, dialect.honoured(event.kind, outcome))
            assert frame.decode_reply(frame.encode_reply(reply)) == reply


def seeds():
    for recording in sorted((TESTS / "hosts/recorded").glob("*.jsonl")):
        yield from ((f"--host {recording.stem}", each) for each in records(recording))
    for engine in kiro.ENGINES:
        for payload in (kiro.ran("make", 1, "no", engine), kiro.write("a", engine)):
            yield "--host kiro", payload
    yield "--host kiro", {"trigger": "PreFileWrite", "file_path": "a"}
    yield "--via client", {"trigger": "PreToolUse", "tool_name": "Bash", "command": "ls"}
    tools = {
        "Shell": {"command": "ls", "cwd": "src"},
        "Write": {"file_path": "a", "content": "b"},
        "apply_patch": {"command": PATCH},
        "use_aws": {"service_name": "s3", "operation_name": "ls", "parameters": {"a": "b"}},
        "MCP:query": {"sql": "select 1"},
    }
    for dialect in hosts.DIALECTS.values():
        for name, kind in dialect.events.items():
            payload = {"hook_event_name": name, "prompt": "hi", "command": "ls"}
            if dialect.host == "cursor":
                payload |= {"cursor_version": "2", "workspace_roots": ["/a"], "tool_output": "{}"}
            for tool in tools if kind in dialects.TOOL_EVENTS else ["Shell"]:
                call = {"tool_name": tool, "tool_input": tools[tool]}
                yield f"--host {dialect.host}", payload | call


if __name__ == "__main__":
    fuzz("hosts", attempt, map(as_json, seeds()), of_json=True)
