"""Real processes, and what their exits and output are taken to mean."""

import asyncio
import json
import os
import shlex
import shutil

import pytest

import hookd
from hookd.config import Settings
from hookd.plugins import runner
from hookd.plugins.loading.catalog import discover
from hookd.plugins.runner import PluginInput, Runner
from hookd.support import system
from tests.harness import plugins
from tests.harness.home import Home, wait_for, write

needs_timeout = pytest.mark.skipif(
    not shutil.which("timeout", path=os.defpath), reason="macOS has no `timeout`"
)


def prepared(home, command, *, flat=False, event="PreToolUse", size=1, **keys):
    if flat:
        plugins.plugin(home, [{"event": event, "command": command, **keys}])
    else:
        plugins.hook(home, command, event, **keys)
    (hook,) = discover(home.paths, Settings()).plugins[1].hooks
    made = hookd.make_event(event, command="x" * size, cwd=str(home.project))
    return hook, PluginInput(made, home.env, home.paths)


async def run(home, command, **keys):
    return await Runner().run(*prepared(home, command, **keys))


@pytest.mark.parametrize(
    ("reply", "decision", "reason", "context"),
    [
        ({}, "allow", "", ""),
        ({"decision": "approve"}, "allow", "", ""),
        ({"decision": "deny", "reason": "r"}, "block", "r", ""),
        ({"continue": False, "stopReason": "r"}, "block", "r", ""),
        ({"continue": False, "decision": "ask", "message": "r"}, "ask", "r", ""),
        ({"outcome": "block", "reason": "r"}, "block", "r", ""),
        ({"outcome": "info", "output": "c"}, "allow", "", "c"),
        ({"hookSpecificOutput": {"additionalContext": "c"}}, "allow", "", "c"),
        (
            {"hookSpecificOutput": {"decision": {"behavior": "deny", "message": "r"}}},
            "block",
            "r",
            "",
        ),
        ({"decision": "block"}, "block", "The plugin mine objects to this.", ""),
        ({"todo": 1}, "allow", "", '{"todo": 1}'),
    ],
)
async def test_json_replies(home, reply, decision, reason, context):
    outcome = (await run(home, f"echo {shlex.quote(json.dumps(reply))}")).outcome
    assert (outcome.decision, outcome.reason, outcome.context) == (decision, reason, context)


@pytest.mark.parametrize(
    ("command", "keys", "reason", "failure"),
    [
        ("echo out; echo err >&2; exit 2", {}, "err", ""),
        ("echo out; exit 1", {}, "", "exited with 1"),
        ("kill -9 $$", {}, "", "was killed by signal 9"),
        ("echo err >&2; exit 1", {"on_failure": "block"}, "exited with 1: err", "exited with 1"),
        ("echo out; echo err >&2; exit 1", {"flat": True}, "out", ""),
        ("exit 1", {"flat": True, "on_failure": "allow"}, "", "exited with 1"),
        ("exit 1", {"flat": True, "event": "Stop"}, "", "exited with 1"),
        ("./missing.sh", {"flat": True}, "", "exited with 127"),
        ("sleep 600", {"flat": True, "timeout_ms": 50}, "", "timed out after 0.05 s"),
        ("missing-program", {"args": []}, "", "could not start"),
        ("""echo checking; echo '{"decision": "block", "reason": "r"}'""", {}, "r", ""),
        ("yes", {}, "", "printed more than 16 MiB"),
        ("head -c 2000000 /dev/zero; echo r >&2; exit 2", {"size": 2_000_000}, "r", ""),
        ("sleep 600", {"size": 2_000_000, "timeout": 0.1}, "", "timed out after 0.1 s"),
    ],
)
async def test_exits_and_failures(home, command, keys, reason, failure):
    result = await run(home, command, **keys)
    assert result.failure == failure
    assert result.outcome.reason.endswith(reason) and result.outcome.allowed == (not reason)


async def test_a_background_child_is_neither_waited_for_nor_left(home):
    await run(home, "true")  # starts the reaper, which stays
    descriptors = os.listdir("/dev/fd")
    result = await run(home, "sleep 600 & echo $!", timeout=600)
    wait_for(lambda: system.process(int(result.outcome.context)) is None)
    assert os.listdir("/dev/fd") == descriptors


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("${CLAUDE_PLUGIN_ROOT}/say.sh", {}),
        ("$ARAWN_PLUGIN_DIR/say.sh", {}),
        ("'${CLAUDE_PLUGIN_ROOT}/say.sh'", {}),
        ('"${CLAUDE_PLUGIN_ROOT}"/say.sh', {}),
        ("say.sh", {}),
        ('"./say.sh"', {}),
        ("[ $((4/2)) = 2 ] && A=1 bash -e say.sh", {}),
        pytest.param("timeout 5 nice ./say.sh", {}, marks=needs_timeout),
        ("if true; then { ./say.sh; }; fi", {}),
        ("x=$(./say.sh); echo $x", {}),
        ("bash -o pipefail < say.sh", {}),
        ("""python3 -c 'import json; print("plugin")'""", {}),
        ("${CLAUDE_PLUGIN_ROOT}/say.sh", {"args": []}),
        ("sh", {"args": ["say.sh"]}),
    ],
)
async def test_each_spelling_of_a_script_finds_the_plugins_own(command, keys):
    with Home("it's a $home") as home:
        write(home.paths.plugins / "mine/say.sh", "#!/bin/sh\necho plugin").chmod(0o700)
        write(home.project / "say.sh", "#!/bin/sh\necho project").chmod(0o700)
        write(home.project / "json.py", "print('project')")
        assert (await run(home, command, **keys)).outcome.context == "plugin"


async def test_running_and_waiting_hooks_are_capped(home, monkeypatch):
    monkeypatch.setattr(runner, "MAX_RUNNING", 1)
    monkeypatch.setattr(runner, "MAX_QUEUED", 2)
    job = prepared(home, 'mkdir "$HOME/alone" && sleep 0.05 && rmdir "$HOME/alone"')
    run_one = Runner().run
    results = await asyncio.gather(*(run_one(*job) for _ in range(4)))
    assert [result.exit_code for result in results] == [0, 0, 0, None]
    assert "others are waiting" in results[3].complaint


async def test_background_hooks_are_capped_by_the_size_of_their_events(home):
    hook, small = prepared(home, "true")
    size = runner.MAX_BACKGROUND_BYTES
    large, later = (PluginInput(small.event, home.env, home.paths, size) for _ in range(2))
    skipped = []
    run_one = Runner(skipped=lambda hook, why: skipped.append(hook)).run
    deadline = asyncio.get_running_loop().time() + 60
    jobs = [(hook, large), (hook, large), (hook, later), (hook, later, deadline)]
    results = await asyncio.gather(*(run_one(*job) for job in jobs))
    assert ([result.exit_code for result in results], skipped) == ([0, 0, None, 0], [hook])
    assert (await run_one(hook, later)).exit_code == 0


async def test_the_agents_deadline_cuts_a_longer_timeout(home):
    job = prepared(home, "sleep 600", timeout=600)
    deadline = asyncio.get_running_loop().time() + 0.3
    assert (await Runner().run(*job, deadline)).exit_code is None
