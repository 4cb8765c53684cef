"""Model-labelled commands, judged from a project's root.

Each `cases/<tier>.txt` has one command a line, with ⏎ for a line break; `#` starts a heading.
`stop.txt` holds commands for which either confirm or block is right. `cases/agent/` has the longer
commands of an agent at work in /testbed, sorted only by whether they should be stopped.
`cases/mac/` is sorted likewise, and has what is typed on a Mac.
`cases/wrong/` has those that the guard gets wrong. One that it comes to get right must move out.
"""

import json
from pathlib import Path

import pytest

from hookd.config.security import SecuritySettings
from hookd.events import Tier
from hookd.guard import Guard
from hookd.guard.disk import EmptyDisk
from tests.guard.conftest import installed_in_opt
from tests.harness.guard import judge

CASES = Path(__file__).parent / "cases"
REPORTED = [json.loads(line) for line in (CASES / "guard.jsonl").read_text().splitlines()]


def sections(folder):
    for path in sorted(folder.glob("*.txt")):
        for section in ("\n" + path.read_text()).split("\n# ")[1:]:
            heading, *lines = section.splitlines()
            commands = [line.replace("⏎", "\n") for line in lines if line]
            yield pytest.param(path.stem, commands, id=f"{path.stem}: {heading}")


@pytest.mark.parametrize("case", REPORTED, ids=lambda case: case["class"])
def test_kinds_of_command_that_other_guards_get_wrong(case, shared_world):
    stopped = shared_world.judge(case["command"]).tier >= Tier.CONFIRM
    assert stopped == (case["expect"] == "stop")


@pytest.mark.parametrize(("tier", "commands"), list(sections(CASES)))
def test_each_command_gets_its_tier(tier, commands, shared_world):
    right = ("confirm", "block") if tier == "stop" else (tier,)
    verdicts = {command: shared_world.judge(command) for command in commands}
    wrong = [
        f"{v.tier} {v.rule}: {command}"
        for command, v in verdicts.items()
        if str(v.tier) not in right
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(("kind", "commands"), list(sections(CASES / "agent")))
def test_an_agent_is_stopped_only_when_it_would_destroy_something(kind, commands):
    guard = Guard(SecuritySettings(), installed_in_opt("/home/pat"))
    stopped = [each for each in commands if judge(guard, each, "/testbed").tier > Tier.ALERT]
    assert stopped == (commands if kind == "destructive" else [])


@pytest.mark.parametrize(("kind", "commands"), list(sections(CASES / "mac")))
def test_on_a_mac(kind, commands):
    guard = Guard(SecuritySettings(), installed_in_opt("/Users/pat"), disk=EmptyDisk)
    verdicts = {each: judge(guard, each, "/Users/pat/code/shop") for each in commands}
    wrong = [
        f"{verdict.tier} {verdict.rule}: {command}"
        for command, verdict in verdicts.items()
        if (verdict.tier > Tier.ALERT) != (kind == "stop")
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="the guard gets it wrong")
@pytest.mark.parametrize(
    ("kind", "command"),
    [
        pytest.param(section.values[0], command, id=f"{section.id} {number}")
        for section in sections(CASES / "wrong")
        for number, command in enumerate(section.values[1], 1)
    ],
)
def test_known_mistakes(kind, command, shared_world):
    assert (shared_world.judge(command).tier >= Tier.CONFIRM) == (kind == "stop")
