"""Kiro's own files as plugins: what loads, and which dialect each hook is taken to speak."""

import json

import pytest

from hookd.config import Settings
from hookd.plugins.loading.catalog import discover
from tests.harness import plugins
from tests.harness.home import write

ACTION = {"type": "command", "command": "true"}
LISTED = {"name": "check", "trigger": "PreToolUse", "action": ACTION}
V3_FILE = {"version": "v1", "hooks": [LISTED]}
MAPPED = {"command": "true", "matcher": "execute_bash"}
AGENT = {"name": "mine", "tools": ["*"], "hooks": {"preToolUse": [MAPPED]}}
CLAUDES = {"hooks": {"PreToolUse": [{"hooks": [ACTION]}]}}
NAME = "name=$(jq -r .tool_name)\n"


def loaded(home):
    return discover(home.paths, Settings()).plugins[1]


def beside(home, name, content):
    text = content if isinstance(content, str) else json.dumps(content)
    return write(home.paths.plugins / "mine/hooks" / name, text)


@pytest.mark.parametrize(
    ("document", "dialect", "timeout"),
    [
        (V3_FILE, "kiro-v3", 60),
        ({"version": "v1", "hooks": [LISTED | {"timeout": 0, "enabled": True}]}, "kiro-v3", 3600),
        (AGENT, "kiro-v1", 30),
        (
            {"hooks": {"preToolUse": [MAPPED | {"timeout_ms": "1500", "max_output_size": 9}]}},
            "kiro-v1",
            1.5,
        ),
        (
            AGENT
            | {"hooks": [LISTED | {"trigger": "preToolUse", "matcher": "shell", "timeout": 5}]},
            "kiro-v2",
            5,
        ),
        (
            {"hooks": {"agentSpawn": [{"command": "true", "cache_ttl_seconds": 0}]}},
            "kiro-v1-or-v2",
            30,
        ),
        ({"hooks": {"PreToolUse": [{"hooks": [ACTION | {"dialect": "kiro-v2"}]}]}}, "kiro-v2", 30),
        ({"version": 1, "hooks": {"preToolUse": [MAPPED]}}, "", 600),
        ({"hooks": {"stop": [{"command": "true"}], "sessionStart": []}}, "", 600),
        ({"hooks": {"stop": [{"command": "true", "async": True}]}}, "", 600),
    ],
)
def test_each_shape_loads_with_its_own_defaults(home, document, dialect, timeout):
    plugins.plugin(home, document)
    plugin = loaded(home)
    (hook,) = plugin.hooks
    assert (hook.dialect, hook.timeout, hook.any_exit_blocks) == (dialect, timeout, False)
    assert plugin.problems + plugin.notes == []


@pytest.mark.parametrize(
    ("script", "keys", "dialect", "doubt"),
    [
        (NAME + '[ "$name" = execute_bash ]', {"matcher": "shell"}, "kiro-v1", ""),
        (NAME + '[ "$name" = shell ]', {"matcher": "execute_bash"}, "kiro-v2", ""),
        (NAME + "case $name in\n  shell) exit 2;;\nesac", {}, "kiro-v2", ""),
        (
            '"""For execute_bash calls."""\n# was "execute_bash"\nif name == "shell":',
            {},
            "kiro-v2",
            "",
        ),
        ('name in ("execute_bash", "shell") or name == "write"', {}, "kiro-v2", ""),
        ('name in ("execute_bash", "shell") or name == "fs_write"', {}, "kiro-v1", ""),
        ('name == "shell" and event["transcript_path"]', {}, "kiro-v2", ""),
        ("jq .tool_input.newStr", {"matcher": "fs_write"}, "kiro-v2", ""),
        ("file_path=$(jq .tool_input.path)", {"matcher": "fs_write"}, "kiro-v1", ""),
        ("jq .tool_input.command", {"matcher": "write"}, "kiro-v2", ""),
        ("jq .tool_input.command", {"matcher": "@git"}, "kiro-v1-or-v2", ""),
        ("exec checker", {}, "kiro-v1-or-v2", "nothing shows"),
        ('name == "execute_bash" or name == "write"', {}, "kiro-v1", "mixes"),
        ('name == "execute_bash"', {"dialect": "kiro-v3"}, "kiro-v3", ""),
        ('name == "execute_bash"', {"on_failure": "block"}, "kiro-v1", ""),
        # Written for the common payload, which these got from the first release.
        (NAME + '[ "$name" = Bash ]', {"matcher": "execute_bash"}, "", ""),
        ('name in ("Bash", "execute_bash")', {}, "", ""),
        ("jq .tool_input.file_path", {"matcher": "fs_write"}, "", ""),
        ("jq .params.command", {}, "", ""),
        ("""jq '.host_tool_name == "execute_bash"'""", {}, "", ""),
        ("exec checker", {"matcher": "Write|Edit"}, "", ""),
        ("exec checker", {"dialect": "claude"}, "", ""),
        ('name == "execute_bash"', {"type": "command"}, "", "tests for Kiro's tools"),
    ],
)
def test_the_code_tells_the_dialect_and_doubt_is_noted(home, script, keys, dialect, doubt):
    write(home.root / "bin/guard", script).chmod(0o700)
    write(home.root / "log.txt", '"Bash" "Write" "Read" "shell" "write" "read"')
    entry = {"command": "~/bin/guard >> ~/log.txt", **keys}
    plugins.plugin(home, {"hooks": {"preToolUse": [entry]}})
    plugin = loaded(home)
    assert [hook.dialect for hook in plugin.hooks] == [dialect]
    assert [doubt in note for note in plugin.notes] == [True] * bool(doubt)


@pytest.mark.parametrize(
    ("keys", "note"),
    [
        ({"action": {"type": "agent", "prompt": "Review it"}}, "`agent` is unsupported"),
        ({"trigger": "Stop", "confirm": {"question": "Go on?"}}, "`confirm` is unsupported"),
        ({"trigger": "PreTaskExec"}, "PreTaskExec is unsupported"),
        ({"trigger": "MessageDisplay"}, "MessageDisplay is unsupported"),
        ({"action": ACTION | {"command": "/opt/hookd-shim --via agent"}}, "only calls hookd"),
    ],
)
def test_what_hookd_does_not_run_is_a_note(home, keys, note):
    plugins.plugin(home, {"version": "v1", "hooks": [LISTED | keys, LISTED | {"enabled": False}]})
    plugin = loaded(home)
    assert (plugin.hooks, plugin.problems) == ([], []) and note in plugin.notes[0]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"trigger": None}, "`trigger` is missing"),
        ({"trigger": "PreTooUse"}, "did you mean `PreToolUse`"),
        ({"action": "true"}, "`action` must be an object"),
        ({"trigger": "PostFileSave", "matcher": "*.ts"}, "not a valid regular expression"),
        ({"dialect": "kiro-3"}, "did you mean `kiro-v3`"),
    ],
)
def test_a_mistake_is_named(home, keys, complaint):
    plugins.plugin(home, {"version": "v1", "hooks": [LISTED | keys, LISTED]})
    plugin = loaded(home)
    assert len(plugin.hooks) == 1 and complaint in plugin.problems[0]


def test_a_v2_script_in_a_v3_file_is_noted(home):
    plugins.plugin(home, [LISTED | {"action": ACTION | {"command": """grep -q '"shell"'"""}}])
    assert "tests for V2's tools" in loaded(home).notes[0]


@pytest.mark.parametrize("word", ["\ud800.sh", "x" * 5000 + ".sh", "'open.sh", "/dev/null/x.sh"])
def test_a_word_that_names_no_file_is_no_obstacle(home, word):
    plugins.hook(home, f"echo {word}")
    catalog = discover(home.paths, Settings())
    catalog.is_stale()  # as each event asks, so it must not raise
    assert len(catalog.plugins[1].hooks) == 1


def test_claudes_keys_load_and_those_that_are_ignored_are_noted(home):
    keys = {"onFailure": "block", "asyncTimeout": 5, "once": True, "shell": "powershell"}
    plugins.hook(home, "true", **keys)
    plugin = loaded(home)
    assert plugin.hooks[0].declared.on_failure == "block"
    assert [note.split("`")[1] for note in plugin.notes] == ["once", "shell: powershell"]


def test_kiros_files_load_under_any_name_and_no_others_do(home):
    beside(home, "lint.json", V3_FILE)
    beside(home, "agent.json", AGENT)
    beside(home, "hooks-cursor.json", {"hooks": {"stop": [{"command": "true"}]}})
    beside(home, "other.json", {"version": 1, "hooks": {"preToolUse": [MAPPED]}})
    beside(home, "codex.json", CLAUDES)
    beside(home, "words.json", ["trigger"])
    beside(home, "template.json", "{{ not JSON }}")
    plugin = loaded(home)
    assert [hook.dialect for hook in plugin.hooks] == ["kiro-v1", "kiro-v3"]
    assert plugin.problems + plugin.notes == []

    broken = beside(home, "lint.json", json.dumps(V3_FILE)[:-1])
    plugin = loaded(home)
    assert plugin.unreadable and plugin.problems[0].startswith(f"{broken}:1: not valid JSON")


def test_a_plugin_with_a_file_for_each_agent_does_not_run_twice(home):
    plugins.plugin(home, CLAUDES)
    beside(home, "kiro.json", V3_FILE)
    plugin = loaded(home)
    assert len(plugin.hooks) == 1 and "kiro.json: not loaded" in plugin.notes[0]
