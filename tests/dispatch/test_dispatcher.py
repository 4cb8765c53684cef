"""Events from the shim to their answers, sound and unsound."""

import json

import pytest

from hookd.dispatch.configuration import load_configuration
from tests.harness import kiro
from tests.harness.commands import ALERTED, BLOCKED, CONFIRMED, FIRST_RULES, HARMLESS
from tests.harness.guard import judge
from tests.harness.home import wait_for

STRICT = "hooks: {security_validator: {strict_mode: true}}"


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_each_tier_on_each_engine(shared, engine):
    for command, expected in FIRST_RULES.items():
        # V1 and V2 cannot ask, and would take the ask JSON for a yes.
        expected = "block" if expected == "ask" and engine != "v3" else expected
        assert kiro.decision(shared.shim(kiro.shell(command, engine))) == expected, command


def test_a_refusal_names_the_rule_the_reason_and_a_safer_way(shared):
    verdict = judge(load_configuration(shared.paths).current.guard, BLOCKED, "/")
    said = shared.shim(kiro.shell(BLOCKED)).stderr
    assert all(part and part in said for part in (verdict.rule, verdict.reason, verdict.safer))


def test_an_alert_is_logged_without_its_command(warm):
    assert warm.shim(kiro.shell(ALERTED)).stdout == ""
    assert [line["tier"] for line in warm.log() if line["event"] == "guard"] == ["alert"]
    assert "apt-get" not in warm.paths.log.read_text()


def test_hook_input_gets_hook_output(shared):
    def answer(command):
        done = shared.shim({"trigger": "PreToolUse", "session_id": "s", "command": command})
        output = json.loads(done.stdout)
        return done.returncode, output["continue"], output.get("decision")

    assert answer(HARMLESS) == (0, True, None)
    assert answer(CONFIRMED) == (0, False, "ask")
    assert answer(BLOCKED) == (2, False, "block")


def test_v3_is_answered_once_when_both_registrations_fire(warm):
    assert warm.shim(kiro.shell(BLOCKED), "--via", "agent").returncode == 2
    warm.ctl("install", "--no-service")
    assert warm.shim(kiro.shell(BLOCKED), "--via", "agent").returncode == 0
    assert warm.shim(kiro.shell(BLOCKED)).returncode == 2
    assert warm.shim(kiro.shell(BLOCKED, "v2"), "--via", "agent").returncode == 2


UNREADABLE = [b"", b"rubbish", b"\xff\xfe", b"null", b"[1]", b"{}", b"[" * 100_000]
UNREADABLE += [b'{"hook_event_name": null}', b'{"hook_event_name": "PreToolUse", "tool_na']


def test_unreadable_input_gets_silence_and_one_log_line(warm):
    payloads = [*UNREADABLE, b'{"hook_event_name": "NextYearsEvent"}']
    for payload in payloads:
        done = warm.shim(payload)
        assert (done.returncode, done.stdout) == (0, ""), payload[:40]
    assert [line["event"] for line in warm.log()].count("unreadable event") == len(payloads)
    assert warm.rpc("status")["problems"] == []


def test_strict_mode_blocks_what_it_cannot_read_unless_that_is_no_tool_call(warm):
    warm.configure(STRICT)
    for payload in (*UNREADABLE, kiro.tool("execute_bash", {}), kiro.tool("shell", None, "v2")):
        assert "strict_mode" in warm.shim(payload).stderr
    assert warm.shim(b'{"hook_event_name": "Stop", "cut').returncode == 0
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 0


@pytest.mark.parametrize(
    "flaw",
    [
        rb'"\ud83d"',
        b'"\xff\xc3"',
        b'"raw\nnewline"',
        b"NaN",
        b"9" * 5000,
        b"[" * 50_000 + b"]" * 50_000,
        b'{"a":' * 20_000 + b"1" + b"}" * 20_000,
    ],
    ids=lambda flaw: repr(flaw[:12]),
)
def test_a_flaw_elsewhere_in_the_payload_does_not_hide_the_command(shared, flaw):
    payload = b'{"other": ' + flaw + b", " + json.dumps(kiro.shell(BLOCKED)).encode()[1:]
    assert shared.shim(payload).returncode == 2


@pytest.mark.parametrize("odd", [None, 7, [], {"a": 1}, "", "\0", "\ud800"])
@pytest.mark.parametrize("key", ["session_id", "cwd", "prompt", "unknown"])
def test_odd_values_do_not_hide_the_command(shared, key, odd):
    assert shared.shim(kiro.shell(BLOCKED) | {key: odd}).returncode == 2


def test_status_counts_and_times_each_event(warm):
    for payload in (kiro.start(), kiro.shell(HARMLESS), kiro.shell(HARMLESS), kiro.stop()):
        warm.shim(payload)
    events = warm.ctl_json("status")["events"]
    counts = {name: facts["count"] for name, facts in events.items()}
    assert counts == {"SessionStart": 1, "PreToolUse": 2, "Stop": 1}
    assert 0 < events["PreToolUse"]["p50_ms"] <= events["PreToolUse"]["p99_ms"]
    assert "PreToolUse" in warm.ctl("status").stdout
    assert wait_for(lambda: "started" in [line["event"] for line in warm.log()])
