import json
import os
import pty
import re
import select
import subprocess
import sys
import termios

import pytest
from textual import events

from hookd.cli.ui.dialog import Dialog
from hookd.store.approvals import Approvals
from tests.harness import kiro
from tests.harness.commands import ALERTED, BLOCKED, CONFIRMED
from tests.harness.dashboard import opened
from tests.harness.home import wait_for, write
from tests.harness.undo import Agent


def ask(agent, command=CONFIRMED):
    return kiro.decision(agent.home.shim(kiro.shell(command, **agent.keys)))


@pytest.fixture
def waiting(warm):
    """A chat that has changed a file, and waits for a code."""
    write(warm.project / "cart.py", "total = 1\n")
    agent = Agent(warm)
    agent.prompt("tidy the cart")
    agent.write("cart.py", "total = 2\n")
    assert ask(agent) == "ask"
    agent.stop()
    return agent


async def test_it_shows_chats_steps_verdicts_diffs_and_the_week_as_they_happen(warm, waiting):
    other = Agent(warm, "chat-2", write(warm.root / "api/.git/HEAD", "").parents[1])
    other.prompt("speed up the search")
    async with opened(warm) as user:
        await user.sees("1 waiting", "1 working", "a Approve", "u Undo", "/ Search", "q Quit")
        chats = user.text("#chats")
        assert chats.index("waiting") < chats.index("working")
        await user.sees(
            "tidy the cart", "pass fs_write cart.py", f"ask {CONFIRMED}", panel="#steps"
        )
        await user.sees("git.push-force", "Press a to approve", panel="#details")
        await user.sees("app · · · · · · ▇ 1", "api · · · · · · ▇ 1", panel="#week")

        await user.press("enter", "k")
        await user.sees("-total = 1", "+total = 2", panel="#details")

        await user.press("3", "z")
        await user.until(lambda: "┏━ 3 Details" in user.text() and "1 Chats" not in user.text())
        await user.press("escape")
        await user.sees("1 Chats")

        await user.press("1", "j")
        await user.sees("speed up the search", panel="#steps")
        ask(other, ALERTED), ask(other, BLOCKED)
        await user.sees(f"alert {ALERTED}", f"block {BLOCKED}", panel="#steps")
        await user.sees("files.wipe", panel="#details")  # at the end, the cursor follows

        ask(other), other.stop()
        waiting.prompt("leave it")
        await user.until(lambda: user.app.chats.items[0].id == "chat-2")
        assert user.app.chats.selected.id == "chat-2"


async def test_approve_shows_the_call_first_and_lets_it_pass_once(warm, waiting):
    async with opened(warm) as user:
        await user.sees(f"ask {CONFIRMED}")
        await user.press("a")
        await user.sees(CONFIRMED, "passes once", "y Approve")
        await user.press("n")
        await user.until(lambda: not isinstance(user.app.screen, Dialog))
        assert len(Approvals(warm.paths).waiting()) == 1

        await user.press("a")
        await user.agrees()
        await user.sees("Approved. Now tell the agent", "approved by you")
        assert [ask(waiting), ask(waiting)] == ["allow", "ask"]


@pytest.mark.parametrize("keys", ["yes", "yy", "jy", ("y", "enter"), ("enter",)])
async def test_text_that_is_typed_in_by_a_program_approves_nothing(warm, waiting, keys):
    async with opened(warm) as user:
        await user.sees(f"ask {CONFIRMED}")
        await user.press("a")
        await user.sees("y Approve")
        dialog = user.app.screen
        await user.until(lambda: dialog.is_listening)
        for key in [events.Key(key, key if len(key) == 1 else None) for key in keys]:
            user.app.post_message(key)
        user.app.post_message(events.Paste("y"))
        await user.pilot.pause()
        await user.until(lambda: dialog.is_listening or not user.app.is_acting)
    assert len(Approvals(warm.paths).waiting()) == 1


async def test_it_approves_the_selected_call_of_several_that_begin_alike(warm):
    agent = Agent(warm)
    first, second = ("echo some words\n" * 30 + CONFIRMED + end for end in ("", "-two"))
    assert [ask(agent, each) for each in (first, second, "ls", second)].count("ask") == 3
    async with opened(warm) as user:
        await user.sees("5 of 5")
        await user.press("2", "k", "a")
        await user.sees("Nothing in this step waits")
        await user.press("j", "a")
        await user.sees(f"on {CONFIRMED}-two", "more lines y Approve")
        await user.agrees()
        await user.sees("Approved.")
    assert [ask(agent, first), ask(agent, second)] == ["ask", "allow"]


async def test_undo_takes_only_what_it_showed_and_knows_what_is_left(warm, waiting):
    with waiting.turn("yes"):
        waiting.write("a.py", "a\n")
        waiting.write("b.py", "b\n")
        warm.ctl("undo", "a.py", "--yes")
        async with opened(warm) as user:
            await user.sees("tidy the cart 1 file", "(continued) partly undone", panel="#steps")
            await user.press("u")
            await user.sees("remove b.py", "still at work")
            waiting.write("b.py", "b\nand more\n")
            await user.agrees()
            await user.sees("has changed since the plan was shown")
    assert (warm.project / "b.py").read_text() == "b\nand more\n"


async def test_allow_shows_the_allowance_first_and_saves_it(warm, waiting):
    ask(waiting, BLOCKED)
    async with opened(warm) as user:
        await user.sees(f"block {BLOCKED}")
        await user.press("A")
        await user.sees("git.push-force", "y Allow")
        assert not warm.paths.settings.exists()
        await user.agrees()
        await user.sees("Allowed.")
    assert [ask(waiting), ask(waiting)] == ["allow", "allow"]


async def test_undo_and_redo_show_their_plans_first(warm, waiting):
    cart, notes = warm.project / "cart.py", warm.project / "notes.md"
    with waiting.turn("two more changes"):
        waiting.write("notes.md", "new\n")
        waiting.write("cart.py", "total = 3\n")
    async with opened(warm) as user:
        await user.sees("two more changes", "2 files")
        await user.press("u")
        await user.sees("restore cart.py", "remove notes.md", "y Undo")
        assert notes.exists()
        await user.agrees()
        await user.sees("Undone", "undone")
        assert (cart.read_text(), notes.exists()) == ("total = 2\n", False)

        await user.press("r")
        await user.sees("y Redo")
        await user.agrees()
        await user.sees("Redone", "2 files")
        assert (cart.read_text(), notes.exists()) == ("total = 3\n", True)

        await user.press("2", "k", "u")
        await user.sees("remove notes.md", "y Undo")
        await user.agrees()
        await user.sees("Undone")
        assert (cart.read_text(), notes.exists()) == ("total = 3\n", False)

        await user.press("j", "u")
        await user.sees("restore cart.py", "y Undo")
        cart.write_text("total = 'mine'\n")
        await user.agrees()
        await user.sees("Nothing was done")
        assert cart.read_text() == "total = 'mine'\n"


async def test_search_finds_chats_that_have_ended(warm, waiting):
    old = Agent(warm, "chat-0")
    with old.turn("rename the invoices"), old.running("grep -r ledger ."):
        ask(old, "cat ledger.csv"), ask(old, "ls")
    with old.turn("something else"):
        pass
    old.send(kiro.end(**old.keys))
    async with opened(warm) as user:
        await user.sees("waiting", "rename the invoices", "just now", panel="#chats")
        await user.press("/", *"LEDGER", "enter")
        await user.until(lambda: [chat.id for chat in user.app.chats.items] == ["chat-0"])
        await user.sees("grep -r ledger", panel="#steps")
        assert "something else" not in user.text("#steps")
        for found in ("grep -r ledger", "cat ledger.csv", "grep -r ledger"):
            await user.sees(found, panel="#details")
            await user.press("n")
        await user.press("/", *"zzz")
        await user.sees("No chat mentions", panel="#chats")
        await user.press("escape")
        await user.sees("waiting", panel="#chats")


async def test_it_says_what_to_do_when_empty_and_outlasts_the_daemon(home):
    async with opened(home) as user:
        await user.sees("not running")
        await user.sees("No chats yet", "hookctl doctor", panel="#chats")
        await user.press("a")
        await user.sees("There is no chat to act on")
        assert not home.daemons()

        home.start()
        agent = Agent(home)
        agent.prompt("tidy the cart")
        await user.sees("1 working", "tidy the cart")
        for key, why in (("a", "waits for a code"), ("A", "was stopped"), ("u", "no changes")):
            await user.press(key)
            await user.sees(why)
        home.kill()
        await user.sees("not running", "tidy the cart")
        home.start()
        ask(agent)
        await user.sees("1 waiting", f"ask {CONFIRMED}")


async def test_stored_text_shows_only_as_text(warm):
    odd = "[red]x[/] [@click=app.quit]y[/] \x1b]0;z\x07\x1b[2J \u202e"
    folder = write(warm.root / "[b]p\x1b[5m/.git/HEAD", "").parents[1]
    agent = Agent(warm, "[/]\x1b[5m", folder)
    agent.prompt(odd)
    with agent.calling(kiro.write("[i]f", **agent.keys)):
        write(folder / "[i]f", f"{odd}\n")
    ask(agent, f"{CONFIRMED} '{odd}'")
    async with opened(warm, (160, 40)) as user:

        async def sees_plainly(*texts):
            await user.sees(*texts)
            assert not {"\x1b", "\x07", "\u202e"} & set(user.text())

        await sees_plainly("[b]p", "[red]x[/] [@click=app.quit]y[/]", "kiro [/]", "fs_write [i]f")
        await user.press("a")
        await sees_plainly("y Approve", r"\x1b]0;z\x07\x1b[2J \u202e")
        await user.press("n", "2", "k")
        await sees_plainly(r"+[red]x[/] [@click=app.quit]y[/] \x1b]0;z\x07")


async def test_without_the_journal_and_the_audit_log_undo_still_tells_the_steps(warm):
    warm.configure("hooks: {work_capture: {enabled: false}, security_validator: {enabled: false}}")
    with Agent(warm).turn("tidy the cart") as agent:
        agent.write("cart.py", "total = 2\n")
    async with opened(warm) as user:
        await user.sees("tidy the cart", "fs_write cart.py", panel="#steps")
        await user.sees("+total = 2", panel="#details")


async def test_a_bug_ends_it_and_is_handed_to_hookctls_own_handler(home, monkeypatch):
    monkeypatch.setattr("hookd.cli.ui.timeline.Timeline.rows", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        async with opened(home) as user:
            await user.sees("what never shows")


def test_it_needs_a_terminal(home):
    done = home.ctl("ui")
    assert done.returncode == 2
    assert "needs a terminal" in done.stderr


_AGENT_THAT_OPENS_IT = """
import subprocess, sys
subprocess.run([sys.argv[1] + "/hookd-shim"], input=sys.argv[2].encode(), capture_output=True)
sys.exit(subprocess.run([sys.argv[1] + "/hookctl", "ui"]).returncode)
"""


def test_a_screen_that_an_agent_started_only_shows_and_needs_no_colour(warm):
    payload = json.dumps(kiro.shell(CONFIRMED, cwd=str(warm.project)))
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    streams, shown = dict.fromkeys(("stdin", "stdout", "stderr"), device), bytearray()

    def shows(text):
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 65536))
        return text.encode() in shown

    command = [sys.executable, "-c", _AGENT_THAT_OPENS_IT, warm.bin, payload]
    env = warm.env | {"TERM": "xterm-256color", "NO_COLOR": "1"}
    with subprocess.Popen(command, env=env, **streams) as agent:
        try:
            wait_for(lambda: shows("Press a to approve"))
            os.write(screen, b"a")
            wait_for(lambda: shows("An agent started this screen"))
        finally:
            os.write(screen, b"q")
            wait_for(lambda: shows("") and agent.poll() is not None)
    os.close(device), os.close(screen)
    assert agent.returncode == 0
    assert len(Approvals(warm.paths).waiting()) == 1
    codes = {code for found in re.findall(rb"\x1b\[([\d;]*)m", shown) for code in found.split(b";")}
    assert codes <= {b"", b"0", b"1", b"2", b"4", b"7", b"39", b"49"}
