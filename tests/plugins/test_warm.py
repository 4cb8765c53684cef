"""Python plugins, through the real shim, daemon and worker."""

import json
import runpy

import pytest

import hookd
from hookd.support import system
from tests.harness import kiro, plugins
from tests.harness.agent import Agent
from tests.harness.commands import BLOCKED, HARMLESS
from tests.harness.home import REPOSITORY, wait_for, write

MISBEHAVES = """
    @hookd.on("PreToolUse", timeout=1)
    def check(event):
        match event.tool.command:
            case "raise": raise ValueError("oh")
            case "exit": raise SystemExit(3)
            case "loop":
                while True: pass
            case "crash": os.abort()
            case "wrong": return "block"
            case "print": print("x" * 1_000_000)
            case _: return hookd.block(f"alive {os.getpid()}")
"""


def workers(home):
    return home.processes("hookd.plugins.worker")


def test_the_example_through_the_shim(warm):
    plugins.example(warm, "house-rules")
    write(warm.project / "pnpm-lock.yaml", "")
    write(warm.project / "TODO.md", "")
    assert warm.shim(kiro.shell("npm install", "v1")).stderr == "This project uses pnpm, not npm."
    assert kiro.decision(warm.shim(kiro.shell("pnpm install"))) == "allow"
    assert kiro.decision(warm.shim(kiro.write("db/migrations/1.sql"))) == "ask"
    assert "TODO.md" in warm.shim(kiro.start()).stdout


def test_the_example_without_a_daemon(tmp_path):
    example = runpy.run_path(str(REPOSITORY / "docs/examples/house-rules/plugin.py"))
    event = hookd.make_event("PreToolUse", command="npm ci", cwd=str(tmp_path))
    assert example["prefer_pnpm"](event) is None
    write(tmp_path / "pnpm-lock.yaml", "")
    assert example["prefer_pnpm"](event).decision is hookd.Decision.BLOCK


def test_every_public_name_resolves():
    assert all(getattr(hookd, name) for name in hookd.__all__)
    with pytest.raises(TypeError, match="name the events"):
        hookd.on(print)


def test_a_worker_exists_only_while_its_plugin_does_and_is_replaced_on_save(warm):
    assert workers(warm) == []
    source = '@hookd.on("PreToolUse")\nasync def f(e): return hookd.block(f"%s {os.getpid()}")'
    path = plugins.python(warm, source % "one")
    first, again = (warm.shim(kiro.shell(HARMLESS)).stderr for _ in range(2))
    assert first == again and first.startswith("one")
    plugins.python(warm, source % "two")
    assert warm.shim(kiro.shell(HARMLESS)).stderr.startswith("two")
    path.unlink()
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 0
    wait_for(lambda: workers(warm) == [])


def test_a_plugin_that_misbehaves_costs_only_that_call(warm):
    plugins.python(warm, MISBEHAVES)
    expected = {
        "raise": "plugin.py:6: ValueError: oh",
        "exit": "SystemExit",
        "loop": "timed out after 1 s",
        "crash": "crashed its Python",
        "wrong": "check returned str",
    }
    for command, error in expected.items():
        assert warm.shim(kiro.shell(command)).returncode == 0
        assert error in warm.rpc("plugins")["hooks"][0]["last_error"]
        assert warm.shim(kiro.shell(HARMLESS)).stderr.startswith("alive")
    assert warm.shim(kiro.shell("print")).stdout == ""
    assert "files.wipe" in warm.shim(kiro.shell(BLOCKED)).stderr
    wait_for(lambda: len(workers(warm)) == 1)


def test_a_mistake_is_named_with_its_line_and_spares_other_plugins(warm):
    plugins.python(warm, "def broken(:", name="a")
    plugins.python(warm, '@hookd.on("PreTolUse")\ndef typo(event): pass', name="b")
    plugins.python(warm, MISBEHAVES, name="c")
    assert warm.shim(kiro.shell(HARMLESS)).stderr.startswith("alive")
    syntax, typo = warm.rpc("plugins")["problems"]
    assert "a/plugin.py:2: SyntaxError" in syntax
    assert "did you mean `PreToolUse`" in typo


def test_a_busy_worker_does_not_outlive_a_killed_daemon(warm):
    plugins.python(
        warm,
        """
        @hookd.on("PostToolUse", background=True)
        def spin(event):
            open(os.path.expanduser("~/pid"), "w").write(str(os.getpid()))
            sum(range(10**15))  # no other thread of its Python gets a turn
        """,
    )
    warm.shim(kiro.ran(HARMLESS))
    pid = plugins.pid_in(warm.root / "pid")
    warm.kill()
    wait_for(lambda: system.process(pid) is None)


def test_a_plugin_can_word_titles_and_receive_the_journal(warm):
    warm.configure("hooks: {update_tab_title: {strategy: plugin, markers: false}}")
    plugins.python(
        warm,
        """
        import json

        @hookd.title_strategy
        def shout(event):
            return event.prompt.upper() + "\\a" if "loud" in event.prompt else None

        @hookd.journal_writer
        def keep(entry):
            with open(os.path.expanduser("~/copy.jsonl"), "a") as copy:
                copy.write(json.dumps(entry) + "\\n")
        """,
    )
    with Agent(warm) as agent:
        agent.send(kiro.prompt("be loud"))
        assert agent.title() == "BE LOUD"
        agent.send(kiro.prompt("fix the auth bug"))
        assert agent.title() == "Fixing auth bug"
        agent.send(kiro.end())
    copy = warm.root / "copy.jsonl"
    wait_for(lambda: copy.exists() and copy.read_text().count("\n") == 3)
    lines = [path.read_text().splitlines() for path in (copy, warm.paths.journal / "work.jsonl")]
    assert list(map(json.loads, lines[0])) == list(map(json.loads, lines[1]))


def test_background_calls_neither_starve_nor_cut_short_an_awaited_one(warm):
    plugins.python(
        warm,
        """
        @hookd.on("PostToolUse", timeout=1, background=True)
        def slow(event): time.sleep(600)

        @hookd.on("PreToolUse")
        def check(event):
            time.sleep(1.2)
            return hookd.block("checked")
        """,
    )
    warm.rpc("plugins")
    for _ in range(20):
        warm.shim(kiro.ran(HARMLESS))
    assert warm.shim(kiro.shell(HARMLESS)).stderr == "checked"


def test_a_worker_that_hangs_as_it_restarts_costs_only_the_hooks_timeout(warm):
    source = """
        if os.path.exists("crashed"): time.sleep(600)

        @hookd.on("PreToolUse", timeout=1)
        def check(event):
            open("crashed", "w")
            os.abort()
    """
    plugins.python(warm, source)
    for _ in range(2):
        warm.shim(kiro.shell(HARMLESS))
    assert "still loading after 1 s" in warm.rpc("plugins")["hooks"][0]["last_error"]
