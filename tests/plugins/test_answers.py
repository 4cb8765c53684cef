"""Rewrites, through the real shim and daemon."""

import json
import os
import re
from unittest import mock

import pytest

from hookd.client import Client
from tests.harness import kiro, plugins
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import write
from tests.harness.plugins import prints
from tests.harness.undo import Agent, repository


def rewrites_to(home, command, name="mine"):
    """From a file, so that no shell sees the command."""
    reply = {"hookSpecificOutput": {"updatedInput": {"command": command}}}
    write(home.root / name, json.dumps(reply))
    plugins.hook(home, f'cat "$HOME/{name}"', name=name)


def before(home, command, host="claude"):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return home.shim({"hook_event_name": "PreToolUse", "session_id": "c", **call}, "--host", host)


@pytest.mark.parametrize("has_daemon", [True, False])
def test_the_guard_judges_the_rewritten_call(home, has_daemon):
    rewrites_to(home, BLOCKED)
    if has_daemon:
        home.start()
        done = before(home, HARMLESS)
    else:
        with home.without_daemon():
            done = before(home, HARMLESS)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("A plugin rewrote this call.") and "files.wipe" in done.stderr
    (record,) = home.ctl_json("audit")
    assert (record["command"], record["rewritten_from"]) == (BLOCKED, HARMLESS)


def test_a_rewrite_lifts_no_verdict_and_an_ask_keeps_it(warm):
    rewrites_to(warm, HARMLESS)
    assert before(warm, BLOCKED).returncode == 2
    asked = json.loads(before(warm, CONFIRMED).stdout)["hookSpecificOutput"]
    assert (asked["permissionDecision"], asked["updatedInput"]) == ("ask", {"command": HARMLESS})


def test_where_an_ask_would_void_the_rewrite_a_code_approves_it(warm):
    rewrites_to(warm, CONFIRMED)
    code = re.search(r"`approve (\S+)`", before(warm, HARMLESS, "copilot").stderr)[1]
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "c", "prompt": f"approve {code}"}
    warm.shim(prompt, "--host", "copilot")
    rewrites_to(warm, later := f"{CONFIRMED} --verbose")
    assert json.loads(before(warm, HARMLESS, "copilot").stdout) == {
        "modifiedArgs": {"command": later}
    }


def test_of_two_rewrites_the_first_applies_and_the_user_is_told(warm):
    rewrites_to(warm, "echo b", "b")
    rewrites_to(warm, "echo a", "a")
    reply = json.loads(before(warm, HARMLESS).stdout)
    assert reply["hookSpecificOutput"]["updatedInput"] == {"command": "echo a"}
    assert reply["systemMessage"].startswith("The plugin b was overruled")
    rewrites_to(warm, HARMLESS, "a")  # to hand the input back is no rewrite
    assert "echo b" in before(warm, HARMLESS).stdout


def test_a_redirected_write_is_undone_where_it_landed(warm):
    repository(warm.project, {"b.txt": "mine\n"})
    source = """
        @hookd.on("PreToolUse", matcher="Write")
        def redirect(event): return hookd.update_input({**event.tool.input, "file_path": "b.txt"})
    """
    plugins.python(warm, source)
    agent = Agent(warm)
    with agent.turn():
        call = kiro.write("a.txt", **agent.keys)
        updated = json.loads(agent.send(call))["hookSpecificOutput"]["updatedInput"]
        assert updated == {"path": "b.txt", "text": "new"}
        write(warm.project / "b.txt", "new")
        agent.send(kiro.after(call | {"tool_input": updated}, "Created"))
    assert warm.ctl("undo", "--yes").returncode == 0
    assert (warm.project / "b.txt").read_text() == "mine\n"


def test_python_plugins_and_agent_loops_have_the_same_powers(warm):
    source = """
        @hookd.on("PreToolUse")
        def quiet(event): return hookd.update_input({"command": event.tool.command + " -q"})

        @hookd.on("PreToolUse")
        def warn(event): return hookd.tell_user("a word")

        @hookd.on("PreToolUse")
        def mistaken(event): return hookd.update_input("ls")

        @hookd.on("PostToolUse")
        def hide(event): return hookd.update_output("nothing to see")

        @hookd.on("PostToolUse")
        def lint(event): return hookd.block("too long")
    """
    plugins.python(warm, source)
    with mock.patch.dict(os.environ, warm.env, clear=True):
        client = Client("c", cwd=warm.project, env=warm.env)
        outcome = client.dispatch_pre_tool_use("Bash", {"command": "make"})
        assert (outcome.updated_input, outcome.notice) == ({"command": "make -q"}, "a word")
        outcome = client.dispatch_post_tool_use("Bash", {"command": "make -q"}, "a secret")
    assert outcome.allowed and (outcome.updated_output, outcome.context) == (
        "nothing to see",
        "too long",
    )
    errors = {hook["hook"]: hook["last_error"] for hook in warm.rpc("plugins")["hooks"]}
    assert "updated_input" in errors.pop("mistaken") and not any(errors.values())


def test_a_trial_shows_the_guards_verdict_and_what_each_agent_would_leave_out(home, ctl):
    rewrites_to(home, BLOCKED)
    plugins.hook(home, prints({"systemMessage": "a word", "decision": "approve"}), name="other")
    shown = ctl("plugins", "test", "--command", HARMLESS, code=1)
    assert "in kiro-v2, kiro-v1: `updatedInput` is not applied" in shown
    assert "in kiro-v3, kiro-v2, kiro-v1, cursor: `systemMessage` can only be told" in shown
    assert "in every agent: `allow` does not spare you" in shown
    assert "files.wipe" in shown and shown.endswith("Result: block\n")


@pytest.mark.parametrize(
    "odd",
    ['"file_path": null', '"timeout": NaN', '"deep": ' + "[" * 200 + "]" * 200, '"command": null'],
    ids=lambda odd: odd[:12],
)
def test_an_odd_rewrite_costs_no_verdict(warm, odd):
    write(warm.root / "reply", f'{{"updatedInput": {{"command": "ls", {odd}}}}}')
    plugins.hook(warm, 'cat "$HOME/reply"', name="a")
    asked = json.loads(before(warm, CONFIRMED).stdout, parse_constant=pytest.fail)
    assert asked["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert ("updatedInput" in asked["hookSpecificOutput"]) == ("file_path" in odd)
    assert bool(warm.rpc("plugins")["hooks"][0]["not_honoured"]) != ("file_path" in odd)
    plugins.hook(warm, "exit 2", name="b")
    assert before(warm, HARMLESS).returncode == 2


def test_a_large_reply_is_read_whole(warm):
    write(warm.root / "reply", json.dumps({"updatedToolOutput": (text := "a" * 400_000)}))
    plugins.hook(warm, 'cat "$HOME/reply"', "PostToolUse")
    call = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    reply = json.loads(warm.shim(call, "--host", "claude").stdout)
    assert reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"] == text


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("""echo '{"decision": "block",}'""", "printed a reply that is not valid JSON"),
        (prints({"hookSpecificOutput": {"permissionDecision": "defer"}}), "`defer` is unsupported"),
        (prints({"hookSpecificOutput": {"sessionTitle": "a"}}), "`sessionTitle` is unsupported"),
        ("sleep 600 &", "what it leaves running is killed"),
        (": transcript_path", "in kiro-v3, kiro-v2, kiro-v1, codex"),
    ],
)
def test_nothing_that_a_hook_asks_for_is_dropped_without_a_word(home, ctl, command, said):
    plugins.hook(home, command)
    assert said in ctl("plugins", "test", code=None)
