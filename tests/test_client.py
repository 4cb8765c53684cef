import dataclasses
import sys
import threading

import pytest

from hookd.client import AsyncClient, Client, Decision
from tests.harness import plugins
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import REPOSITORY, wait_for


@pytest.fixture
def home(home, monkeypatch):
    for name in ("KIRO_HOME", "HOOKD_SOCKET"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home.root))
    monkeypatch.chdir(home.project)
    return home


def test_a_session_starts_and_ends_even_if_its_block_raises(warm):
    warm.telos("GOALS.md", "Ship the importer.\n")
    heard = plugins.recorder(warm, "SessionStart", "PostToolUse", "SessionEnd")
    with pytest.raises(KeyError), Client().session("s-1") as chat:
        assert "Ship the importer." in chat.context
        chat.dispatch("UserPromptSubmit", prompt="Build it")
        assert chat.dispatch_pre_tool_use("Bash", {"command": HARMLESS}).allowed
        chat.dispatch_post_tool_use("Bash", {"command": HARMLESS}, {"exit_code": 0, "raw": b"x"})
        raise KeyError
    events = {event["hook_event_name"]: event for event in heard(3)}
    assert events["PostToolUse"]["result"] == {"exit_code": 0, "raw": "x"}
    assert (events["SessionEnd"]["session_id"], events["SessionEnd"]["turn_count"]) == ("s-1", 1)
    assert warm.ctl_json("journal")[0]["commands"][0]["exit_status"] == 0


def test_any_result_of_a_tool_can_be_sent(warm):
    cycle = []
    cycle.append(cycle)
    locked = dataclasses.make_dataclass("Locked", ["lock"])(threading.Lock())
    results = {("a", 1): 2}, cycle, locked
    heard = plugins.recorder(warm, "PostToolUse")
    for result in results:
        assert Client().dispatch_post_tool_use("query", {}, result).allowed
    assert {event["result"] for event in heard(3)} == set(map(str, results))


async def test_the_async_client_gives_typed_outcomes(warm):
    heard = plugins.recorder(warm, "SessionEnd")
    async with AsyncClient().session() as chat:
        asked = await chat.dispatch_pre_tool_use("shell", {"command": CONFIRMED})
        assert asked.decision is Decision.ASK and asked.rule and asked.reason
        await chat.dispatch_session_end(turn_count=7)
    assert [event["turn_count"] for event in heard(1)] == [7]


def test_with_no_daemon_it_behaves_as_the_shim_does(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HOOKD_SOCKET", "/dev/null/hookd.sock")
        assert Client().dispatch("PreToolUse", command=BLOCKED).decision is Decision.BLOCK
        assert not home.answers()
    assert Client().dispatch("PreToolUse", command=BLOCKED).decision is Decision.BLOCK
    assert wait_for(home.answers)


def test_a_misspelt_event_is_refused():
    with pytest.raises(ValueError, match="PreToolUse"):
        Client().dispatch("PreTool")


def test_the_example_loop_hands_a_refusal_back_to_its_model(warm):
    done = warm.run([sys.executable, REPOSITORY / "docs/examples/agent_loop.py"])
    assert "tool:  Blocked by hook: " in done.stdout
    assert done.stdout.endswith("(pretended to run git push origin HEAD:review)\n")
