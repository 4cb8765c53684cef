"""Notifications on real ptys, and the event that plugins get."""

import json
import re
import termios
from itertools import pairwise

import pytest

from hookd.events import FROM_AGENTS, EventKind
from hookd.plugins import api
from hookd.titles import notification
from tests.harness import kiro, plugins
from tests.harness.agent import Agent
from tests.harness.commands import CONFIRMED, HARMLESS
from tests.harness.home import Home, wait_for

TASK = kiro.prompt("fix the auth bug")
UNTITLED = "hooks: {update_tab_title: {enabled: false}}"


@pytest.fixture(scope="module")
def ringing():
    with Home() as home:
        home.configure(f"notify: true\n{UNTITLED}")
        home.start()
        yield home


def output_after(home, *payloads, **env):
    with Agent(home, env=env) as agent:
        for payload in payloads:
            agent.send(payload | {"session_id": str(agent.process.pid)})
        return agent.settled_output().decode()


def test_one_wait_rings_once_and_so_does_the_end_of_a_turn(ringing):
    refused = kiro.shell(CONFIRMED)
    turn = TASK, refused, kiro.shell(HARMLESS), refused, kiro.stop()
    shown = output_after(ringing, *turn, kiro.prompt("no"), kiro.stop(), kiro.stop(), TERM="foot")
    assert shown == (
        f"\x1b]777;notify;Waiting: Fixing auth bug (app);{CONFIRMED}\x07"
        "\x1b]777;notify;Done: Fixing auth bug (app);It finished its turn\x07"
    )


def test_each_of_the_hosts_questions_rings_once(ringing):
    def asks(command):
        request = kiro.shell(command) | {"hook_event_name": "PermissionRequest"}
        return request, kiro.event("Notification", notification_type="permission_prompt")

    assert output_after(ringing, TASK, *asks("make a"), *asks("make b")) == "\x07\x07"


def test_a_private_chat_has_no_words_and_a_nested_one_no_notification(ringing):
    turn = TASK, kiro.shell(CONFIRMED)
    shown = output_after(ringing, *turn, TERM_PROGRAM="iTerm.app", HOOKD_PRIVATE="1")
    assert shown == "\x1b]9;Waiting - A private chat\x07"
    assert output_after(ringing, *turn, HOOKD_INSIDE_HOOK="1") == ""


def test_tmux_gets_a_passthrough_and_the_bell(ringing):
    env = {"TERM_PROGRAM": "tmux", "TMUX_PANE": "%1", "ITERM_SESSION_ID": "w0"}
    assert output_after(ringing, kiro.stop(), **env) == (
        "\x1bPtmux;\x1b\x1b]9;Done: app - It finished its turn\x07\x1b\\\x07"
    )


def test_a_stopped_terminal_stalls_nothing_and_rings_later(ringing):
    with Agent(ringing) as agent:
        termios.tcflow(agent.device, termios.TCOOFF)
        assert agent.send(TASK) == agent.send(kiro.stop()) == "0 b''"
        termios.tcflow(agent.device, termios.TCOON)
        assert wait_for(lambda: ringing.rpc("sessions") and agent.output()) == b"\x07"


def test_it_is_off_at_first_and_the_method_and_states_can_be_chosen(warm):
    turns = TASK, kiro.stop(), TASK, kiro.shell(CONFIRMED)
    warm.configure(UNTITLED)
    assert output_after(warm, *turns) == ""
    warm.configure(f"notify: {{method: osc9, states: waiting}}\n{UNTITLED}")
    assert output_after(warm, *turns) == f"\x1b]9;Waiting: Fixing auth bug (app) - {CONFIRMED}\x07"


@pytest.mark.parametrize(
    ("env", "method"),
    [
        ({"TERM": "xterm-kitty"}, "osc99"),
        ({"TERM_PROGRAM": "WezTerm"}, "osc777"),
        ({"TERM": "xterm-256color", "LC_TERMINAL": "iTerm2"}, "osc9"),
        ({"TERM_PROGRAM": "vscode", "KITTY_WINDOW_ID": "1"}, "bell"),
        ({"TERM_PROGRAM": "ghostty", "STY": "1.pts-0"}, "bell"),
    ],
)
def test_the_environment_names_the_method(env, method):
    assert notification.method_for(env) == method


@pytest.mark.parametrize(("method", "fields"), [("osc9", 1), ("osc777", 3), ("osc99", 4)])
def test_text_stays_text(method, fields):
    odd = "a;b\x1b\\\x07\x9c\n\udc80"
    sent = notification.sequence(method, odd, odd, in_tmux=False).decode()
    assert re.fullmatch(r"(\x1b\][^\x00-\x1f\x7f-\x9f]+(\x07|\x1b\\)){1,2}", sent)
    assert sent.count(";") == fields


def test_plugins_hear_of_each_change_and_cannot_answer(warm):
    heard = plugins.recorder(warm, "StateChange")
    objection = f"{plugins.prints({'decision': 'block', 'reason': 'go on'})}; touch ~/objected"
    plugins.hook(warm, objection, "StateChange", matcher="waiting", asyncRewake=True)
    plugins.python(
        warm,
        """
        @hookd.on("StateChange", matcher="stale")
        def stale(event):
            with open(os.path.expanduser("~/stale"), "a") as file:
                print(event.payload["title"], event.payload["pending"]["command"], file=file)
            time.sleep(60)
        """,
    )
    warm.shim(TASK | {"session_id": "inner"}, env={"HOOKD_INSIDE_HOOK": "1"})
    warm.shim(TASK)
    refusal = warm.shim(kiro.shell(CONFIRMED)).stderr
    warm.configure("stale_minutes: 0.001")
    noted = warm.root / "stale"
    assert (
        wait_for(lambda: noted.exists() and noted.read_text()) == f"Fixing auth bug {CONFIRMED}\n"
    )
    wait_for((warm.root / "objected").exists)

    events = sorted(heard(3), key=lambda event: event["timestamp"])
    changes = [(event["previous_state"], event["state"], event["title"]) for event in events]
    states = "idle", "working", "waiting", "stale"
    assert changes == [(*pair, "Fixing auth bug") for pair in pairwise(states)]
    assert events[1]["reason"] and events[1]["reason"] in refusal
    assert warm.shim(kiro.stop()).stdout == ""


def test_plugins_test_fires_it(home, ctl):
    plugins.hook(home, "grep -q 'make deploy' && exit 2", "StateChange", matcher="waiting")
    tried = json.loads(ctl("plugins", "test", "StateChange", "--command", "make deploy", "--json"))
    assert (tried["hooks"][0]["exit_code"], tried["decision"]) == (2, "allow")
    assert "no match: waiting" in ctl("plugins", "test", "--state", "done")
    assert "did you mean `done`" in ctl("plugins", "test", "--state", "don", code=2)


def test_a_function_on_every_kind_gets_only_what_agents_send(monkeypatch):
    monkeypatch.setattr(api, "registered", [])
    api.on(*EventKind)(print)
    assert {each.declaration["event"] for each in api.registered} == FROM_AGENTS
