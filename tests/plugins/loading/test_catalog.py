"""What is loaded from plugins' files, and what each hook then matches."""

import json

import pytest

import hookd
from hookd.config import Settings
from hookd.config.plugins import PluginSettings
from hookd.plugins.loading.catalog import discover
from hookd.plugins.selection import Selector
from tests.harness import plugins
from tests.harness.home import write

HANDLER = {"type": "command", "command": "true"}
FLAT = [{"event": "pre_tool_use", **HANDLER}]
GROUPED = {"PreToolUse": [{"hooks": [HANDLER]}]}
SHELL = hookd.make_event("PreToolUse", tool_name="shell", command="cd x &&\nA=1 git push")
WRITE = hookd.make_event("PreToolUse", tool_name="fs_write", tool_input={"path": "src/a.ts"})


def load(home, **settings):
    return discover(home.paths, Settings(plugins=PluginSettings(**settings)))


def hooks(home, **settings):
    return [hook for plugin in load(home, **settings).plugins for hook in plugin.hooks]


@pytest.mark.parametrize(
    ("document", "arawn"),
    [
        ({"description": "x", "hooks": GROUPED}, False),
        ({"description": "x", **GROUPED}, False),
        ({"hooks": {"preToolUse": [HANDLER | {"statusMessage": "x", "matcher": None}]}}, False),
        (FLAT, True),
        ({"hooks": FLAT}, True),
    ],
)
def test_each_shape_of_file_loads(home, document, arawn):
    plugins.plugin(home, document)
    (hook,) = hooks(home)
    assert (hook.event, hook.timeout, hook.any_exit_blocks) == ("PreToolUse", 600, arawn)


@pytest.mark.parametrize("named", ["./more.json", ["more.json", "./hooks/hooks.json"], GROUPED])
def test_a_manifest_adds_hooks(home, named):
    root = plugins.plugin(home, GROUPED).parents[1]
    write(root / "more.json", json.dumps(GROUPED, indent=1).replace("\n", "\r\n").encode("utf-16"))
    write(root / ".claude-plugin/plugin.json", json.dumps({"name": "x", "hooks": named}))
    assert len(hooks(home)) == 2


def test_plugins_can_be_switched_off(home):
    plugins.plugin(home, GROUPED, "a")
    plugins.plugin(home, GROUPED, "b")
    assert [hook.plugin for hook in hooks(home, disabled=("a",))] == ["b"]
    assert hooks(home, enabled=False) == []


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"matcher": "*.py"}, "for a glob, use `tool_match`"),
        ({"matcher": 7}, "`matcher`"),
        ({"tool_match": "[ab"}, "close its `[`"),
        ({"match_pattern": "rm ("}, "`match_pattern` is not a valid"),
        ({"if": "Bash(git"}, "permission rule"),
        ({"matchr": "Bash"}, "did you mean `matcher`"),
        ({"event": "PreTooluse2"}, "did you mean `PreToolUse`"),
        ({"event": "Stop", "tool_match": "*"}, "can never match"),
        ({"timeout": 0}, "`timeout`"),
        ({"on_failure": "deny"}, "`on_failure`"),
        ({"command": " "}, "`command` is empty"),
        ({"type": "comand"}, "use `command`"),
    ],
)
def test_a_mistake_disables_that_hook_alone_and_is_named(home, keys, complaint):
    path = plugins.plugin(home, [FLAT[0], FLAT[0] | keys])
    (problem,) = load(home).problems
    assert problem.startswith(f"{path}: hook 2: ") and complaint in problem
    assert len(hooks(home)) == 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [('{\n"hooks": {,}}', ":2: not valid JSON"), ('{"Stop": [], "Stop": []}', "is there twice")],
)
def test_a_broken_file_is_named(home, text, complaint):
    write(home.paths.plugins / "mine/hooks/hooks.json", text)
    assert complaint in load(home).problems[0]


@pytest.mark.parametrize("keys", [{"type": "prompt"}, {"type": "agent"}, {"event": "PostCompact"}])
def test_what_is_unsupported_is_reported_and_is_no_mistake(home, keys):
    plugins.plugin(home, [FLAT[0] | keys])
    _, plugin = load(home).plugins
    assert (plugin.hooks, plugin.problems) == ([], []) and "unsupported" in plugin.notes[0]


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({}, [SHELL, WRITE]),
        ({"matcher": "*"}, [SHELL, WRITE]),
        ({"matcher": ".*"}, [SHELL, WRITE]),
        ({"matcher": "Bash"}, [SHELL]),
        ({"matcher": "shell"}, [SHELL]),
        ({"matcher": "Bas"}, []),
        ({"matcher": "bash"}, []),
        ({"matcher": "Edit | Write"}, [WRITE]),
        ({"matcher": "^fs_"}, [WRITE]),
        ({"matcher": "^(?!Bash|shell)"}, [WRITE]),
        ({"tool_match": "fs_*"}, [WRITE]),
        ({"tool_match": "fs"}, []),
        ({"match_pattern": r"\bgit push"}, [SHELL]),
        ({"match_pattern": '"path":"src'}, [WRITE]),
        ({"match_pattern": '"file_path":"src'}, [WRITE]),
        ({"matcher": "Write", "match_pattern": "git"}, []),
        ({"if": "Bash(git *)"}, [SHELL]),
        ({"if": "Bash(npm:*)"}, []),
        ({"if": "Write(*.ts)"}, [WRITE]),
        ({"if": "Write(./src/**)"}, [WRITE]),
        ({"matcher": "Bash(git *)"}, [SHELL]),
        ({"tool_match": "file_*"}, [WRITE]),
        ({"enabled": False}, []),
    ],
)
async def test_matching(home, keys, wanted):
    others = [FLAT[0] | {"match_pattern": f"(?i)never{number}"} for number in range(2)]
    plugins.plugin(home, [FLAT[0] | keys, *others])
    selector = Selector(hooks(home))
    assert [event for event in (SHELL, WRITE) if await selector.select(event)] == wanted


async def test_a_matcher_without_a_tool(home):
    start, stop = ({"event": e, "matcher": "startup", **HANDLER} for e in ("SessionStart", "Stop"))
    plugins.plugin(home, [start, stop])
    select = Selector(hooks(home)).select
    assert await select(hookd.make_event("SessionStart"))
    assert not await select(hookd.make_event("SessionStart", source="resume"))
    assert await select(hookd.make_event("Stop"))
