"""What hooks that were written for Claude Code count on in their input, on other agents."""

import json

from hookd.config import Settings
from hookd.plugins.loading.catalog import discover
from hookd.plugins.runner import PluginInput, Runner
from hookd.support import files
from tests.harness import kiro, plugins
from tests.harness.home import write
from tests.hosts.reading import read

PATCH = (
    "*** Begin Patch\n*** Add File: a\n+1\n*** Add File: b\n+2\n*** Delete File: c\n*** End Patch"
)


def prepared(home, script, payload, *arguments, matcher=""):
    write(home.paths.plugins / "mine/hook.sh", script)
    _, event = read({"cwd": str(home.project)} | payload, *arguments)
    plugins.hook(home, "sh ${CLAUDE_PLUGIN_ROOT}/hook.sh", event.kind, matcher=matcher)
    (hook,) = discover(home.paths, Settings()).plugins[1].hooks
    return hook, PluginInput(event, home.env, home.paths)


async def printed(*arguments):
    return (await Runner().run(*prepared(*arguments))).outcome.context


async def test_a_stop_hook_is_lent_a_transcript_where_the_host_has_none(home):
    script = """
        file=$(sed 's/.*"transcript_path":"\\([^"]*\\)".*/\\1/')
        ls -l "$file"; grep '"role":"assistant"' "$file"
    """
    said = await printed(home, script, kiro.stop("v2", assistant_response="All\ndone"))
    listing, line = said.splitlines()
    assert json.loads(line)["message"]["content"] == [{"type": "text", "text": "All\ndone"}]
    assert listing.startswith("-rw-------") and not files.stamp(listing.split()[-1])


async def test_the_chats_id_is_a_variable_and_a_request_not_to_wait_is_no_context(home):
    script = """echo '{"async": true, "asyncTimeout": 9000}'; echo $CLAUDE_CODE_SESSION_ID"""
    assert await printed(home, script, kiro.start()) == "chat-1"


def test_the_written_path_is_in_the_response_for_a_hook_that_looks_there(home):
    payload = kiro.after(kiro.write("a.py"), "Created")
    hook, given = prepared(home, "jq .tool_response.filePath", payload)
    assert given.messages_for(hook)[0]["tool_response"]["filePath"] == str(home.project / "a.py")
    hook, given = prepared(home, "jq .tool_response", payload)
    assert given.messages_for(hook)[0]["tool_response"] == "Created"


def test_a_hook_that_knows_only_one_path_runs_for_each_file_of_a_patch(home):
    payload = {"hook_event_name": "PostToolUse", "tool_name": "apply_patch"}
    sent = payload | {"tool_input": {"command": PATCH}}, "--host", "codex"
    for script, names in (
        ("jq .file_path", "ab"),
        ("jq .file_path,.file_paths", "a"),
        ("make", "a"),
    ):
        hook, given = prepared(home, script, *sent, matcher="Write|Edit")
        told = [message["tool_input"]["file_path"] for message in given.messages_for(hook)]
        assert told == [str(home.project / name) for name in names]
