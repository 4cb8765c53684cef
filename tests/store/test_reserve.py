"""Disks that are really full or read-only: a small tmpfs, in a mount namespace of its own."""

import contextlib
import shutil
import signal
import subprocess
import sys

import pytest

from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import REPOSITORY, Home
from tests.stress.faults import mounted

OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]
QUIET = "hooks: {undo: {enabled: false}}"


def fill(home):
    filler = home.paths.kiro / "filler"
    with contextlib.suppress(OSError), open(filler, "ab", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            pass
    return filler


def work(home, count):
    for number in range(count):
        assert home.shim(kiro.shell(f"{BLOCKED} # {number}")).returncode == 2
    home.rpc("reload")


def recorded(home):
    turns = home.ctl_json("journal")
    return len(home.ctl_json("audit")), sum(len(each.get("interventions", ())) for each in turns)


def problems(home):
    return "\n".join(home.ctl_json("status")["problems"])


def a_restart_on_a_full_disk_loses_nothing(home):
    home.start()
    work(home, 1)
    filler = fill(home)
    work(home, 103)
    assert "is full" in home.shim(kiro.prompt("go on")).stdout
    home.kill(signal.SIGTERM)
    with home.without_daemon():
        home.shim(kiro.shell(BLOCKED))
    home.start()
    home.rpc("reload")
    assert recorded(home) == (105, 105)
    assert "is full" in problems(home)
    verified = home.ctl_json("audit", "--verify")
    assert (verified["ok"], verified["notes"]) == (True, [])

    filler.unlink()
    home.rpc("reload")
    assert problems(home) == ""
    assert home.paths.reserve.stat().st_blocks * 512 >= 4 << 20


def what_the_reserve_cannot_hold_is_counted(home):
    home.start()
    work(home, 1)
    fill(home)  # first, or the daemon would take a new reserve
    home.paths.reserve.unlink()
    filler = fill(home)
    work(home, 39)
    home.kill()
    with home.without_daemon():
        home.shim(kiro.shell(BLOCKED))
    filler.unlink()
    home.start()
    audited, journalled = recorded(home)
    assert audited < 41 and journalled < 41
    for said in (problems(home), home.shim(kiro.start()).stdout):
        assert f"{41 - audited} audit records" in said
        assert f"{41 - journalled} journal steps" in said
    verified = home.ctl("audit", "--verify")
    assert verified.returncode == 1 and f"{41 - audited} audit records" in verified.stdout


def a_read_only_home_is_told_with_no_daemon(home):
    with mounted(home.paths.kiro, "--bind", "-o", "ro", home.paths.kiro):
        assert home.shim(kiro.shell(BLOCKED)).returncode == 2
        for payload in (kiro.start(), kiro.prompt("go on")):
            assert "read-only" in home.shim(payload).stdout
        assert "read-only" in problems(home)


def on_a_small_disk(scenario):
    with Home() as home:
        home.paths.kiro.mkdir()
        with mounted(home.paths.kiro, "-t", "tmpfs", "-o", "size=16m", "tmpfs"):
            home.configure(QUIET)
            scenario(home)


@pytest.mark.parametrize(
    "scenario",
    [
        a_restart_on_a_full_disk_loses_nothing,
        what_the_reserve_cannot_hold_is_counted,
        a_read_only_home_is_told_with_no_daemon,
    ],
)
def test_on_a_small_disk(scenario, tmp_path):
    probe = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("a disk of its own needs Linux's user namespaces")
    program = f"from tests.store.test_reserve import *; on_a_small_disk({scenario.__name__})"
    subprocess.run([*OWN_MOUNTS, sys.executable, "-c", program], cwd=REPOSITORY, check=True)
