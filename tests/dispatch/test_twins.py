"""V3 runs an agent's hooks as well as the global file's, when it loads that file at all."""

import re

import pytest

from tests.harness import kiro
from tests.harness.commands import BLOCKED, CONFIRMED

GLOBAL, AGENT = (), ("--via", "agent")
either_order = pytest.mark.parametrize("order", [(GLOBAL, AGENT), (AGENT, GLOBAL)])


def through(home, order, payload):
    return [home.shim(payload, *arguments) for arguments in order]


def test_the_agents_call_counts_until_that_chats_global_hook_is_heard(warm, install):
    install()
    call = kiro.shell(BLOCKED)
    warm.shim(kiro.start(session="another"))
    assert [done.returncode for done in through(warm, (AGENT, GLOBAL, AGENT), call)] == [2, 2, 0]
    assert warm.shim(kiro.shell(BLOCKED, "v2"), *AGENT).returncode == 2


def test_a_chat_that_is_resumed_without_the_global_file_is_guarded(warm):
    for payload in (kiro.start(), kiro.prompt("go"), kiro.stop()):
        through(warm, (GLOBAL, AGENT), payload)
    warm.shim(kiro.prompt("go"), *AGENT)
    assert warm.shim(kiro.shell(BLOCKED), *AGENT).returncode == 2


def test_without_a_daemon_both_are_answered(home):
    with home.without_daemon():
        answers = through(home, (GLOBAL, AGENT), kiro.shell(BLOCKED))
    assert [done.returncode for done in answers] == [2, 2]


@either_order
def test_a_turn_is_recorded_once(warm, order):
    warm.telos("GOALS.md", "Ship it")
    assert sum("Ship it" in done.stdout for done in through(warm, order, kiro.start())) == 1
    for payload in (kiro.prompt("build"), kiro.shell("make"), kiro.ran("make"), kiro.stop()):
        through(warm, order, payload)
    (turn,) = warm.ctl_json("journal")
    assert (turn["prompt"], len(turn["commands"])) == ("build", 1)
    assert len(warm.ctl_json("audit")) == 1


@either_order
def test_one_code_serves_both_even_without_a_daemon(home, order):
    call = kiro.shell(CONFIRMED)
    with home.without_daemon():
        code = re.search(r"`(approve \w+)`", through(home, order, call)[0].stderr)[1]
        home.shim(kiro.prompt(code))
        assert [done.returncode for done in through(home, order * 2, call)] == [0, 0, 2, 2]
