import json

import pytest

from hookd.events import EventKind, Outcome
from hookd.hosts.rewrites import NoSuchKey, rewrite
from tests.hosts.reading import read

PATCH = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch"
OTHER_PATCH = PATCH.replace("+x", "+y")
EVENTS = {"gemini": "BeforeTool", "cursor": "preToolUse"}


def rewritten(host, name, arguments, wanted):
    payload = {"hook_event_name": EVENTS.get(host, "PreToolUse"), "tool_name": name}
    dialect, event = read(payload | {"tool_input": arguments}, "--host", host)
    return dialect, rewrite(dialect, event, wanted)


@pytest.mark.parametrize(
    ("host", "name", "arguments", "wanted", "changes"),
    [
        ("kiro", "fs_write", {"path": "a", "text": "a"}, {"content": ""}, {"text": ""}),
        ("kiro", "delete_file", {"targetFile": "a"}, {"file_path": "b"}, {"targetFile": "b"}),
        ("kiro", "read_file", {"path": "a", "limit": 1}, {"file_path": "b"}, {"path": "b"}),
        ("copilot", "Write", {"path": "a", "file_text": "a"}, {"file_path": "b"}, {"path": "b"}),
        (
            *("opencode", "edit", {"filePath": "a", "oldString": "a", "newString": "a"}),
            *({"old_string": "b", "new_string": "c"}, {"oldString": "b", "newString": "c"}),
        ),
        # A hook that names only the command must not move it to another folder.
        ("gemini", "run_shell_command", {"command": "a", "dir_path": "d"}, *[{"command": "b"}] * 2),
        (
            "codex",
            "apply_patch",
            {"command": PATCH},
            {"patch": OTHER_PATCH},
            {"command": OTHER_PATCH},
        ),
        ("claude", "Write", {"file_path": "a", "content": "a"}, *[{"content": "b"}] * 2),
    ],
)
def test_a_change_lands_in_the_hosts_own_key(host, name, arguments, wanted, changes):
    _, result = rewritten(host, name, arguments, wanted)
    assert result.arguments == arguments | changes
    assert wanted.items() <= result.tool.input.items()


@pytest.mark.parametrize(("host", "name"), [("claude", "Bash"), ("kiro", "mcp_db_query")])
def test_in_its_own_keys_a_hook_can_leave_one_out(host, name):
    wanted = {"command": "b", "limit": 1}
    assert rewritten(host, name, {"command": "a", "timeout": 5}, wanted)[1].arguments == wanted


def test_a_key_that_the_call_lacks_is_named():
    _, result = rewritten("codex", "Bash", {"command": "a"}, {"command": "b", "timeout": 5})
    assert (result.arguments, result.left_out) == ({"command": "b"}, ("timeout",))


@pytest.mark.parametrize(
    ("host", "name", "arguments", "key"),
    [
        ("cursor", "Write", {"file_path": "a", "content": "a"}, "content"),
        ("codex", "apply_patch", {"command": PATCH}, "file_path"),
    ],
)
def test_a_change_that_the_host_cannot_make_is_refused(host, name, arguments, key):
    with pytest.raises(NoSuchKey, match=key):
        rewritten(host, name, arguments, {key: "b"})


def test_copilot_is_given_a_patch_as_bare_text():
    dialect, result = rewritten("copilot", "apply_patch", PATCH, {"patch": OTHER_PATCH})
    reply = dialect.write_reply(EventKind.PRE_TOOL_USE, Outcome(updated_input=result.arguments))
    assert json.loads(reply.stdout) == {"modifiedArgs": OTHER_PATCH}
