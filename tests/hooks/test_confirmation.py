import contextlib
import json
import os
import re
import time

import pytest

from tests.harness import kiro
from tests.harness.commands import ALSO_CONFIRMED, BLOCKED, CONFIRMED
from tests.harness.home import wait_for, write


def code_in(done):
    assert done.returncode == 2
    return re.search(r"reply `approve (\w+)`", done.stderr)[1]


def passes(home, command=CONFIRMED, engine="v2", **keys):
    return kiro.decision(home.shim(kiro.shell(command, engine, **keys))) == "allow"


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_a_typed_code_lets_the_same_command_pass_once(warm, engine):
    code = code_in(warm.shim(kiro.shell(CONFIRMED, engine)))
    assert code_in(warm.shim(kiro.shell(CONFIRMED, engine))) == code
    assert "approved" in warm.shim(kiro.prompt(f" Approve {code.lower()}\n", engine)).stdout
    assert passes(warm, engine=engine)
    assert not passes(warm, engine=engine)
    trail = [(r["decision"], r["approved"]) for r in warm.ctl_json("audit")]
    assert trail[2:] == [("approve", False), ("allow", True), ("block", False)]


def test_an_approval_is_for_one_command_folder_and_chat(warm):
    code = code_in(warm.shim(kiro.shell(CONFIRMED, "v2")))
    assert (
        "nothing was approved"
        in warm.shim(kiro.prompt(f"approve {code}", "v2", session="b")).stdout
    )
    assert warm.ctl("approve", code).returncode == 0
    assert warm.ctl("approve", code).returncode == 1
    assert not passes(warm, ALSO_CONFIRMED)
    assert not passes(warm, session="b")
    assert not passes(warm, cwd=str(warm.project / "sub"))
    assert passes(warm)


def test_a_pasted_refusal_approves_nothing(warm):
    refusal = warm.shim(kiro.shell(CONFIRMED, "v2"))
    for text in (refusal.stderr, f"approve {code_in(refusal)} unless it is main"):
        said = warm.shim(kiro.prompt(text, "v2")).stdout
        assert "nothing was approved" in said and f"`approve {code_in(refusal)}`" in said
    assert not passes(warm)


def test_a_near_miss_is_shown_to_the_user_where_the_host_can(warm):
    assert codex(warm, kiro.prompt("yes")).stdout == ""
    code = code_in(codex(warm, kiro.tool("Bash", {"command": CONFIRMED})))
    for slip in ("yes", "approve", f"aprove {code}", code, "approve A2AAAA"):
        notice = json.loads(codex(warm, kiro.prompt(slip)).stdout)["systemMessage"]
        assert "nothing was approved" in notice and f"`approve {code}`" in notice, slip
    assert warm.ctl_json("sessions")[0]["turns"] == 1
    for prompt in (f"do not approve {code}", "ok"):
        assert codex(warm, kiro.prompt(prompt)).stdout == ""


def run_batch(home, commands, engine):
    """As V1 does: every hook first, and then all of the calls or none. Returns the codes."""
    answers = [home.shim(kiro.shell(command, engine)) for command in commands]
    if not (codes := [code_in(done) for done in answers if done.returncode]):
        for command in commands:
            home.shim(kiro.ran(command, engine=engine))
    return codes


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_one_reply_approves_a_batch(warm, engine):
    batch = CONFIRMED, ALSO_CONFIRMED
    first, second = run_batch(warm, batch, engine)
    warm.shim(kiro.prompt(f"Please approve {first.lower()}, {second}", engine))
    assert run_batch(warm, batch, engine) == []
    assert len(run_batch(warm, batch, engine)) == 2
    assert [each["decision"] for each in warm.ctl_json("audit")].count("approve") == 2


@pytest.mark.parametrize("approved_first", [0, 1])
@pytest.mark.parametrize("has_daemon", [True, False])
def test_an_approval_outlives_a_batch_that_was_cancelled(home, approved_first, has_daemon):
    batch = CONFIRMED, ALSO_CONFIRMED
    with contextlib.nullcontext(home.start()) if has_daemon else home.without_daemon():
        codes = run_batch(home, batch, "v1")
        home.shim(kiro.prompt(f"approve {codes.pop(approved_first)}", "v1"))
        assert run_batch(home, batch, "v1") == codes
        home.shim(kiro.prompt(f"approve {codes[0]}", "v1"))
        assert run_batch(home, batch, "v1") == []
        assert wait_for(lambda: not any(home.paths.approvals.iterdir()))


def test_hookctl_approves_the_codes_that_it_knows(warm):
    batch = CONFIRMED, ALSO_CONFIRMED
    first, second = run_batch(warm, batch, "v2")
    done = warm.ctl("approve", first, "A2AAAA", second.lower())
    assert done.returncode == 1 and "A2AAAA" in done.stderr and first not in done.stderr
    assert run_batch(warm, batch, "v2") == []


def test_a_call_that_was_interrupted_gets_no_second_pass_in_a_later_turn(warm):
    warm.shim(kiro.prompt(f"approve {run_batch(warm, [CONFIRMED], 'v2')[0]}", "v2"))
    assert passes(warm)
    warm.shim(kiro.prompt("no, do something else", "v2"))
    assert not passes(warm, BLOCKED) and not passes(warm)


def test_a_refusal_in_an_earlier_turn_earns_no_second_pass(warm):
    warm.ctl("approve", *run_batch(warm, [CONFIRMED], "v2"))
    assert not passes(warm, BLOCKED)
    warm.shim(kiro.prompt("go on", "v2"))
    assert [passes(warm), passes(warm)] == [True, False]


def test_a_call_that_has_run_gets_no_second_pass_from_a_later_refusal(warm):
    warm.ctl("approve", *run_batch(warm, [CONFIRMED], "v2"))
    assert run_batch(warm, [CONFIRMED], "v2") == []
    assert not passes(warm, BLOCKED) and not passes(warm)


def test_an_approval_lapses_after_ten_minutes(warm):
    warm.ctl("approve", code_in(warm.shim(kiro.shell(CONFIRMED, "v2"))))
    [grant] = warm.paths.approvals.iterdir()
    os.utime(grant, (time.time() - 601,) * 2)
    assert not passes(warm)


def test_block_tier_has_no_code(warm):
    assert "approve" not in warm.shim(kiro.shell(BLOCKED, "v2")).stderr


def test_v3_asks_by_itself_only_if_the_user_says_so(warm):
    native = "hooks: {security_validator: {native_prompt: true, always_use_codes: %s}}"
    write(warm.project / ".kiro/config/hooks.yaml", kiro.NATIVE_PROMPT)
    assert code_in(warm.shim(kiro.shell(CONFIRMED)))
    warm.configure(native % "false")
    reply = json.loads(warm.shim(kiro.shell(CONFIRMED)).stdout)["hookSpecificOutput"]
    assert reply["permissionDecision"] == "ask"
    warm.configure(native % "true")
    assert code_in(warm.shim(kiro.shell(CONFIRMED)))


def test_an_ask_has_the_stake_in_its_first_200_characters(warm):
    warm.configure(kiro.NATIVE_PROMPT)
    write(warm.root / "thesis/draft.txt", "unsaved")
    command = f"rm -r {'--verbose ' * 30}~/thesis"
    stake = warm.ctl_json("check", command)["stake"]
    reply = json.loads(warm.shim(kiro.shell(command)).stdout)["hookSpecificOutput"]
    assert stake and stake in reply["permissionDecisionReason"][:200]


def test_codes_work_with_no_daemon(home):
    with home.without_daemon():
        code = code_in(home.shim(kiro.shell(CONFIRMED, "v1")))
        home.shim(kiro.prompt(f"approve {code}", "v1"))
        assert passes(home, engine="v1")


def test_the_block_stands_when_no_code_can_be_stored(warm):
    warm.paths.approvals.write_text("in the way")
    assert not passes(warm)


PATCH = "*** Begin Patch\n*** Update File: ~/.bashrc\n@@\n-a\n+b\n*** End Patch"


def codex(home, payload):
    return home.shim(payload, "--host", "codex")


def test_a_patch_is_judged_even_beside_a_command(warm):
    command = f"true; apply_patch <<'EOF'\n{PATCH}\nEOF"
    assert codex(warm, kiro.tool("Bash", {"command": command})).returncode == 2


def test_one_code_covers_a_call_that_the_host_announces_twice(warm):
    call = kiro.tool("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}, tool_use_id="a")
    repeat = kiro.tool("apply_patch", {"command": PATCH}, tool_use_id="b", parent_tool_use_id="a")
    code = codex(warm, call).stderr.split("`approve ")[1].split("`")[0]
    codex(warm, kiro.prompt(f"approve {code}"))
    assert [codex(warm, each).returncode for each in (call, repeat, repeat)] == [0, 0, 2]


def test_a_refusal_says_why_it_has_no_code(warm):
    write(warm.paths.approvals, "not a folder")
    refused = warm.shim(kiro.shell(CONFIRMED, "v2"))
    assert "cannot approve this until hookd can write" in refused.stderr
