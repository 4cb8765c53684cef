"""Hooks that were written for Kiro, called by every agent."""

import json
import shlex

import pytest
from msgspec.structs import replace

from hookd.config import Settings
from hookd.plugins.loading.catalog import discover
from hookd.plugins.runner import PluginInput, Runner
from hookd.plugins.selection import Selector
from tests.harness import kiro, plugins
from tests.harness.home import write
from tests.hosts.reading import read

PATCH = """*** Begin Patch
*** Add File: src/new.ts
+fresh
*** Update File: it's $(old).ts
-a
+b
*** Update File: notes.md
-c
+d
*** Delete File: gone.ts
*** End Patch"""


def call(host, name, arguments, event=None, **keys):
    event = event or {"gemini": "BeforeTool", "cursor": "preToolUse"}.get(host, "PreToolUse")
    payload = {"hook_event_name": event, "session_id": "chat-1", "tool_name": name}
    if host == "cursor":  # which shares Claude Code's registration
        host, payload = "claude", payload | {"cursor_version": "1"}
    return payload | {"tool_input": arguments, **keys}, "--host", host


def shell_calls(command):
    names = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command", "cursor": "Shell"}
    names |= {"copilot": "Bash", "opencode": "bash"}
    others = [call(host, name, {"command": command}) for host, name in names.items()]
    return [*((kiro.shell(command, engine),) for engine in kiro.ENGINES), *others]


SHELL = call("claude", "Bash", {"command": "ls"})
EDIT = call("claude", "Edit", {"file_path": "/a", "old_string": "x", "new_string": "y"})
WRITE = call("opencode", "write", {"filePath": "/a", "content": "new"})
READ = call("gemini", "read_file", {"file_path": "/a"})
DELETE = call("cursor", "Delete", {"file_path": "/a b"})
FETCH = call("claude", "WebFetch", {"url": "u"})
MCP = call("claude", "mcp__my-git__log", {"n": 1})
CALLS = [SHELL, EDIT, WRITE, READ, DELETE, FETCH, MCP]
PATCHED = call("codex", "apply_patch", {"command": PATCH}, "PostToolUse", tool_response="Done")


def prepared(home, dialect, trigger, command="true", matcher="", **keys):
    action = {"type": "command", "command": command, **keys}
    entry = {"trigger": trigger, "matcher": matcher, "action": action, "dialect": dialect}
    plugins.plugin(home, {"version": "v1", "hooks": [entry]})
    (hook,) = discover(home.paths, Settings()).plugins[1].hooks
    return hook


def given(home, sent):
    payload, *arguments = sent
    _, event = read({"cwd": str(home.project)} | payload, *arguments)
    return PluginInput(replace(event, project=str(home.project)), home.env, home.paths)


async def heard(home, hook, sent):
    event = given(home, sent)
    return event.messages_for(hook) if await Selector([hook]).select(event.event) else []


async def outcome_of(home, hook, sent):
    return (await Runner().run(hook, given(home, sent))).outcome


def test_migrated_guards_hold_on_every_agent(warm):
    for number, name in enumerate(("execute_bash", "shell")):
        test = f"""grep '"tool_name":"{name}"' | grep -q word{number} || exit 0"""
        write(warm.paths.plugins / name / "guard.sh", f"{test}; echo no {name} >&2; exit 2")
        plugins.plugin(warm, {"hooks": {"preToolUse": [{"command": "sh guard.sh"}]}}, name)
        for sent in shell_calls(f"echo word{number}"):
            done = warm.shim(*sent)
            assert f"no {name}" in done.stdout + done.stderr, sent
    assert warm.shim(kiro.shell("echo other")).returncode == 0

    # The script is read again when it is saved.
    script = warm.paths.plugins / "shell/guard.sh"
    script.write_text(script.read_text().replace('"shell"', '"execute_bash"'))
    assert warm.shim(kiro.shell("echo word1", "v2")).returncode == 2


@pytest.mark.parametrize(
    ("dialect", "matcher", "wanted"),
    [
        ("kiro-v1", "*", CALLS),
        ("kiro-v1", "shell", [SHELL, DELETE]),
        ("kiro-v2", "fs_*", [EDIT, WRITE, READ]),
        ("kiro-v1", "bash", []),
        ("kiro-v1", "fs_read|write", [EDIT, WRITE, READ]),
        ("kiro-v1", "@builtin", CALLS[:-1]),
        ("kiro-v1", "@my-git", [MCP]),
        ("kiro-v1", "@my", []),
        ("kiro-v2", "@my-git/l*", [MCP]),
        ("kiro-v3", ".*", CALLS),
        ("kiro-v3", "write", [EDIT, WRITE, DELETE]),
        ("kiro-v3", "web", [FETCH]),
        ("kiro-v3", "fs_write", [WRITE]),
        ("kiro-v3", "*_file", [READ, DELETE]),
        ("kiro-v3", "shell|replace", [EDIT]),
        ("kiro-v3", "@mcp", [MCP]),
        ("kiro-v3", "^mcp_my_git_", [MCP]),
    ],
)
async def test_matchers(home, dialect, matcher, wanted):
    hook = prepared(home, dialect, "PreToolUse", matcher=matcher)
    assert [sent for sent in CALLS if await heard(home, hook, sent)] == wanted


async def test_mcp_names_from_every_spelling(home):
    spellings = {"codex": "mcp__my-git__git_log", "gemini": "mcp_my-git_git_log"}
    spellings |= {"copilot": "my-git-git_log", "opencode": "my-git_git_log"}
    spellings |= {"cursor": "MCP:git_log", "kiro": "mcp_my_git_git_log"}
    for dialect, name in (("kiro-v1", "@my-git/git_log"), ("kiro-v3", "mcp_my_git_git_log")):
        hook = prepared(home, dialect, "PreToolUse", matcher="@my-git/git_log")
        for host, spelt in spellings.items():
            (message,) = await heard(home, hook, call(host, spelt, {"n": 1}))
            assert (message["tool_name"], message["tool_input"]) == (name, {"n": 1}), host
            assert not await heard(home, hook, call(host, spelt.replace("log", "add"), {}))


@pytest.mark.parametrize("engine", kiro.ENGINES)
async def test_kiros_engines_are_translated_into_each_other(home, engine):
    def examples(engine):
        return [kiro.write("/a", engine), kiro.ran("make", 2, "oops", engine)]

    for index, expected in enumerate(examples(engine)):
        hook = prepared(home, f"kiro-{engine}", expected["hook_event_name"])
        for caller in kiro.ENGINES:
            (message,) = await heard(home, hook, [examples(caller)[index] | {"extra": 1}])
            assert ("extra" in message) == (caller == engine)
            for key in ("hook_event_name", "tool_name"):
                assert message[key] == expected[key]
            assert message["tool_input"].items() >= expected["tool_input"].items()
            # V3 does not say which stream the output was on.
            if caller != "v3":
                assert message.get("tool_response") == expected.get("tool_response")


@pytest.mark.parametrize(
    ("dialect", "sent", "name", "arguments"),
    [
        ("kiro-v1", EDIT, "fs_write", {"command": "str_replace", "old_str": "x", "new_str": "y"}),
        ("kiro-v2", EDIT, "write", {"command": "strReplace", "oldStr": "x", "newStr": "y"}),
        ("kiro-v3", EDIT, "str_replace", {"path": "/a", "oldStr": "x", "newStr": "y"}),
        ("kiro-v2", READ, "read", {"operations": [{"mode": "Line", "path": "/a"}]}),
        ("kiro-v3", READ, "read_file", {"path": "/a"}),
        ("kiro-v1", DELETE, "execute_bash", {"command": "rm '/a b'"}),
        ("kiro-v3", DELETE, "delete_file", {"targetFile": "/a b"}),
    ],
)
async def test_other_agents_tools(home, dialect, sent, name, arguments):
    (message,) = await heard(home, prepared(home, dialect, "PreToolUse"), sent)
    assert message["tool_name"] == name and message["tool_input"].items() >= arguments.items()


async def test_a_failed_command_is_heard_after_the_tool(home):
    failed = call("claude", "Bash", {"command": "make"}, "PostToolUseFailure", error="Exit code 3")
    (message,) = await heard(home, prepared(home, "kiro-v1", "postToolUse"), failed)
    assert message["hook_event_name"] == "postToolUse"
    assert message["tool_response"]["result"][0]["exit_status"] == "3"


async def test_a_guard_sees_each_file_of_a_patch(home):
    hook = prepared(home, "kiro-v3", "PreToolUse", 'grep -q \'"newStr":"d\' && exit 2; :', "write")
    in_shell = f"cd sub && apply_patch <<'EOF'\n{PATCH}\nEOF\nls"
    for name, command in (("apply_patch", PATCH), ("Bash", in_shell)):
        sent = call("codex", name, {"command": command})
        names = [message["tool_name"] for message in await heard(home, hook, sent)]
        assert names == ["fs_write", "str_replace", "str_replace", "delete_file"]
        assert (await outcome_of(home, hook, sent)).decision == "block"


@pytest.mark.parametrize(
    ("trigger", "matcher", "files"),
    [
        ("PostFileSave", r"\.ts$", ["src/new.ts", "it's $(old).ts"]),
        ("PostFileSave", "^src/", ["src/new.ts"]),
        ("PostFileCreate", "", ["src/new.ts"]),
        ("PostFileDelete", "", ["gone.ts"]),
        ("PostFileSave", r"\.py$", []),
    ],
)
async def test_file_triggers(home, trigger, matcher, files):
    hook = prepared(home, "kiro-v3", trigger, matcher=matcher)
    told = [
        (each["hook_event_name"], each["file_path"]) for each in await heard(home, hook, PATCHED)
    ]
    assert told == [(trigger, str(home.project / name)) for name in files]
    refused = PATCHED[0] | {"tool_response": "Exit code: 1\nWall time: 0"}, *PATCHED[1:]
    assert not await heard(home, hook, refused)


@pytest.mark.parametrize(
    "command",
    [
        "echo {{filePath}}",
        "echo '{{filePath}}'",
        'echo "{{filePath}}"',
        "bash -euo pipefail -c \"echo '{{filePath}}'\"",
    ],
)
async def test_a_files_name_stays_text(home, command):
    async def saved(name):
        payload = kiro.after(kiro.write(name), "Created")
        hook = prepared(home, "kiro-v3", "PostFileSave", command, on_failure="block")
        return await outcome_of(home, hook, (payload,))

    assert (await saved("(a b)/[id].ts")).context == f"{home.project}/(a b)/[id].ts"
    for name in (
        "$(touch made)",
        "`touch made`",
        "a';touch made;'",
        'a";touch made;"',
        "a\ntouch made",
    ):
        assert "name is not safe" in (await saved(name)).reason
    assert not list(home.root.rglob("made"))


async def test_kiros_variables_and_the_last_reply(home):
    command = 'echo "$USER_PROMPT" $KIRO_SESSION_ID ${WORKSPACE_ROOT} >&2'
    sent = (
        {"hook_event_name": "BeforeAgent", "session_id": "s", "prompt": "a\0b"},
        "--host",
        "gemini",
    )
    outcome = await outcome_of(home, prepared(home, "kiro-v3", "UserPromptSubmit", command), sent)
    assert outcome.context == f"ab s {home.project}"
    sent = {"hook_event_name": "Stop", "last_assistant_message": "Done."}, "--host", "claude"
    (message,) = await heard(home, prepared(home, "kiro-v2", "stop"), sent)
    assert (message["hook_event_name"], message["assistant_response"]) == ("stop", "Done.")


async def test_on_v3_exit_1_keeps_the_turn_going_once(home):
    stop = {"hook_event_name": "Stop"}, "--host", "claude"
    hook = prepared(home, "kiro-v3", "Stop", "echo Run the tests >&2; exit 1")
    assert (await outcome_of(home, hook, stop)).reason == "Run the tests"
    assert not await heard(home, hook, (stop[0] | {"stop_hook_active": True}, *stop[1:]))
    for dialect, code in (("kiro-v3", 2), ("kiro-v1", 1)):
        hook = prepared(home, dialect, "Stop", f"exit {code}")
        assert (await outcome_of(home, hook, stop)).allowed


@pytest.mark.parametrize(
    ("sent", "updated", "common"),
    [
        (WRITE, {"path": "/b", "text": "t"}, {"file_path": "/b", "content": "t"}),
        (EDIT, {"newStr": "z"}, {"file_path": "/a", "old_string": "x", "new_string": "z"}),
        (SHELL, {"command": "ls -a", "cwd": None}, {"command": "ls -a"}),
        (MCP, {"m": 2}, {"m": 2}),
        (call("codex", "apply_patch", {"command": PATCH}), {"path": "/b"}, None),
    ],
)
async def test_a_rewrite_comes_back_in_the_common_keys(home, sent, updated, common):
    reply = json.dumps({"hookSpecificOutput": {"updatedInput": updated}})
    hook = prepared(home, "kiro-v3", "PreToolUse", f"echo {shlex.quote(reply)}")
    result = await Runner().run(hook, given(home, sent))
    assert (result.outcome.updated_input, bool(result.failure)) == (common, common is None)


@pytest.mark.parametrize("event", ["stop", "userPromptSubmit"])
def test_exit_2_outside_a_tool_is_a_failure_as_it_is_in_kiro(warm, event):
    plugins.plugin(warm, {"hooks": {event: [{"command": "exit 2"}]}})
    for name in ("UserPromptSubmit", "Stop"):
        assert warm.shim({"hook_event_name": name}, "--host", "claude").stdout == ""
    assert warm.rpc("plugins")["hooks"][0]["last_error"] == "exited with 2"


def test_kiros_matchers_hold_for_a_script_that_also_knows_the_common_keys(warm):
    calls = [(kiro.write("a", engine),) for engine in kiro.ENGINES]
    calls += [(kiro.tool("Edit", {"file_path": "a"}), "--host", "claude")]
    for matcher in ("write", "fs_*", "@builtin"):
        entry = {"matcher": matcher, "command": ": .tool_input.path .tool_input.file_path; exit 2"}
        plugins.plugin(warm, {"hooks": {"preToolUse": [entry]}})
        assert [warm.shim(*call).returncode for call in calls] == [2] * 4
        assert warm.shim(kiro.tool("@git/status", {})).returncode == 0
