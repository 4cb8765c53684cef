"""Who waits, for what, and what becomes of a chat that falls silent."""

import os
import re
import shlex
import shutil
import sys
import time

import pytest

from hookd.cli.chats import state_of
from hookd.store.approvals import CODE_SECONDS
from hookd.support import system
from tests.harness import kiro
from tests.harness.agent import PROGRAM, Agent
from tests.harness.commands import CONFIRMED, HARMLESS
from tests.harness.home import wait_for
from tests.harness.screen import lines_on_screen

TASK = kiro.prompt("fix the auth bug")
SOON_STALE = f"{kiro.NATIVE_PROMPT}\nstale_minutes: 0.005"


def chat(home, session="chat-1"):
    return next(each for each in home.rpc("sessions") if each["session_id"] == session)


def becomes(home, state, session="chat-1"):
    return wait_for(lambda: state_of(chat(home, session)) == state)


def bash(command, name="PreToolUse", **keys):
    return kiro.event(name, tool_name="Bash", tool_input={"command": command}, **keys)


def notice(kind, **keys):
    return kiro.event("Notification", notification_type=kind, **keys)


def code_in(done):
    return re.search(r"`approve (\w+)`", done.stderr)[1]


def test_the_longest_wait_comes_first_and_all_of_it_survives_a_restart(warm):
    for number, name in enumerate(("busy", "long", "short")):
        warm.shim(TASK | {"session_id": name}, env={"TMUX_PANE": f"%{number}"})
    warm.shim(kiro.shell(f"TOKEN=hunter2 {CONFIRMED}", session="long"))
    warm.shim(bash("make deploy", "PermissionRequest", session="short"), "--host", "claude")
    warm.shim(kiro.stop(session="long"))
    before = warm.ctl_json("sessions")
    assert [(c["session_id"], c["pane"]) for c in before] == [
        ("long", "%1"),
        ("short", "%2"),
        ("busy", "%0"),
    ]
    assert before[0]["pending"]["command"] == f"TOKEN=[REDACTED] {CONFIRMED}"
    assert before[0]["pending"]["rule"]
    assert [c["pending"] for c in before[1:]] == [{"command": "make deploy", "rule": ""}, None]

    warm.kill()
    warm.start()
    assert warm.ctl_json("sessions") == before
    lines = lines_on_screen(warm, "sessions")
    assert max(map(len, lines)) <= 80
    assert re.search(
        r"app +waiting +\d+s +%2 +Fixing auth bug +make deploy$", "\n".join(lines), re.M
    )


def test_no_pending_words_stay_of_a_private_chat_or_after_forget(warm):
    warm.shim(bash("make payroll", "PermissionRequest", session="own"), env={"HOOKD_PRIVATE": "1"})
    warm.shim(bash("make merger", "PermissionRequest"))
    assert b"merger" in warm.paths.chats.read_bytes()
    warm.ctl("journal", "forget", "merger", "--yes")
    assert not re.search(b"payroll|merger", warm.paths.chats.read_bytes())
    assert (chat(warm)["state"], chat(warm)["pending"]["command"]) == ("waiting", "")


GEMINIS = notice("ToolPermission", details={"command": "make deploy"})
SIGNALS = {
    "a question that names no command": (
        "copilot",
        [bash("make deploy"), notice("permission_prompt")],
        "waiting",
    ),
    "a question with details": ("gemini", [GEMINIS], "waiting"),
    "other calls end meanwhile": (
        "claude",
        [
            bash("ls"),
            bash("make deploy"),
            bash("make deploy", "PermissionRequest"),
            bash("ls", "PostToolUse"),
            bash("pwd", agent_id="helper"),
            notice("permission_prompt"),
        ],
        "waiting",
    ),
    "no, and then the idle notice": (
        "claude",
        [TASK, bash(CONFIRMED), notice("idle_prompt")],
        "idle",
    ),
    "the idle notice after a turn": ("claude", [TASK, kiro.stop(), notice("idle_prompt")], "done"),
    "Esc in a tool": (
        "claude",
        [TASK, bash("make", "PostToolUseFailure", is_interrupt=True)],
        "idle",
    ),
    "a failure": (
        "claude",
        [TASK, bash("make", "PostToolUseFailure", is_interrupt=False)],
        "working",
    ),
    "Esc in OpenCode": ("opencode", [TASK, kiro.stop(status="aborted")], "idle"),
    "Esc in Cursor": (
        "cursor",
        [kiro.stop("v2", status="completed"), kiro.stop("v2", status="aborted")],
        "idle",
    ),
    "no prompt yet": ("kiro", [kiro.start()], "idle"),
}


@pytest.mark.parametrize("case", SIGNALS)
def test_what_the_hosts_say(shared, case):
    host, payloads, state = SIGNALS[case]
    for payload in payloads:
        shared.shim(payload | {"session_id": case}, "--host", host)
    found = chat(shared, case)
    assert state_of(found) == state
    assert found["state"] == {"idle": "done"}.get(state, state)
    assert found["pending"] == (
        {"command": "make deploy", "rule": ""} if state == "waiting" else None
    )


def test_a_wait_for_codes_ends_when_the_last_is_approved_or_expires(shared):
    first, second = (
        code_in(shared.shim(kiro.shell(f"{CONFIRMED} {branch}", session="codes")))
        for branch in "ab"
    )
    shared.shim(kiro.stop(session="codes"))
    shared.ctl("approve", second)
    assert chat(shared, "codes")["pending"]["command"] == f"{CONFIRMED} a"
    [file] = shared.paths.approvals.glob(f"*.{first}")
    os.utime(file, (time.time() - CODE_SECONDS - 1,) * 2)
    os.utime(file.parent)  # or else it is noticed within half a minute
    assert (state_of(chat(shared, "codes")), chat(shared, "codes")["pending"]) == ("idle", None)


def test_silence_is_stale_until_the_next_event_and_keeps_the_question(warm):
    warm.configure(SOON_STALE)
    with Agent(warm) as agent:
        agent.send(TASK)
        wait_for(lambda: agent.title() == "~ Fixing auth bug")
        agent.send(kiro.shell(CONFIRMED))
        wait_for(lambda: "? Fixing auth bug" in agent.titles())
        becomes(warm, "stale")
        assert (chat(warm)["state"], chat(warm)["pending"]["command"]) == ("waiting", CONFIRMED)

        warm.configure(kiro.NATIVE_PROMPT)
        warm.shim(kiro.shell(HARMLESS, session="busy"))
        warm.shim(kiro.shell(CONFIRMED, session="fresh"))
        assert [c["session_id"] for c in warm.ctl_json("sessions")] == ["fresh", "chat-1", "busy"]
        agent.send(kiro.ran(CONFIRMED))
        assert state_of(chat(warm)) == "working"
        wait_for(lambda: agent.title() == "● Fixing auth bug")


def test_an_abandoned_chat_leaves_the_tab_to_the_next(warm):
    warm.configure(SOON_STALE)
    with Agent(warm) as agent:
        for payload in (
            TASK,
            kiro.prompt("fix the cart total", session="next"),
            kiro.stop(session="next"),
        ):
            agent.send(payload)
        becomes(warm, "stale")
        agent.settled_output()
        assert agent.title() == "✓ Fixing cart total"


def test_a_running_command_is_work_but_an_older_process_is_not(warm):
    with Agent(warm) as agent:
        server = agent.start("exec sleep 600")
        wait_for(lambda: system.age(server) > 0.1)
        for payload in (
            TASK,
            kiro.shell("cd . && sleep 500"),
            bash("cd . && sleep 500", "PermissionRequest"),
        ):
            agent.send(payload)
        assert state_of(chat(warm)) == "waiting"
        build = agent.start("exec sleep 500")
        becomes(warm, "working")
        warm.configure(SOON_STALE)
        warm.shim(TASK | {"session_id": "yardstick"})
        becomes(warm, "stale", "yardstick")
        assert state_of(chat(warm)) == "working"
        os.kill(build, 9)
        becomes(warm, "stale")


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_a_pane_has_the_name_that_tmux_shows(shared):
    tmux = [shutil.which("tmux"), "-S", shared.scratch / "tmux.sock", "-f", "/dev/null"]
    agent = shlex.join([sys.executable, "-c", PROGRAM, str(shared.bin / "hookd-shim")])
    script = f"""(echo '{{"hook_event_name": "Stop", "session_id": "paned"}}'; cat) | {agent}"""
    shared.run([*tmux, "new-session", "-d", "-s", "shop", "/bin/sh", "-c", script])
    try:
        wait_for(lambda: any(c["pane"] == "%0" for c in shared.rpc("sessions")))
        path = {"PATH": os.path.dirname(tmux[0])}
        assert re.search("paned .* shop:0.0 ", shared.ctl("sessions", env=path).stdout)
    finally:
        shared.run([*tmux, "kill-server"])
