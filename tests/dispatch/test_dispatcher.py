"""Events from the shim to their answers, sound and unsound."""

import json

import pytest

from hookd.dispatch.configuration import load_configuration
from hookd.hosts import HOSTS
from tests.harness import kiro
from tests.harness.commands import ALERTED, BLOCKED, CONFIRMED, FIRST_RULES, HARMLESS
from tests.harness.guard import judge
from tests.harness.home import wait_for

STRICT = "hooks: {security_validator: {strict_mode: true}}"


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_each_tier_on_each_engine(shared, engine):
    for command, expected in FIRST_RULES.items():
        done = shared.shim(kiro.shell(command, engine))
        # V1 and V2 would take the ask JSON for a yes, and so would V3 under --trust-all-tools.
        assert (kiro.decision(done), done.stdout) == (expected, ""), command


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


UNREADABLE = [b"", b"rubbish", b"\xff\xfe", b"null", b"[1]", b"{}", b"[" * 100_000]
UNREADABLE += [b'{"hook_event_name": null}', b'{"hook_event_name": "PreToolUse", "tool_na']


def test_unreadable_input_gets_silence_and_one_log_line(warm):
    payloads = [*UNREADABLE, b'{"hook_event_name": "NextYearsEvent"}']
    for payload in payloads:
        done = warm.shim(payload)
        assert (done.returncode, done.stdout) == (0, ""), payload[:40]
    assert [line["event"] for line in warm.log()].count("unreadable event") == len(payloads)
    (problem,) = warm.rpc("status")["problems"]
    assert problem.startswith("1 call went unguarded")  # the one that names a tool's event


@pytest.mark.parametrize("host", HOSTS)
def test_a_tool_call_that_is_not_understood_shows_in_status(warm, host):
    known = HOSTS[host].sample_payload(HOSTS[host].dialects[0], BLOCKED)
    strange = [
        known | {"hook_event_name": "toolWillRun"},
        {"toolName": "bash", "toolArgs": json.dumps({"command": BLOCKED})},
        known | {"tool_input": {"script": BLOCKED}},
        {key: value for key, value in known.items() if key != "tool_name"} | {"tool_input": {}},
    ]
    afterwards = known | {"hook_event_name": "afterTheTool"}
    assert {warm.shim(each, "--host", host).returncode for each in (*strange, afterwards)} == {0}
    assert "4 calls went unguarded" in warm.ctl("status").stdout
    assert [bool(each["not_inspected"]) for each in warm.ctl_json("audit")] == [True] * 4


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
