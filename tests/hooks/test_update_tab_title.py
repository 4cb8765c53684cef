"""Real ptys, and real tmux."""

import json
import os
import shlex
import shutil
import sys
import termios

import pytest

from tests.harness import kiro
from tests.harness.agent import PROGRAM, Agent
from tests.harness.commands import CONFIRMED, HARMLESS
from tests.harness.home import wait_for, write

SAVE, RESTORE = b"\x1b[22;0t", b"\x1b[23;0t"
TASK = kiro.prompt("fix the auth bug")


@pytest.fixture
def agent(warm):
    with Agent(warm) as agent:
        yield agent


def shows(agent, title):
    return wait_for(lambda: agent.title() == title, seconds=8)


def test_a_chat_from_start_to_end(warm, agent):
    warm.configure(kiro.NATIVE_PROMPT)
    steps = [
        (kiro.start(), "app"),
        (TASK, "● Fixing auth bug"),
        (kiro.shell(CONFIRMED), "? Fixing auth bug"),
        (kiro.ran(CONFIRMED), "● Fixing auth bug"),
        (kiro.stop(), "✓ Fixing auth bug"),
        (kiro.prompt("yes"), "● Fixing auth bug"),
        (kiro.end(), "app"),
    ]
    for payload, title in steps:
        assert "x1b" not in agent.send(payload)
        assert shows(agent, title)
    wait_for(lambda: agent.output().endswith(RESTORE))
    assert agent.titles() == [title for _, title in steps]
    assert agent.output().startswith(SAVE) and agent.output().count(SAVE) == 1


def test_it_keeps_waiting_while_a_code_is_wanted(agent):
    for payload in (
        kiro.prompt("fix the auth bug", "v2"),
        kiro.shell(CONFIRMED, "v2"),
        kiro.stop("v2"),
    ):
        agent.send(payload)
    assert shows(agent, "? Fixing auth bug")


def test_two_chats_title_their_own_terminals(agent):
    with Agent(agent.home) as other:
        agent.send(kiro.prompt("fix the auth bug", "v1"))
        other.send(kiro.prompt("fix the cart total", "v1"))
        assert shows(agent, "● Fixing auth bug") and shows(other, "● Fixing cart total")
        other.exit()
        wait_for(lambda: other.output().endswith(RESTORE))
    assert agent.titles() == ["● Fixing auth bug"]


def test_another_project_takes_its_folders_name_without_its_control_characters(agent):
    agent.send(TASK)
    agent.send(kiro.shell(HARMLESS, cwd=f"{agent.home.root}/odd\x1b]0;x\x07name"))
    assert shows(agent, "● odd ]0;x name")
    agent.send(kiro.shell(HARMLESS, cwd=f"{agent.home.project}/src"))
    assert shows(agent, "● Fixing auth bug")


def test_the_title_is_still_restored_after_a_restart(agent):
    agent.send(TASK)
    agent.home.kill()
    agent.home.start()
    agent.send(kiro.stop())
    assert shows(agent, "✓ Fixing auth bug")
    agent.exit()
    wait_for(lambda: agent.output().endswith(RESTORE))
    assert agent.output().count(SAVE) == 1


def test_a_stopped_terminal_stalls_nothing_and_catches_up(agent):
    termios.tcflow(agent.device, termios.TCOOFF)
    assert agent.send(TASK) == agent.send(kiro.stop()) == "0 b''"
    assert agent.output() == b""
    termios.tcflow(agent.device, termios.TCOON)
    agent.home.rpc("reload")
    assert shows(agent, "✓ Fixing auth bug")


def test_a_closed_terminals_successor_is_left_alone(agent):
    agent.send(TASK)
    agent.close_terminal()
    with Agent(agent.home) as stranger:
        agent.home.rpc("dispatch", trigger="Stop", session_id="chat-1")
        wait_for(lambda: not agent.home.rpc("sessions"))
        assert stranger.output() == b""


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("settings/cli.json", '{"chat.terminalTitle": true}'),
        ("config/hooks.yaml", "hooks: {update_tab_title: {enabled: false}}"),
    ],
)
def test_it_stands_aside(agent, file, text):
    write(agent.home.paths.kiro / file, text)
    agent.send(TASK)
    agent.send(kiro.end())
    assert agent.output() == b""


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ("strategy: project", "● app (topic/cart)"),
        (
            "strategy: template, template: '{summary} @ {branch}', markers: no",
            "Fixing auth bug @ topic/cart",
        ),
    ],
)
def test_strategies(agent, options, title):
    write(agent.home.project / ".git/HEAD", "ref: refs/heads/topic/cart\n")
    agent.home.configure(f"hooks: {{update_tab_title: {{{options}}}}}")
    agent.send(TASK)
    assert shows(agent, title)


def test_a_misspelt_template_field_is_refused(home):
    home.configure("hooks: {update_tab_title: {template: '{brnch}'}}")
    assert "did you mean `branch`" in home.ctl("config").stderr


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_in_tmux_with_the_documented_line(warm):
    tmux = [shutil.which("tmux"), "-u", "-S", warm.scratch / "tmux.sock"]
    config = write(warm.root / "tmux.conf", "set -g automatic-rename-format '#{pane_title}'\n")
    os.mkfifo(events := warm.root / "events")
    agent = shlex.join([sys.executable, "-c", PROGRAM, str(warm.bin / "hookd-shim")])
    script = rf"printf '\033]0;earlier\007'; {agent} <{events}; exec cat"

    def shown(field):
        return warm.run([*tmux, "display", "-p", f"#{{{field}}}"]).stdout.strip()

    warm.run([*tmux, "-f", config, "new-session", "-d", "/bin/sh", "-c", script])
    try:
        with events.open("w") as stream:
            print(json.dumps(TASK), file=stream, flush=True)
            wait_for(lambda: shown("pane_title") == "● Fixing auth bug")
            wait_for(lambda: shown("window_name") == "● Fixing auth bug")
        wait_for(lambda: shown("pane_title") == "earlier")
    finally:
        warm.run([*tmux, "kill-server"])
