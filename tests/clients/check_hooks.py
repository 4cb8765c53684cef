"""The same everyday hooks on each real agent."""

import json
import sys
import time

import pytest

from tests.clients.check_turn import journal
from tests.clients.conftest import only
from tests.harness import everyday_hooks, plugins
from tests.harness.everyday_hooks import AGAIN, COMPLAINT
from tests.harness.home import wait_for, write


def with_hooks(home, *names):
    everyday_hooks.install(home, *names)
    home.start()
    home.rpc("reload")


def test_a_formatter_loses_no_edit_and_is_undone_with_the_turn(client, home):
    notes = write(home.project / "notes.txt", original := "one\nuntidy   \n\n\n\n\ntwo\n")
    with_hooks(home, "formatter")
    client.turn("Reword", *client.edit(notes, "one", "first"), *client.edit(notes, "two", "second"))
    assert notes.read_text() == "first\nuntidy\n\n\n\n\nsecond\n"
    assert home.ctl("undo", "--yes").returncode == 0
    assert notes.read_text() == original and not (home.project / "format.log").exists()


def test_the_model_reads_a_linter_and_an_adviser_in_the_same_turn(client, home):
    notes = write(home.project / "notes.txt", "one\n")
    with_hooks(home, "linter", "adviser")
    client.turn("Work", client.run("true"), *client.edit(notes, "one", "TODO"))
    assert "prefers small commits" in client.model.news(1)
    assert f"{COMPLAINT} notes.txt" in client.model.news(-1)
    assert "about to run" not in client.model.heard()


def test_a_rewritten_command_runs_and_the_guard_judges_it(client, home):
    notes = write(home.project / "notes.txt", "one\n")
    home.configure("hooks: {security_validator: {patterns: {blocked: ['touch pnpm_bad']}}}")
    with_hooks(home, "rewriter")
    steps = client.run("touch npm-good"), client.run("touch npm-bad")
    client.turn("Work", *steps, *client.edit(notes, "one", "npm-edit"))
    assert {path.name for path in home.project.glob("*npm*")} == {"pnpm_good"}
    assert "A plugin rewrote this call" in client.model.news(2)
    assert notes.read_text() == "pnpm_edit\n"
    assert [each["command"] for each in journal(home)[0]["commands"]] == ["touch pnpm_good"]


def test_the_model_reads_only_the_replaced_output(client, home):
    with_hooks(home, "redactor")
    client.turn("Count", client.run("echo total $((4000 + 321))"))
    assert "total [hidden]" in client.model.news(1) and "4321" not in client.model.news(1)


@only("claude", "codex", "gemini", "copilot")
def test_a_stop_hook_keeps_the_agent_going_until_it_is_content(client, home):
    with_hooks(home, "keep_going")
    steps = (
        "Done.",
        client.run("true"),
        "Done again.",
        "And again.",
        "Really.",
        client.run("touch x"),
    )
    assert client.turn("Work", *steps).returncode == 0
    assert f"{AGAIN} 3." in client.model.news(-1) and len(client.model.steps) == 1
    (counter,) = home.root.glob("rounds-*")
    assert counter.read_text().split() == ["false", "true", "true", "true"]
    assert {turn["prompt"] for turn in journal(home)[:-1]} == {"Work"}


@only("claude", "codex", "gemini")
def test_a_stop_hook_can_read_the_last_reply_as_claude_code_writes_it(client, home):
    read = """
import json, sys
lines = map(json.loads, open(json.load(sys.stdin)["transcript_path"]))
print([line["message"]["content"] for line in lines if line["type"] == "assistant"])
"""
    script = write(home.paths.plugins / "mine/read.py", read)
    plugins.hook(home, f'{sys.executable} {script} > "$HOME/read"', "Stop")
    with_hooks(home)
    client.turn("Work", "It is finished.")
    assert "It is finished." in (home.root / "read").read_text()


@only("opencode")
def test_opencode_goes_on_in_its_terminal_and_hears_it_later_when_headless(client, home):
    with_hooks(home, "keep_going")
    client.turn("Work", "Done.")
    client.turn("Anything else?", "No.", resume=True)
    assert f"{AGAIN} 1." in client.model.heard()
    with client.unattended_terminal("Work", "Done.", "Again.", "More.", "Finished.") as terminal:
        terminal.wait_for("Finished.")
    assert f"{AGAIN} 3." in client.model.news(-1)


@only("opencode")
@pytest.mark.parametrize("permission", ["ask", "allow"])
def test_opencode_is_not_sent_back_to_work_after_esc(client, home, permission):
    settings = client.folder / "opencode/opencode.json"
    write(settings, json.dumps(json.loads(settings.read_text()) | {"permission": permission}))
    with_hooks(home, "keep_going")
    with client.unattended_terminal("Work", client.run("touch began; sleep 60")) as terminal:
        wait_for(lambda: "Reject" in terminal.text() or (home.project / "began").exists(), 60)

        def is_left_for_later():
            terminal.press("\x1b")
            time.sleep(0.2)  # or two would be read as one key
            return terminal.text() and home.rpc("plugins")["hooks"][0]["runs"]

        wait_for(is_left_for_later, 30)
        wait_for(lambda: home.rpc("sessions")[0]["state"] == "done")
    assert len(client.model.requests) == 1


@only("claude", "copilot", "gemini", "opencode")
def test_the_user_sees_a_system_message(client, home):
    with_hooks(home, "adviser")
    if client.name == "gemini":
        assert "A command is about to run." in client.turn("Work", client.run("true")).stderr
        return
    with client.unattended_terminal("Work", client.run("true")) as terminal:
        terminal.wait_for("A command is about to run.")


def test_a_background_review_reaches_the_model_later(client, home):
    review = 'until [ -e "$HOME/gate" ]; do sleep 0.01; done; echo a flaw >&2; exit 2'
    plugins.hook(home, review, "PostToolUse", match_pattern="first", asyncRewake=True)
    with_hooks(home)
    client.turn("Work", client.run("echo first"))
    assert "a flaw" not in client.model.heard()
    (home.root / "gate").touch()
    wait_for(lambda: home.rpc("plugins")["hooks"][0]["runs"])
    client.turn("Go on", "Yes.", resume=True)
    assert "a flaw" in client.model.heard()


@only("claude", "gemini")
def test_a_hook_can_end_the_turn(client, home):
    halt = json.dumps({"continue": False, "stopReason": "Out of budget."})
    plugins.hook(home, f"echo '{halt}'")
    with_hooks(home)
    client.turn("Work", client.run("touch first"), client.run("touch second"))
    assert len(client.model.requests) == 1 and not (home.project / "first").exists()
