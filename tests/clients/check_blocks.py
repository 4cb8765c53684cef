"""What each agent really does with a plugin's block, on every event where hookd passes one on."""

import json
import shlex

from tests.clients.check_turn import journal
from tests.clients.conftest import only
from tests.harness.home import write

REASON = "the plugin objects"


def plugin(home, command, *events):
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}] for event in events}
    write(home.paths.plugins / "test" / "hooks" / "hooks.json", json.dumps({"hooks": hooks}))
    home.start()
    home.rpc("reload")


def object_to(home, *events):
    plugin(home, f"echo {REASON} >&2; exit 2", *events)


def test_a_refused_prompt_never_reaches_the_model(client, home):
    object_to(home, "UserPromptSubmit")
    client.turn("Make the file", client.run("touch made"))
    assert client.model.requests == []


def test_the_model_reads_feedback_beside_the_tools_output(client, home):
    object_to(home, "PostToolUse", "PostToolUseFailure")
    client.turn("Count", client.run("expr 4000 + 321"), client.run("expr 5000 + 678; false"))
    for request, output in ((1, "4321"), (2, "5678")):
        assert client.model.heard(request).count(REASON) == request
        assert output in client.model.news(request)


def test_a_blocked_stop_prolongs_the_turn_up_to_the_limit(client, home):
    home.configure("plugins: {max_continuations: 1}")
    object_to(home, "Stop")
    done = client.turn("Work", "Done.", client.run("true"), "Done now.", client.run("touch looped"))
    assert done.returncode == 0, done
    assert not (home.project / "looped").exists()
    assert {turn["prompt"] for turn in journal(home)[:-1]} == {"Work"}
    if client.name == "opencode":
        assert len(client.model.requests) == 1
    else:
        assert len(client.model.requests) == 3 and REASON in client.model.news(1)


@only("claude", "codex")
def test_a_denied_permission_reaches_the_model_with_its_reason(client, home):
    object_to(home, "PermissionRequest")
    client.turn("Go on", client.needing_permission())
    assert REASON in client.model.news(1)


@only("claude", "copilot")
def test_a_subagent_is_sent_back_to_work_up_to_the_limit(client, home):
    home.configure("plugins: {max_continuations: 1}")
    object_to(home, "SubagentStop")
    client.turn("Delegate", client.delegate("Look around"), "Nothing here.", "Found it.")
    assert len(client.model.requests) == 4
    assert REASON in client.model.news(2) and "Found it." in client.model.heard(3)


def test_one_plugin_sees_the_same_call_from_every_agent(client, home):
    seen, notes = home.scratch / "seen.json", write(home.project / "notes.txt", "hello\n")
    plugin(home, f"cat > {shlex.quote(str(seen))}", "PreToolUse")
    client.turn("Reword", *client.edit(notes, "hello", "goodbye"))
    call = json.loads(seen.read_text())
    assert (call["tool_name"], call["tool_input"]["file_path"]) == ("Edit", str(notes))
    assert call["tool_input"]["new_string"].strip() == "goodbye"
