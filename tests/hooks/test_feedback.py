"""What hooks say reaches the model and the user, through the real shim."""

import contextlib
import json

import pytest

from hookd.store.inbox import MAX_NOTES
from tests.harness import kiro, plugins
from tests.harness.agent import Agent
from tests.harness.commands import BLOCKED, HARMLESS
from tests.harness.home import wait_for, write
from tests.harness.plugins import gate, prints

LINTER = 'cat "$HOME/complaint" >&2; [ ! -s "$HOME/complaint" ] || exit 2'


def send(home, name, host="claude", **keys):
    tool = {"tool_name": "Bash", "tool_input": {"command": HARMLESS}} if "Tool" in name else {}
    done = home.shim({"hook_event_name": name, "session_id": "c", **tool, **keys}, "--host", host)
    return json.loads(done.stdout or "{}")


def lints(home, complaint, name="a.py"):
    write(home.root / "complaint", complaint)
    home.shim(kiro.after(kiro.write(name), "Created"))


def runs(home):
    return sum(hook["runs"] for hook in home.rpc("plugins")["hooks"])


def test_every_hooks_words_arrive_together_and_a_tools_chatter_does_not(warm):
    context = {"hookSpecificOutput": {"additionalContext": "a fact"}, "systemMessage": "a word"}
    for name, command in enumerate(
        ("echo one >&2; exit 2", "echo 1 file formatted", prints(context), "echo two >&2; exit 2")
    ):
        plugins.hook(warm, command, "PostToolUse", str(name))
    said = {"hookEventName": "PostToolUse", "additionalContext": "one\n\na fact\n\ntwo"}
    assert send(warm, "PostToolUse") == {"systemMessage": "a word", "hookSpecificOutput": said}
    assert send(warm, "Stop") == {}


def test_a_message_goes_with_a_refusal_or_follows_it(warm):
    plugins.hook(warm, prints({"decision": "block", "reason": "no", "systemMessage": "a word"}))
    assert send(warm, "PreToolUse")["systemMessage"] == "a word"
    send(warm, "PreToolUse", "codex")
    assert send(warm, "Stop", "codex")["systemMessage"].endswith("a word")


def test_a_complaint_that_is_not_repeated_no_longer_costs_a_turn(warm):
    plugins.hook(warm, LINTER, "PostToolUse")
    for complaint in ("unused import", "unused import", ""):
        lints(warm, complaint)
    assert warm.shim(kiro.stop()).stdout == ""
    later = warm.shim(kiro.prompt("go on")).stdout
    assert later.count("unused import") == 1 and "may be mended" in later
    lints(warm, "unused import")
    lints(warm, "", "b.py")
    assert "unused import" in warm.shim(kiro.stop()).stdout


def test_what_does_not_fit_waits_and_a_flood_is_counted(warm):
    source = '@hookd.on("PostToolUse")\ndef say(e): return hookd.block(e.tool.subject + "." * 200)'
    plugins.python(warm, source)
    for number in range(MAX_NOTES + 2):
        warm.shim(kiro.ran(f"echo {number}"))
    parts = list(iter(lambda: warm.shim(kiro.prompt("go on")).stdout, ""))
    assert len(parts) > 1 and max(map(len, parts)) <= 3000
    heard = "".join(parts)
    assert all(f"echo {number}..." in heard for number in range(2, MAX_NOTES + 2))
    assert "2 earlier messages of plugins had to give way" in heard


def test_feedback_outlives_the_daemon_and_is_kept_redacted(warm):
    secret = "ghp_" + "a1B2" * 9
    plugins.hook(warm, LINTER, "PostToolUse")
    lints(warm, f"leaks {secret}")
    warm.kill()
    with warm.without_daemon():
        lints(warm, "too long", "b.py")
    (kept,) = warm.paths.inbox.iterdir()
    assert secret not in kept.read_text()
    reason = json.loads(warm.shim(kiro.stop()).stdout)["reason"]
    assert "leaks" in reason and "too long" in reason


def test_a_private_chats_feedback_ends_with_it(warm):
    plugins.hook(warm, LINTER, "PostToolUse")
    warm.env["HOOKD_PRIVATE"] = "1"
    lints(warm, "too long")
    assert list(warm.paths.inbox.iterdir())
    warm.shim(kiro.end())
    assert not list(warm.paths.inbox.iterdir())


def test_a_rewaking_hook_holds_nobody_and_is_heard_by_the_agent_itself(warm):
    wait, release = gate(warm)
    review = f"{wait}; echo a flaw >&2; exit 2"
    plugins.hook(warm, review, "PreToolUse", asyncRewake=True, rewakeMessage="The review found:")
    plugins.hook(warm, "echo no >&2; exit 2", name="unheard", **{"async": True})
    assert send(warm, "PreToolUse") == {}
    release()
    wait_for(
        lambda: (
            runs(warm) == 2 and warm.paths.inbox.exists() and any(warm.paths.inbox.glob("[!.]*"))
        )
    )
    assert send(warm, "PostToolUse", agent_id="helper") == {}
    reply = send(warm, "Stop")
    assert reply["decision"] == "block" and reply["reason"].endswith("The review found:\n\na flaw")
    assert "did not wait for it" in warm.ctl("plugins").stdout


def test_a_hook_that_outlasts_the_wait_runs_on_and_is_heard_if_the_chat_resumes(warm):
    wait, release = gate(warm)
    plugins.hook(warm, f"{wait}; {prints({'systemMessage': 'saved'})}", "SessionEnd")
    send(warm, "SessionEnd")
    release()
    wait_for(lambda: warm.rpc("plugins")["hooks"][0]["last_message"])
    assert send(warm, "UserPromptSubmit", prompt="back")["systemMessage"].endswith("saved")


def test_a_warning_about_a_call_that_the_guard_refused_follows(warm):
    plugins.hook(warm, prints({"systemMessage": "careful"}))
    assert warm.shim(kiro.shell(BLOCKED)).returncode == 2
    wait_for(lambda: "careful" in warm.shim(kiro.prompt("why?")).stdout)


@pytest.mark.parametrize("has_daemon", [True, False])
def test_a_turn_goes_on_up_to_the_limit_where_the_host_keeps_no_count(warm, has_daemon):
    warm.configure("plugins: {max_continuations: 2}")
    plugins.hook(warm, "grep -o 'stop_hook_active\":[a-z]*' >&2; exit 2", "Stop")
    with contextlib.nullcontext() if has_daemon else warm.without_daemon():
        send(warm, "BeforeAgent", "gemini", prompt="work")
        for is_active in ("false", "true"):
            reason = send(warm, "AfterAgent", "gemini")["reason"]
            assert reason.endswith(is_active)
            send(warm, "BeforeAgent", "gemini", prompt=reason)
        last = send(warm, "AfterAgent", "gemini")
    assert list(last) == ["systemMessage"] and "plugins.max_continuations" in last["systemMessage"]
    send(warm, "BeforeAgent", "gemini", prompt="once more")
    assert send(warm, "AfterAgent", "gemini")["decision"] == "deny"


def test_stop_hooks_are_all_heard_unless_one_says_not_to_continue(warm):
    plugins.hook(warm, "echo test it >&2; exit 2", "Stop", "a")
    plugins.hook(warm, "echo commit it >&2; exit 2", "Stop", "b")
    assert send(warm, "Stop") == {"decision": "block", "reason": "test it\n\ncommit it"}
    plugins.hook(warm, prints({"continue": False, "stopReason": "enough"}), "Stop", "c")
    assert send(warm, "Stop") == {"systemMessage": "enough"}


def test_a_turn_is_not_kept_going_when_that_cannot_be_counted(warm):
    plugins.hook(warm, "exit 2", "Stop")
    write(warm.paths.inbox, "in the way")
    assert send(warm, "Stop") == {}
    assert "passing on what plugins said failed" in warm.rpc("status")["problems"][0]


def test_kiros_user_hears_of_an_objection_to_a_prompt(warm):
    plugins.hook(warm, "echo that holds a key >&2; exit 2", "UserPromptSubmit")
    heard = warm.shim(kiro.prompt("use this")).stdout
    assert heard.endswith("who has not seen it:\nthat holds a key")
    assert "in kiro-v3: UserPromptSubmit cannot be blocked" in warm.ctl("plugins").stdout


def test_repeated_advice_is_kept_once_and_crowds_out_no_complaint(warm):
    source = """
        hookd.on("PreToolUse")(lambda e: hookd.add_context("the same advice"))
        hookd.on("PreToolUse")(lambda e: hookd.add_context(e.tool.subject))
    """
    plugins.python(warm, source)
    plugins.hook(warm, LINTER, "PostToolUse")
    lints(warm, "too long")
    for number in range(MAX_NOTES):
        warm.shim(kiro.shell(f"echo {number}"))
    heard = "".join(iter(lambda: warm.shim(kiro.prompt("go on")).stdout, ""))
    assert "too long" in heard and heard.count("the same advice") <= 1


def test_mail_is_not_handed_to_a_nested_agent_or_an_end_that_nobody_hears(warm):
    plugins.hook(warm, prints({"systemMessage": "a word"}), "PostToolUse")
    with Agent(warm, in_terminal=False) as agent:
        agent.send(kiro.ran(HARMLESS))
        assert warm.shim(kiro.prompt("inner"), env={"HOOKD_INSIDE_HOOK": "1"}).stdout == ""
        agent.send(kiro.prompt("ours"))
        agent.send(kiro.ran(HARMLESS))
    wait_for(lambda: not warm.rpc("sessions"))
    assert "a word" in warm.shim(kiro.prompt("resumed")).stdout


def test_a_private_chat_that_no_daemon_knew_leaves_no_feedback(home):
    plugins.hook(home, LINTER, "PostToolUse")
    home.env["HOOKD_PRIVATE"] = "1"
    with home.without_daemon():
        lints(home, "too long")
    assert list(home.paths.inbox.iterdir())
    home.start()
    wait_for(lambda: not list(home.paths.inbox.iterdir()))


def test_arawns_output_does_not_keep_the_agent_going(warm):
    plugins.hook(warm, prints({"outcome": "allow", "output": "logged"}), "Stop")
    assert send(warm, "Stop") == {}
