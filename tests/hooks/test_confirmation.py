import os
import re
import time

import pytest

from tests.harness import kiro
from tests.harness.commands import ALSO_CONFIRMED, BLOCKED, CONFIRMED


def code_in(done):
    assert done.returncode == 2
    return re.search(r"reply `approve (\w+)`", done.stderr)[1]


def passes(home, command=CONFIRMED, engine="v2", **keys):
    return kiro.decision(home.shim(kiro.shell(command, engine, **keys))) == "allow"


@pytest.mark.parametrize("engine", ["v1", "v2"])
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
    for text in (refusal.stderr, f"do not approve {code_in(refusal)}"):
        assert warm.shim(kiro.prompt(text, "v2")).stdout == ""
    assert not passes(warm)


def test_an_approval_lapses_after_ten_minutes(warm):
    warm.ctl("approve", code_in(warm.shim(kiro.shell(CONFIRMED, "v2"))))
    [grant] = warm.paths.approvals.iterdir()
    os.utime(grant, (time.time() - 601,) * 2)
    assert not passes(warm)


def test_block_tier_has_no_code(warm):
    assert "approve" not in warm.shim(kiro.shell(BLOCKED, "v2")).stderr


def test_a_setting_forces_codes_on_v3(warm):
    warm.configure("hooks: {security_validator: {always_use_codes: true}}")
    warm.shim(kiro.prompt(f"approve {code_in(warm.shim(kiro.shell(CONFIRMED)))}"))
    assert passes(warm, engine="v3")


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
