"""V3 runs an agent's hooks as well as the global file's, when it loads that file at all."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import kiro
from tests.harness.commands import BLOCKED, CONFIRMED

GLOBAL, AGENT = (), ("--via", "agent")
either_order = pytest.mark.parametrize("order", [(GLOBAL, AGENT), (AGENT, GLOBAL)])


def through(home, order, payload):
    return [home.shim(payload, *arguments) for arguments in order]


def test_the_agents_call_is_dropped_only_as_the_repeat_of_a_global_one(warm, install):
    install()
    call = kiro.shell(BLOCKED)
    warm.shim(kiro.shell(BLOCKED, session="another"))
    through(warm, (GLOBAL, AGENT), kiro.prompt("go"))
    order = AGENT, GLOBAL, GLOBAL, AGENT, AGENT
    assert [done.returncode for done in through(warm, order, call)] == [2, 2, 2, 0, 2]
    assert warm.shim(kiro.shell(BLOCKED, "v2"), *AGENT).returncode == 2


def test_a_chat_that_is_resumed_without_the_global_file_is_guarded(warm):
    for arguments in (GLOBAL, AGENT):
        warm.shim(kiro.prompt("go"), *arguments)
        assert warm.shim(kiro.shell(BLOCKED), *arguments).returncode == 2


@either_order
def test_a_batch_through_both_at_once_is_judged_once(warm, order):
    calls = [kiro.shell(command) for command in (BLOCKED, "make", "make", "ls")]
    with ThreadPoolExecutor(8) as pool:
        sent = {way: [pool.submit(warm.shim, call, *way) for call in calls] for way in order}
    assert [each.result().returncode for each in sent[GLOBAL]] == [2, 0, 0, 0]
    assert len(warm.ctl_json("audit")) == 4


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
