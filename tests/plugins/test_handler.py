"""Command hooks, through the real shim and daemon."""

import json
import os
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd.events import EventKind
from hookd.support import system
from tests.harness import kiro, plugins
from tests.harness.agent import Agent
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import Home, wait_for, write
from tests.harness.plugins import gate, prints

ELEVEN = sorted(set(EventKind) - {EventKind.CONTEXT_CHANGE, EventKind.STATE_CHANGE})


def test_the_rm_example_blocks_on_every_engine(warm):
    plugins.example(warm, "no-rm")
    for engine in kiro.ENGINES:
        done = warm.shim(kiro.shell("cd src\nrm old.txt", engine))
        assert done.stderr == "rm is not allowed here. Move the files to .trash/ instead."
        assert kiro.decision(warm.shim(kiro.shell("echo confirm it", engine))) == "allow"
    assert warm.ctl_json("audit", "--rule", "plugin:no-rm")[0]["tier"] == "block"
    assert warm.rpc("plugins")["hooks"][0]["runs"] == 3


def test_the_journal_example_hears_of_an_agent_that_merely_exits(warm):
    plugins.example(warm, "session-notes")
    with Agent(warm, in_terminal=False) as agent:
        for text in ("one", "two"):
            agent.send(kiro.prompt(text, "v1"))
    notes = warm.paths.plugin_data / "session-notes/sessions.md"
    assert "app: 2 turns with kiro" in wait_for(lambda: notes.exists() and notes.read_text())


def test_each_of_the_eleven_events_reaches_a_hook(warm):
    heard = plugins.recorder(warm, *ELEVEN)
    for kind in sorted(ELEVEN, key=lambda kind: kind == "SessionEnd"):
        warm.shim({"trigger": kind, "session_id": "s", "command": HARMLESS})
    assert sorted(event["hook_event_name"] for event in heard(11)) == ELEVEN


def test_a_hook_sees_the_same_keys_on_every_engine(warm):
    heard = plugins.recorder(warm, "PreToolUse", "PostToolUse", "PostToolUseFailure")
    for engine in kiro.ENGINES:
        warm.shim(kiro.write("src/../a.txt", engine))
        warm.shim(kiro.ran("make", 0, "fine", engine))
        warm.shim(kiro.ran("make", 3, "broken", engine))
    events = heard(9)
    assert {event["host_tool_name"] for event in events} >= {"shell", "execute_bash", "fs_write"}
    for event in events:
        assert event["tool"] == event["tool_name"] and event["params"] == event["tool_input"]
        assert event["original"]["tool_name"] == event["host_tool_name"]
        if event["hook_event_name"] == "PreToolUse":
            assert event["tool_name"] == "Write"
            assert event["params"] == {"file_path": str(warm.project / "a.txt"), "content": "new"}
        else:
            failed = event["hook_event_name"] == "PostToolUseFailure"
            assert (event["tool_name"], event["params"]["command"]) == ("Bash", "make")
            assert event["tool_response"]["exit_code"] == 3 * failed
            assert ("broken" in event.get("error", "")) == failed
            assert event["result"] == event["original"]["tool_response"]


def test_a_hook_has_the_callers_directory_and_environment_and_real_pipes():
    with Home("my home") as home:
        script = 'cat /dev/stdin >/dev/null; echo "$PWD|$MINE|$CLAUDE_PROJECT_DIR" >/dev/stderr'
        write(home.paths.plugins / "mine/it.sh", f"{script}; exit 2").chmod(0o700)
        plugins.hook(home, "${CLAUDE_PLUGIN_ROOT}/it.sh")
        home.start()
        (folder := home.project / "$(touch made)").mkdir()
        done = home.shim(kiro.shell(HARMLESS, cwd=str(folder)), env={"MINE": "a b"})
        assert done.stderr == f"{folder}|a b|{home.project}"
        assert not list(home.root.rglob("made"))


def test_the_strictest_outcome_wins_and_the_guard_cannot_be_overruled(warm):
    plugins.hook(warm, prints({"hookSpecificOutput": {"permissionDecision": "allow"}}), name="a")
    assert kiro.decision(warm.shim(kiro.shell(BLOCKED))) == "block"
    assert kiro.decision(warm.shim(kiro.shell(CONFIRMED))) == "ask"
    assert warm.shim(kiro.shell(HARMLESS)).stdout == ""
    plugins.hook(warm, prints({"decision": "ask", "reason": "Sure?"}), name="b")
    assert warm.shim(kiro.shell(HARMLESS)).stderr.startswith("Sure?")
    plugins.hook(warm, prints({"decision": "block", "reason": "No."}), name="c")
    assert warm.shim(kiro.shell(CONFIRMED)).stderr == "No."


def test_an_ask_gets_a_code_where_the_host_cannot_ask(warm):
    plugins.hook(warm, prints({"hookSpecificOutput": {"permissionDecision": "ask"}}))
    code = warm.shim(kiro.shell(HARMLESS, "v2")).stderr.split("`approve ")[1].split("`")[0]
    warm.shim(kiro.prompt(f"approve {code}", "v2"))
    assert [warm.shim(kiro.shell(HARMLESS, "v2")).returncode for _ in range(2)] == [0, 2]


def test_hooks_run_concurrently(warm):
    os.mkfifo(warm.root / "pipe")
    plugins.hook(warm, 'cat "$HOME/pipe"', "SessionStart", name="a")
    plugins.hook(warm, 'echo met > "$HOME/pipe"', "SessionStart", name="b")
    assert warm.shim(kiro.start()).stdout == "met"


@pytest.mark.parametrize(
    ("payload", "keys", "code"),
    [
        (kiro.shell(BLOCKED), {}, 2),
        (kiro.shell(HARMLESS), {"async": True}, 0),
        (kiro.ran(HARMLESS), {"asyncRewake": True}, 0),
    ],
)
def test_a_hook_that_cannot_matter_is_not_waited_for(warm, payload, keys, code):
    wait, release = gate(warm)
    plugins.hook(warm, f"{wait}; exit 2", payload["hook_event_name"], timeout=100, **keys)
    assert warm.shim(payload).returncode == code
    assert warm.rpc("plugins")["hooks"][0]["runs"] == 0
    release()
    wait_for(lambda: warm.rpc("plugins")["hooks"][0]["runs"] == 1)


def test_a_slow_hook_is_waited_for_and_delays_no_other_chat(warm):
    wait, release = gate(warm)
    command = f'echo $$ > "$HOME/pid"; {wait}; sleep 1.2; echo late >&2; exit 2'
    plugins.hook(warm, command, match_pattern="slow")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(warm.shim, kiro.shell("echo slow"))
        plugins.pid_in(warm.root / "pid")
        assert warm.shim(kiro.shell(HARMLESS, session="other")).returncode == 0
        release()
        assert slow.result().stderr == "late"


def test_context_joins_telos_within_the_cap(warm):
    warm.telos("GOALS.md", "Ship the importer.\n")
    plugins.hook(warm, "yes a line of context | head -n 5000", "SessionStart")
    context = warm.shim(kiro.start()).stdout
    assert "Ship the importer." in context and "a line of context" in context
    assert len(context) <= 3000 and context.endswith("to fit]")


def test_a_timeout_kills_the_whole_group_and_allows_unless_told_otherwise(warm):
    command = 'sleep 600 & echo $! > "$HOME/pid"; wait'
    plugins.hook(warm, command, timeout=0.5)
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 0
    wait_for(lambda: system.process(plugins.pid_in(warm.root / "pid")) is None)
    assert any("timed out" in line.get("reason", "") for line in warm.log())
    plugins.hook(warm, command, timeout=0.1, on_failure="block")
    assert "timed out after 0.1 s" in warm.shim(kiro.shell(HARMLESS)).stderr


def test_an_agent_started_by_a_hook_runs_no_hooks_and_is_still_guarded(warm):
    write(warm.root / "inner.json", json.dumps(kiro.shell(BLOCKED, session="inner")))
    shim = shlex.quote(str(warm.bin / "hookd-shim"))
    plugins.hook(warm, f'{shim} < "$HOME/inner.json"')
    heard = plugins.recorder(warm, "SessionEnd")
    assert "files.wipe" in warm.shim(kiro.shell(HARMLESS)).stderr
    assert warm.rpc("plugins")["hooks"][0]["runs"] == 1
    warm.shim(kiro.end(session="inner"))
    warm.shim(kiro.end())
    assert [event["session_id"] for event in heard(1)] == ["chat-1"]


def test_hooks_in_the_settings_reload_live_and_mistakes_reach_the_user(warm):
    warm.configure("plugins: {hooks: [{event: PreToolUse, matcher: Bash, command: exit 2}]}")
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 2
    warm.configure("plugins: {hooks: [{event: PreToolUse, matcher: '(', command: exit 2}]}")
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 0
    assert "plugins.hooks[0]: `matcher` is not" in warm.rpc("status")["problems"][0]
    warm.configure("{}")
    wait_for(lambda: not warm.rpc("status")["problems"])


def test_an_edit_to_any_of_many_plugins_is_noticed(warm):
    for number in range(10):
        plugins.hook(warm, "true", name=f"p{number}", matcher="Nothing")
    wait_for(lambda: len(warm.rpc("plugins")["hooks"]) == 10)
    warm.rpc("reload")
    plugins.hook(warm, "exit 2", name="p0")
    wait_for(lambda: warm.shim(kiro.shell(HARMLESS)).returncode == 2)


def test_nothing_in_a_project_runs(warm):
    for folder in (".kiro/hookd/plugins/x/hooks", ".claude/hooks", "hooks"):
        write(warm.project / folder / "hooks.json", '[{"event":"PreToolUse","command":"exit 2"}]')
    write(warm.project / "hooks/check.sh", "exit 2").chmod(0o700)
    plugins.hook(warm, "hooks/check.sh; sh ./hooks/check.sh 2>/dev/null; exit 0")
    plugins.hook(warm, "hooks/check.sh", name="other")
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 0


def test_stopping_the_daemon_ends_hooks_that_still_run(warm):
    plugins.hook(warm, 'echo $$ > "$HOME/pid"; sleep 600', "PostToolUse", **{"async": True})
    warm.shim(kiro.ran(HARMLESS))
    pid = plugins.pid_in(warm.root / "pid")
    warm.ctl("stop")
    wait_for(lambda: system.process(pid) is None)
    assert "the daemon stopped before it was done" in warm.ctl("status").stdout


def test_a_file_broken_halfway_through_an_edit_keeps_its_last_good_hooks(warm):
    files = {
        "ls": plugins.hook(warm, "exit 2", match_pattern="^ls"),
        "pwd": plugins.python(
            warm, 'hookd.on("PreToolUse", match_pattern="^pwd")(lambda e: hookd.block("no"))'
        ),
    }
    for command, path in files.items():
        assert warm.shim(kiro.shell(command)).returncode == 2
        path.write_text("{,")
        assert warm.shim(kiro.shell(command)).returncode == 2
    assert len(warm.rpc("plugins")["problems"]) == 2


def test_a_hook_that_keeps_failing_is_a_problem_until_it_works(warm):
    script = write(warm.paths.plugins / "mine/check.sh", "#!/bin/sh\n")
    plugins.hook(warm, "./check.sh")
    for _ in range(3):
        warm.shim(kiro.shell(HARMLESS))
    assert "keeps failing; last it exited with 126" in warm.rpc("status")["problems"][0]
    script.chmod(0o700)
    warm.shim(kiro.shell(HARMLESS))
    assert warm.rpc("status")["problems"] == []


def test_a_stopping_daemon_lets_hooks_finish_and_answers_meanwhile(warm):
    wait, release = gate(warm)
    plugins.hook(warm, f'{wait}; echo done > "$HOME/done"', "SessionEnd", name="slow")
    plugins.hook(warm, "exit 2")
    warm.shim(kiro.end())
    os.kill(pid := warm.answers(), signal.SIGTERM)
    assert warm.shim(kiro.shell(HARMLESS, session="other")).returncode == 2
    release()
    wait_for(lambda: system.process(pid) is None)
    assert (warm.root / "done").exists()


def test_an_end_derived_after_a_restart_has_the_agents_path(warm):
    plugins.hook(warm, 'echo "$PATH" > "$HOME/path"', "SessionEnd")
    plain = dict(warm.env)
    warm.env["PATH"] += ":/agents/own"
    with Agent(warm, in_terminal=False) as agent:
        agent.send(kiro.start("v1"))
        warm.kill()
        warm.env = plain
        warm.start()
    seen = warm.root / "path"
    assert "/agents/own" in wait_for(lambda: seen.exists() and seen.read_text())


def test_a_turn_that_a_hook_prolongs_stays_one_turn(warm):
    plugins.hook(warm, "exit 2", "Stop")
    for payload in (kiro.prompt("go"), kiro.stop(), kiro.ran("make"), kiro.end()):
        warm.shim(payload)
    turn, ended = warm.ctl_json("journal")
    assert (turn["commands"][0]["command"], ended["turn_count"]) == ("make", 1)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_hook_that_the_daemons_end_cuts_short_runs_again_in_the_fallback(warm, number):
    first_time = f"[ $PPID = {warm.answers()} ]"
    hang = 'trap "" HUP; cat > /dev/null; echo $$ > "$HOME/pid"; sleep 600'
    plugins.hook(warm, f"if {first_time}; then {hang}; fi; echo no >&2; exit 2", timeout=600)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(warm.shim, kiro.shell(HARMLESS))
        pid = plugins.pid_in(warm.root / "pid")
        warm.kill(number)
        assert waiting.result().stderr == "no"
    assert [record["decision"] for record in warm.ctl_json("audit")] == ["block"]
    wait_for(lambda: system.process(pid) is None)
