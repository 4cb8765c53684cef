"""Decide, prepare, record."""

import json

import pytest

from hookd import make_event
from hookd.dispatch.activity import Activity
from hookd.dispatch.configuration import load_configuration
from hookd.dispatch.dispatcher import Dispatcher
from hookd.dispatch.hook import Hook, Severity
from hookd.dispatch.phases import HandedOver, Phases
from hookd.dispatch.tool_calls import ToolCalls
from hookd.events import Decision, Event, EventKind
from hookd.guard import Guard
from hookd.hooks.security_validator import SecurityValidator, StrictMode
from hookd.hooks.undo import UndoAlone
from hookd.hosts.api import API
from hookd.store.chats import Caller, Chats
from hookd.store.problems import Problems
from tests.harness import kiro, plugins
from tests.harness.commands import CONFIRMED, HARMLESS

STRICT = "hooks: {security_validator: {strict_mode: true}}"
COMPUTED = 'eval "$(cat plan)"'


def dispatcher_of(home, *hooks):
    paths = home.paths
    phases = Phases(paths, Problems(paths), Activity(paths), ToolCalls(), *hooks)
    return Dispatcher(load_configuration(paths), Chats(paths, persistent=False), phases)


@pytest.mark.parametrize(
    ("severity", "strict", "decision", "told"),
    [
        (Severity.FATAL, False, Decision.ALLOW, "unguarded"),
        (Severity.FATAL, True, Decision.BLOCK, None),
        (Severity.WARNING, True, Decision.ALLOW, "juggling failed"),
        (Severity.INFO, True, Decision.ALLOW, None),
    ],
)
async def test_a_failing_hook_is_handled_by_its_severity(home, severity, strict, decision, told):
    recorded = []

    class Failing(Hook):
        name, job, events = "failing", "juggling", frozenset(EventKind)

        async def decide(self, call, ruling):
            raise ValueError("the secret command")

    class Later(Hook):
        name, events = "later", frozenset(EventKind)

        async def record(self, call, ruling, record):
            recorded.append(record.decision)

    Failing.severity = severity
    home.configure(STRICT if strict else "")
    dispatcher = dispatcher_of(home, [Failing(), StrictMode()], [], [Later()])
    outcome = await dispatcher.dispatch("id", API, Event(kind=EventKind.PRE_TOOL_USE), Caller(), 0)
    assert [outcome.decision] == recorded == [decision]
    assert [told in problem for problem in dispatcher.problems.current()] == (
        [True] if told else []
    )
    assert home.log()[0]["severity"] == severity
    assert b"secret command" not in home.stored_bytes()


@pytest.mark.parametrize("enabled", [True, False])
async def test_a_guard_that_fails_blocks_only_if_it_is_switched_on(home, monkeypatch, enabled):
    validator = {"strict_mode": True, "enabled": enabled}
    home.configure(json.dumps({"hooks": {"security_validator": validator}}))
    guard = SecurityValidator(home.paths, UndoAlone(home.paths, Problems(home.paths)))
    dispatcher = dispatcher_of(home, [guard, StrictMode()], [], [])
    monkeypatch.setattr(Guard, "inspect", lambda *_: 1 / 0)
    event = make_event("PreToolUse", command=HARMLESS)
    outcome = await dispatcher.dispatch("id", API, event, Caller(), 0)
    assert (outcome.allowed, dispatcher.problems.current()) == (not enabled, [])


async def test_no_hook_runs_once_the_shim_has_turned_to_the_fallback(home, monkeypatch):
    ran = []

    class Counted(Hook):
        name, events = "counted", frozenset(EventKind)

        async def decide(self, call, ruling):
            ran.append(self)
            return ruling

    monkeypatch.setattr("hookd.dispatch.phases._STALL_SECONDS", -1)
    first, second = Counted(), Counted()
    event, caller = Event(kind=EventKind.PRE_TOOL_USE), Caller(has_left=lambda: bool(ran))
    with pytest.raises(HandedOver):
        await dispatcher_of(home, [first, second], [], []).dispatch("id", API, event, caller, 0)
    assert ran == [first]


@pytest.mark.parametrize(
    ("tier", "decision"), [("alert", "allow"), ("confirm", "ask"), ("block", "block")]
)
def test_strict_mode_takes_one_tier_everywhere(warm, tier, decision):
    validator = {"strict_mode": True, "tiers": {"shell.uninspected": tier}}
    warm.configure(json.dumps({"hooks": {"security_validator": validator}}))
    assert warm.ctl_json("check", COMPUTED)["tier"] == tier
    assert kiro.decision(warm.shim(kiro.shell(COMPUTED))) == decision
    with warm.without_daemon():
        assert kiro.decision(warm.shim(kiro.shell(COMPUTED))) == decision
    warm.shim(b"rubbish")
    audited = {(each["tier"], each["rule"]) for each in warm.ctl_json("audit")}
    assert audited == {(tier, "shell.uninspected")}


def refuse(home, event, word):
    plugins.hook(home, f"! grep -q {word} || {{ echo no >&2; exit 2; }}", event, "picky")


def claude(home, payload):
    return home.shim(payload, "--host", "claude")


def test_a_blocked_prompt_is_no_title_no_turn_and_no_work(warm):
    refuse(warm, "UserPromptSubmit", "payroll")
    for payload in (kiro.prompt("fix the auth bug"), kiro.stop()):
        claude(warm, payload)
    [before] = warm.rpc("sessions")

    assert "block" in claude(warm, kiro.prompt("publish the payroll table")).stdout

    [after] = warm.rpc("sessions")
    assert [after[key] for key in ("title", "state", "turns")] == [before["title"], "done", 1]
    assert [turn["prompt"] for turn in warm.ctl_json("journal")] == ["fix the auth bug"]
    [audited] = warm.ctl_json("audit")
    assert (audited["decision"], audited["rule"]) == ("block", "plugin:picky")
    assert "payroll" not in json.dumps(audited)


def test_a_blocked_prompt_approves_nothing(warm):
    refuse(warm, "UserPromptSubmit", "approve")
    warm.configure("hooks: {security_validator: {always_use_codes: true}}")
    code = claude(warm, kiro.tool("Bash", {"command": CONFIRMED})).stderr.split("`approve ")[1][:6]
    assert "block" in claude(warm, kiro.prompt(f"approve {code}")).stdout
    assert claude(warm, kiro.tool("Bash", {"command": CONFIRMED})).returncode == 2


def test_a_blocked_stop_is_still_working(warm):
    refuse(warm, "Stop", "unfinished")
    claude(warm, kiro.prompt("fix the auth bug"))
    for said, state in (("unfinished", "working"), ("all there", "done")):
        claude(warm, kiro.stop(last_assistant_message=said))
        assert [chat["state"] for chat in warm.rpc("sessions")] == [state]


def test_nothing_is_prepared_for_a_call_that_a_plugin_blocks(home):
    goals = home.telos("goals.md", "ship it")
    refuse(home, "PreToolUse", "goals")
    home.start()
    assert home.shim(kiro.write(goals)).returncode == 2
    assert "telos_auto_update" not in home.rpc("status")["last_seen"]["hooks"]
    home.shim(kiro.shell(HARMLESS))
    assert "telos_auto_update" in home.rpc("status")["last_seen"]["hooks"]
