"""A real `systemd --user` for a scratch home, on a machine that need not run systemd itself."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.harness.home import wait_for

PROGRAM = Path("/lib/systemd/systemd")
# With a /run and a cgroup tree of its own, it cannot reach the machine's services.
_ENTER = 'echo $$ > "$0/cgroup.procs" && exec unshare --mount --cgroup --ipc --net sh -ec "$1"'
_START = f"""
mount -t tmpfs tmpfs /run
mkdir -p /run/systemd/system
mount -t cgroup2 cgroup2 /sys/fs/cgroup
exec {PROGRAM} --user
"""


def systemctl(home, *arguments):
    return home.run(["systemctl", "--user", *arguments]).stdout.strip()


@contextlib.contextmanager
def user_manager(home):
    trees = [each.mountpoint for each in psutil.disk_partitions(True) if each.fstype == "cgroup2"]
    assert trees and PROGRAM.exists() and os.geteuid() == 0, (
        "this needs root, systemd and cgroup v2"
    )
    (runtime := home.scratch / "run").mkdir(mode=0o700)
    home.env["XDG_RUNTIME_DIR"] = str(runtime)
    cgroup = Path(tempfile.mkdtemp(prefix="hookd-", dir=trees[0]))
    manager = subprocess.Popen(["sh", "-c", _ENTER, cgroup, _START], env=home.env)
    try:
        wait_for(lambda: systemctl(home, "is-active", "default.target") == "active", 60)
        yield
    finally:
        manager.terminate()
        manager.wait(60)
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)
