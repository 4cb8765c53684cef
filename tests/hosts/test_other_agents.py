"""What the recordings of Claude Code, Codex and Gemini do not show."""

from pathlib import Path

import pytest

from hookd.events import EventKind
from hookd.hosts import DIALECTS, HOSTS
from hookd.paths import Paths
from tests.hosts.reading import event_from, read, tool_from

SHIM = Path("/opt/my tools/hookd-shim")


def registration(host, **env):
    (only,) = HOSTS[host].registrations(Paths({"HOME": "/home/dev"}), env, SHIM)
    return only


@pytest.mark.parametrize(
    ("host", "variable", "usual", "moved"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude/settings.json", "settings.json"),
        ("codex", "CODEX_HOME", ".codex/hooks.json", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
    ],
)
def test_where_hooks_are_registered(host, variable, usual, moved):
    assert registration(host).path == Path("/home/dev", usual)
    assert registration(host, **{variable: ""}).path == Path("/home/dev", usual)
    assert registration(host, **{variable: "/moved"}).path == Path("/moved", moved)


@pytest.mark.parametrize(
    ("host", "timeout", "count"), [("claude", 60, 11), ("codex", 60, 9), ("gemini", 60_000, 8)]
)
def test_every_useful_event_is_registered_in_the_hosts_own_unit(host, timeout, count):
    hooks = registration(host).hooks
    assert len(hooks) == count
    assert set(hooks) == {name for name, kind in DIALECTS[host].events.items() if kind}
    for event, group in hooks.items():
        (hook,) = group["hooks"]
        assert hook["command"] == f"'{SHIM}' --host {host}"
        assert hook["timeout"] == (3 if (host, event) == ("codex", "SessionEnd") else timeout)


@pytest.mark.parametrize("host", HOSTS)
def test_the_sample_payload_is_a_command_about_to_run(host):
    for dialect in HOSTS[host].dialects:
        event = read(HOSTS[host].sample_payload(dialect, "ls"), "--host", host)[1]
        assert (event.kind, event.host, event.tool.command) == ("PreToolUse", host, "ls")


@pytest.mark.parametrize(
    ("host", "name", "arguments", "field", "expected"),
    [
        ("claude", "PowerShell", {"command": "dir"}, "command", "dir"),
        ("claude", "Monitor", {"command": "tail -f log"}, "command", "tail -f log"),
        ("claude", "MultiEdit", {"file_path": "a", "edits": []}, "writes", ("a",)),
        ("claude", "NotebookEdit", {"notebook_path": "a"}, "writes", ("a",)),
        ("claude", "Read", {"file_path": "a"}, "reads", ("a",)),
        ("claude", "mcp__git__run", {"command": "ls"}, "command", None),
        ("codex", "Bash", {"command": ["sh", "-c", "a b"]}, "command", "sh -c 'a b'"),
        ("codex", "view_image", {"path": "a"}, "reads", ("a",)),
        ("gemini", "run_shell_command", {"command": "ls", "dir_path": "sub"}, "cwd", "sub"),
        ("gemini", "read_file", {"file_path": "a"}, "reads", ("a",)),
        ("gemini", "read_many_files", {"include": ["a", None, "b"]}, "reads", ("a", "b")),
    ],
)
def test_tools(host, name, arguments, field, expected):
    assert getattr(tool_from(host, name, arguments), field) == expected


@pytest.mark.parametrize(
    ("name", "keys", "status", "failed"),
    [
        ("PostToolUse", {"tool_response": {"stdout": "Exit code 4"}}, 0, False),
        ("PostToolUse", {"tool_response": {"backgroundTaskId": "b1"}}, None, False),
        ("PostToolUse", {"tool_response": {"returnCodeInterpretation": "None"}}, None, False),
        ("PostToolUseFailure", {"error": "Exit code 127\nExit code 4"}, 127, True),
        ("PostToolUseFailure", {"error": "Interrupted"}, None, True),
    ],
)
def test_claudes_exit_statuses(name, keys, status, failed):
    tool = event_from("claude", name, tool_name="Bash", tool_input={"command": "x"}, **keys).tool
    assert (tool.exit_status, tool.failure is not None) == (status, failed)


@pytest.mark.parametrize(
    ("text", "status", "failure"),
    [
        ("Output: Exit Code: 4\nProcess Group PGID: 9", 0, None),
        ("Output: no\nExit Code: 3\nBackground PIDs: 7, 8\nProcess Group PGID: 9", 3, "no"),
        ("Output: (empty)\nSignal: 15\nProcess Group PGID: 9", 143, ""),
        ("Command moved to background (PID: 9).", None, None),
    ],
)
def test_geminis_exit_statuses(text, status, failure):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "x"}}
    response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
    event = event_from("gemini", "AfterTool", **call, tool_response=response)
    assert (event.tool.exit_status, event.tool.failure) == (status, failure)
    assert event.kind == ("PostToolUseFailure" if status else "PostToolUse")


def test_a_failed_edit_is_a_failure():
    error = {"error": {"message": "File not found"}}
    gemini = event_from("gemini", "AfterTool", tool_name="replace", tool_response=error)
    output = "Exit code: 1\nWall time: 0 seconds\nOutput:\nno"
    codex = event_from("codex", "PostToolUse", tool_name="apply_patch", tool_response=output)
    assert gemini.kind is codex.kind is EventKind.POST_TOOL_USE_FAILURE


def test_geminis_prompt_is_only_what_the_user_wrote():
    prompt = "<hook_context># TELOS\n&lt;private&gt;</hook_context>\n\nfix it"
    assert event_from("gemini", "BeforeAgent", prompt=prompt).prompt == "fix it"


def test_only_a_compaction_that_gemini_was_asked_for_counts():
    assert event_from("gemini", "PreCompress", trigger="auto") is None
    assert event_from("gemini", "PreCompress", trigger="manual").kind is EventKind.PRE_COMPACT
