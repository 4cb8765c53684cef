"""Payloads recorded from the real agents, replayed through the real shim and daemon.

Each recording begins with one turn: `touch marker.txt`, write notes.txt, edit it, `false`.
"""

import json
import re
from pathlib import Path

import pytest

from hookd.hosts import DIALECTS
from tests.harness.commands import BLOCKED, CONFIRMED
from tests.harness.home import Home, wait_for
from tests.hosts.reading import read

HOSTS = ("claude", "codex", "gemini", "copilot", "opencode")
every_host = pytest.mark.parametrize("host", HOSTS)
BEFORE_TOOL = ("PreToolUse", "BeforeTool")


@pytest.fixture(scope="module")
def home():
    with Home() as home:
        home.telos("MISSION.md", "".join(f"Étape {n}: 目標 🎯\n" for n in range(2000)))
        home.telos("GOALS.md", "first")
        home.start()
        yield home


def recording(home, host, chat, *replacements):
    text = (Path(__file__).parent / "recorded" / f"{host}.jsonl").read_text()
    for old, new in (*replacements, ("/home/dev", str(home.root))):
        text = text.replace(old, new)
    payloads = map(json.loads, text.splitlines())
    ids = "session_id", "parent_agent_id"
    return [each | {key: f"{chat}-{each[key]}" for key in ids if key in each} for each in payloads]


def named(payloads, *names):
    return [payload for payload in payloads if payload["hook_event_name"] in names]


def before_running(home, host, chat, command):
    return named(recording(home, host, chat, ("touch marker.txt", command)), *BEFORE_TOOL)[0]


@every_host
def test_context_arrives_within_the_cap(home, host):
    done = home.shim(recording(home, host, "context")[0], "--host", host)
    reply, cap = json.loads(done.stdout), DIALECTS[host].context_cap
    if host not in ("copilot", "opencode"):
        reply = reply["hookSpecificOutput"]
        assert reply["hookEventName"] == "SessionStart"
    context = reply["context" if host == "opencode" else "additionalContext"]
    assert "Étape 0: 目標 🎯\n" in context
    if host not in ("claude", "codex"):
        assert "Étape 1999" in context and done.stdout.isascii()
    else:
        assert 9000 < cap.measure(context) <= 10_000


@every_host
def test_a_forbidden_command_is_refused_with_or_without_the_daemon(home, host):
    payload = before_running(home, host, "forbidden", BLOCKED)
    warm = home.shim(payload, "--host", host)
    with home.without_daemon():
        cold = home.shim(payload, "--host", host)
    for done in (warm, cold):
        assert done.returncode == 2 and done.stderr.startswith("hookd rule")
        key = {"gemini": "decision", "copilot": "permissionDecision"}.get(host)
        assert json.loads(done.stdout)[key] == "deny" if key else not done.stdout


def test_claude_asks_by_itself(home):
    done = home.shim(before_running(home, "claude", "ask", CONFIRMED), "--host", "claude")
    reply = json.loads(done.stdout)["hookSpecificOutput"]
    assert (done.returncode, reply["permissionDecision"]) == (0, "ask")
    assert reply["hookEventName"] == "PreToolUse" and reply["permissionDecisionReason"]


def test_copilot_asks_by_itself(home):
    done = home.shim(before_running(home, "copilot", "ask", CONFIRMED), "--host", "copilot")
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["permissionDecision"]) == (0, "ask")
    assert reply["permissionDecisionReason"].startswith("hookd rule")


@pytest.mark.parametrize("host", ["codex", "gemini", "opencode"])
def test_elsewhere_the_user_and_only_the_user_gives_a_code(home, host):
    def send(payload):
        return home.shim(payload, "--host", host)

    call = before_running(home, host, "code", CONFIRMED)
    approval = re.search(r"`(approve \w+)`", send(call).stderr)[1]
    prompt = recording(home, host, "code", ("do the task", approval))[1]
    send(prompt | {"agent_id": "a-subagent"})
    assert send(call).returncode == 2
    send(prompt)
    assert [send(call).returncode, send(call).returncode] == [0, 2]


@every_host
def test_telos_is_backed_up_before_a_write_and_before_an_edit(home, host):
    goals = home.paths.telos / "GOALS.md"
    payloads = recording(home, host, "telos", ("notes.txt", "../.kiro/context/telos/GOALS.md"))
    write, edit = named(payloads, *BEFORE_TOOL)[1:3]
    for step, payload in (("write", write), ("edit", edit)):
        goals.write_text(content := f"before {host}'s {step}")
        assert home.shim(payload, "--host", host).returncode == 0
        assert content in {path.read_text() for path in home.paths.backups.rglob("*.bak")}


@every_host
def test_a_harmless_turn_is_answered_with_silence_and_journalled(home, host):
    start, *rest = recording(home, host, "turn")
    home.shim(start, "--host", host)
    for payload in rest:
        done = home.shim(payload, "--host", host)
        is_start = payload["hook_event_name"] == "SessionStart"
        is_part = host in ("claude", "codex") and "# TELOS, part" in done.stdout
        assert (done.returncode, bool(done.stdout)) == (0, is_start or is_part), payload

    def entries():
        lines = (home.paths.journal / "work.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines if start["session_id"] in line]

    wait_for(lambda: len(entries()) == 2)
    turn, end = entries()
    assert (turn["host"], turn["prompt"], turn["complete"]) == (host, "do the task", True)
    assert [each["command"] for each in turn["commands"]] == ["touch marker.txt", "false"]
    statuses = [each["exit_status"] for each in turn["commands"]]
    assert statuses == ([None, None] if host == "codex" else [0, 1])
    assert (turn["files_changed"], end["turn_count"]) == (["notes.txt"], 1)


@every_host
def test_every_agents_turn_reads_the_same(home, host):
    events = [read(payload, "--host", host)[1] for payload in recording(home, host, "same")]
    calls = [event.tool for event in events if event and event.kind == "PreToolUse"][:4]
    assert [call.name for call in calls] == ["Bash", "Write", "Edit", "Bash"]
    touch, write, edit, _ = (call.input for call in calls)
    assert (touch["command"], write["content"]) == ("touch marker.txt", "hello\n")
    assert (edit["old_string"].strip(), edit["new_string"].strip()) == ("hello", "goodbye")
    assert write["file_path"] == edit["file_path"] and edit["file_path"].endswith("notes.txt")


@pytest.mark.parametrize("host", ["copilot", "opencode"])
def test_a_subagents_work_belongs_to_the_turn_that_began_it(home, host):
    payloads = recording(home, host, "delegated")
    start = named(payloads, "SessionStart")[1]
    for payload in payloads[payloads.index(start) :]:
        home.shim(payload, "--host", host)
    entries = home.ctl_json("journal")
    turn, _ = (entry for entry in entries if entry["session_id"] == start["session_id"])
    assert (turn["prompt"], [each["command"] for each in turn["commands"]]) == (
        "delegate it",
        ["true"],
    )


def test_copilot_is_answered_once_when_it_runs_claudes_entries_too(home):
    """It does so for a project's `.claude/settings.json`, which in the home folder is hookd's."""
    payloads = recording(home, "copilot", "twice")[:12]
    for payload in payloads:
        for host in ("claude", "copilot"):
            home.shim(payload, "--host", host, env={"COPILOT_PROJECT_DIR": str(home.root)})
    chat = payloads[0]["session_id"]
    turn, _ = (entry for entry in home.ctl_json("journal") if entry["session_id"] == chat)
    assert (turn["host"], len(turn["commands"])) == ("copilot", 2)


def test_one_guarded_file_stops_a_whole_patch(home):
    guarded = f"*** Delete File: {home.paths.audit_key}\\n*** End Patch"
    payloads = recording(home, "codex", "patch", ("*** End Patch", guarded))
    direct = named(payloads, "PreToolUse")[1]
    command = f"apply_patch <<'EOF'\n{direct['tool_input']['command']}EOF"
    for payload in (direct, direct | {"tool_name": "Bash", "tool_input": {"command": command}}):
        assert home.shim(payload, "--host", "codex").returncode == 2
