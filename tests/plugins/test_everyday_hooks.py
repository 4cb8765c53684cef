"""The hooks that `make test-clients` tries on the real agents, on Kiro's three engines."""

import json

import pytest

from tests.harness import everyday_hooks, kiro, plugins
from tests.harness.everyday_hooks import AGAIN, COMPLAINT
from tests.harness.home import write
from tests.harness.undo import Agent, let_the_clock_tick, repository, tree, without_inotify


def writes(home, engine, name, content):
    before = kiro.write(name, engine)
    assert kiro.decision(home.shim(before)) == "allow"
    write(home.project / name, content)
    return home.shim(kiro.after(before, "Created"))


def not_honoured(home):
    return {hook["plugin"]: hook["not_honoured"] for hook in home.rpc("plugins")["hooks"]}


def test_a_formatter_is_done_before_the_next_edit(warm):
    everyday_hooks.install(warm, "formatter")
    for engine in kiro.ENGINES:
        writes(warm, engine, "a.txt", f"{engine}   \n")
        assert (warm.project / "a.txt").read_text() == f"{engine}\n"


@pytest.mark.parametrize(("has_inotify", "more_files"), [(True, 0), (False, 0), (False, 400)])
def test_what_hooks_change_is_undone_with_their_step(home, has_inotify, more_files):
    if not has_inotify:
        without_inotify(home)
    names = "a.txt", "mine.txt", "also mine.txt", *(f"lib/{n}" for n in range(more_files))
    repository(home.project, dict.fromkeys(names, "old\n"))
    everyday_hooks.install(home, "formatter")
    plugins.hook(home, "echo read > read.log", "PostToolUse", "logger", "Read")
    # As if the user saved the second file while the hook ran.
    plugins.hook(home, "echo footer | tee -a a.txt 'also mine.txt'", "Stop", "closer")
    home.start()
    agent, original = Agent(home), tree(home.project)
    with agent.turn():
        assert home.ctl("checkpoint").returncode == 0
        with agent.calling(kiro.write("a.txt", **agent.keys)):
            write(home.project / "mine.txt", "the user's, while the agent waits for a yes\n")
            write(home.project / "a.txt", "new   \n")
            let_the_clock_tick()
        with agent.calling(kiro.tool("read_file", {"path": "a.txt"}, **agent.keys)):
            let_the_clock_tick()
    assert home.ctl("undo", "--yes").returncode == 0
    now = tree(home.project)
    assert {name for name in now if now[name] != original.get(name)} == {
        "mine.txt",
        "also mine.txt",
    }
    changes = home.ctl("changes").stdout
    assert "fs_write a.txt" in changes and "Stop hook" in changes


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_a_linter_and_an_adviser_are_heard_at_the_next_chance_and_once(warm, engine):
    everyday_hooks.install(warm, "linter", "adviser")
    warm.shim(kiro.prompt("work", engine))
    assert warm.shim(kiro.shell("ls", engine)).stdout == ""
    assert writes(warm, engine, "a.txt", "TODO\n").stdout == ""
    assert warm.shim(kiro.prompt("another chat", session="other")).stdout == ""
    at_stop = warm.shim(kiro.stop(engine)).stdout
    with_prompt = warm.shim(kiro.prompt("go on", engine)).stdout
    heard = json.loads(at_stop)["reason"] if engine == "v3" else with_prompt
    assert not (with_prompt if engine == "v3" else at_stop)
    assert f"linter said this after a change to a.txt:\n{COMPLAINT} a.txt" in heard
    assert "adviser said this before `ls`:\nThis team prefers small commits." in heard
    assert "meant for the user, who has not seen it:\nA command is about to run." in heard
    assert warm.shim(kiro.stop(engine)).stdout + warm.shim(kiro.prompt("more", engine)).stdout == ""
    assert not_honoured(warm)["linter"] == {"the model reads it only later": [f"kiro-{engine}"]}


def test_a_rewrite_applies_on_v3_and_is_reported_on_the_older_engines(warm):
    everyday_hooks.install(warm, "rewriter")
    before = kiro.shell("echo npm-a")
    updated = before["tool_input"] | {"command": "echo pnpm_a"}
    assert json.loads(warm.shim(before).stdout) == {"hookSpecificOutput": {"updatedInput": updated}}
    edit = {"path": "a.txt", "oldStr": "a", "newStr": "npm-b"}
    reply = json.loads(warm.shim(kiro.tool("str_replace", edit)).stdout)
    assert reply == {"hookSpecificOutput": {"updatedInput": edit | {"newStr": "pnpm_b"}}}
    for engine in ("v1", "v2"):
        done = warm.shim(kiro.shell("echo npm-a", engine))
        assert (done.returncode, done.stdout) == (0, "")
    said = "in kiro-v1, kiro-v2: `updatedInput` is not applied, so the call runs as it was"
    assert said in warm.ctl("plugins").stdout


def test_a_stop_hook_keeps_v3_going_and_the_older_engines_hear_it_with_the_next_prompt(warm):
    everyday_hooks.install(warm, "keep_going")
    for engine in kiro.ENGINES:
        warm.shim(kiro.prompt("work", engine, session=engine))
        at_stop = warm.shim(kiro.stop(engine, session=engine)).stdout
        with_prompt = warm.shim(kiro.prompt("go on", engine, session=engine)).stdout
        if engine == "v3":
            assert json.loads(at_stop) == {"decision": "block", "reason": f"{AGAIN} 1."}
        assert (f"{AGAIN} 1." in with_prompt, bool(at_stop)) == (engine != "v3", engine == "v3")
    assert (
        "in kiro-v2, kiro-v1: a block does not keep the agent going" in warm.ctl("plugins").stdout
    )
