"""Cursor cannot be run offline, so these payloads are written from its SDK's source."""

import json
import re

import pytest

from tests.harness import kiro, plugins
from tests.harness.commands import BLOCKED, CONFIRMED
from tests.harness.home import write
from tests.hosts.reading import read
from tests.install.files import commands


@pytest.fixture
def cursor(warm):
    """It calls through Claude Code's entry, from the folder of that file."""

    def send(name, host="claude", **keys):
        common = {"conversation_id": "c1", "cursor_version": "2.4.0", "cwd": ""}
        roots = {"workspace_roots": [str(warm.project)]}
        return warm.shim({"hook_event_name": name, **common, **roots, **keys}, "--host", host)

    return send


def shell(command):
    return {"tool_name": "Shell", "tool_input": {"command": command, "cwd": ""}}


def test_it_is_guarded_through_claudes_file_with_or_without_the_daemon(warm, cursor):
    assert cursor("preToolUse", **shell(BLOCKED)).returncode == 2
    (record,) = warm.ctl_json("audit")
    assert (record["host"], record["session_id"], record["cwd"]) == (
        "cursor",
        "c1",
        str(warm.project),
    )
    with warm.without_daemon():
        assert cursor("preToolUse", **shell(BLOCKED)).returncode == 2


def test_a_byte_order_mark_hides_nothing(warm):
    payload = {"hook_event_name": "preToolUse", "cursor_version": "2", **shell(BLOCKED)}
    assert warm.shim(json.dumps(payload).encode("utf-8-sig"), "--host", "claude").returncode == 2


def test_both_files_hold_one_command_so_that_cursor_runs_it_once(home, install):
    install("--host", "claude", "--host", "cursor")
    own, claudes = home.root / ".cursor/hooks.json", home.root / ".claude/settings.json"
    assert len({*commands(own), *commands(claudes)}) == 1
    assert json.loads(own.read_text())["version"] == 1


def test_an_entry_of_the_users_own_is_answered_and_repeats_nothing(warm, cursor):
    assert cursor("beforeShellExecution", "cursor", command=BLOCKED).returncode == 2
    cursor("preToolUse", **shell("make"))
    cursor("beforeShellExecution", "cursor", command="make")
    assert [each["decision"] for each in warm.ctl_json("audit")] == ["block", "allow"]


def test_it_cannot_ask_so_the_user_gives_a_code(cursor):
    approval = re.search(r"`(approve \w+)`", cursor("preToolUse", **shell(CONFIRMED)).stderr)[1]
    assert json.loads(cursor("beforeSubmitPrompt", prompt=approval).stdout)["additional_context"]
    assert cursor("preToolUse", **shell(CONFIRMED)).stdout == "{}"


def test_a_whole_turn(warm, cursor):
    warm.telos("GOALS.md", "".join(f"Goal {n}\n" for n in range(2000)))
    context = json.loads(cursor("sessionStart").stdout)["additional_context"]
    assert "Goal 0\n" in context and 9000 < len(context) <= 10_000

    notes = write(warm.project / "notes.txt", "mine\n")
    change = {"tool_name": "Write", "tool_input": {"file_path": str(notes), "content": "new\n"}}
    cursor("beforeSubmitPrompt", prompt="reword the notes")
    cursor("preToolUse", **change)
    notes.write_text("new\n")
    cursor("postToolUse", **change, tool_output="{}")
    cursor("preToolUse", **shell("make"))
    cursor("postToolUse", **shell("make"), tool_output='{"output": "ok", "exitCode": 0}')
    cursor("preToolUse", **shell("false"))
    cursor("postToolUseFailure", **shell("false"), error_message="Command failed with exit code 1")
    cursor("postToolUseFailure", **shell("refused"), failure_type="permission_denied")
    cursor("stop", status="completed", loop_count=0)

    (turn,) = warm.ctl_json("journal")
    assert (turn["host"], turn["prompt"]) == ("cursor", "reword the notes")
    assert turn["files_changed"] == ["notes.txt"]
    statuses = [(each["command"], each["exit_status"]) for each in turn["commands"]]
    assert statuses == [("make", 0), ("false", 1)]
    assert warm.ctl("undo", "--yes").returncode == 0 and notes.read_text() == "mine\n"


def test_a_plugin_prolongs_a_turn_and_its_words_are_not_the_users(warm, cursor):
    warm.configure("plugins: {max_continuations: 1}")
    plugins.hook(warm, "echo run the tests >&2; exit 2", event="Stop")
    cursor("beforeSubmitPrompt", prompt="fix the parser")
    assert cursor("stop", status="aborted").stdout == "{}"
    cursor("beforeSubmitPrompt", prompt="fix the lexer")
    follow_up = json.loads(cursor("stop", status="completed").stdout)["followup_message"]
    cursor("beforeSubmitPrompt", prompt=follow_up)
    assert cursor("stop", status="completed", loop_count=1).stdout == "{}"
    assert [each["prompt"] for each in warm.ctl_json("journal")] == [
        "fix the parser",
        "fix the lexer",
    ]


def test_of_several_workspaces_the_one_with_the_command_counts():
    payload = {"hook_event_name": "preToolUse", "workspace_roots": ["/a", "/b"], "cwd": "/b/src"}
    event = read(payload | shell("ls"), "--host", "claude")[1]
    assert (event.host, event.cwd, event.tool.cwd) == ("cursor", "/b", "/b/src")


@pytest.mark.parametrize("key", ["workspace_roots", "cursor_version"])
def test_its_keys_in_another_agents_payload_change_nothing(key):
    assert read(kiro.shell("ls") | {key: "x"}, "--host", "claude")[1].host == "claude"
    assert read(kiro.shell("ls", "v2") | {"workspace_roots": []})[1].host == "kiro"


def test_the_installer_says_when_cursor_will_ignore_the_file(home, install):
    assert "ignores" not in install("--host", "cursor")
    write(home.root / ".cursor/hooks.json", '{"hooks": {}}')
    assert "has no version number" in install("--host", "cursor")
