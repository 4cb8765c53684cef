"""hookd's life under a real systemd, with traffic throughout. `make test-systemd` runs it."""

import contextlib
import itertools
import os
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd.errors import HookdError
from hookd.service.lock import DaemonLock
from tests.harness import kiro, plugins
from tests.harness.chatter import Chatter
from tests.harness.commands import BLOCKED, HARMLESS
from tests.harness.home import wait_for
from tests.packaging.programs import run
from tests.packaging.systemd import systemctl, user_manager

ANSWERS = {BLOCKED: 2, "deploy now": 2, "publish now": 2, HARMLESS: 0}
PLUGIN = """
    @hookd.on("PreToolUse", match_pattern="^publish")
    def refuse(event): return hookd.block("not today")
"""


class Traffic(Chatter):
    """Two chats that run the registered command, as Kiro does."""

    def __init__(self, home):
        super().__init__(home, chats=2)
        self.heard = []

    def _chat(self, number):
        for command in itertools.cycle(ANSWERS):
            started = time.monotonic()
            done = self._home.as_registered(kiro.shell(command, session=f"chat-{number}"))
            self.slowest = max(self.slowest, time.monotonic() - started)
            self.heard.append((command, done.returncode))
            self.events += 1
            if self._over.wait(0.02):
                return


def served(home, *, version=None, other_than=None):
    """The pid of a daemon that answers under systemd."""

    def pid():
        with contextlib.suppress(HookdError, OSError):
            status = home.rpc("status")
            is_new = status["pid"] != other_than and version in (None, status["version"])
            return is_new and status["manager"] == "systemd" and status["pid"]

    return wait_for(pid, 90)


@pytest.fixture(params=["make", "pipx", "uv"])
def install_version(request, home, env, repository):
    clone = home.root / "clone"
    run("git", "clone", repository, clone, env=env)

    def install(version):
        (clone / "hookd/version.py").write_text(f'__version__ = "{version}"\n')
        if request.param == "make":
            command = ["make", "install", f"PYTHON={sys.executable}", "INSTALL_FLAGS=--yes"]
        elif request.param == "pipx":
            pipx = request.getfixturevalue("tools") / "pipx"
            is_first = not (home.bin / "hookd").exists()
            command = [pipx, "install", clone] if is_first else [pipx, "reinstall", "hookd"]
        else:
            uv = request.getfixturevalue("tools") / "uv"
            command = [uv, "tool", "install", "--force", "--reinstall", "-p", sys.executable, clone]
        run(*command, cwd=clone, env=env | home.env)

    return install


def test_no_forbidden_call_passes(home, install_version):
    plugins.hook(home, "sleep 0.05; echo not today >&2; exit 2", match_pattern="^deploy")
    plugins.python(home, PLUGIN)
    with user_manager(home):
        install_version("90.0")
        assert "hookd runs under systemd" in home.ctl("install", "--yes").stdout
        with Traffic(home) as traffic:
            restart_in_every_way(home, traffic)
            install_version("91.0")
            served(home, version="91.0")
            upgrade_and_kill_the_daemon(home, lambda: install_version("92.0"))
            served(home, version="92.0")
            traffic.let_pass()
            restart_without_the_socket(home, traffic)

        assert set(traffic.heard) == set(ANSWERS.items())
        assert not home.paths.unguarded.exists()
        home.rpc("reload")
        audit = home.ctl_json("audit", "--limit", "1000000")
        recorded = [(each["command"], 2 * (each["decision"] == "block")) for each in audit]
        assert Counter(recorded) == Counter(traffic.heard)
        by_fallback = sum(each.get("fallback", False) for each in audit)
        print(
            f"\n{len(audit)} calls, {by_fallback} by the fallback, slowest {traffic.slowest:.1f} s"
        )

        assert home.ctl("uninstall", "--yes").returncode == 0
        assert systemctl(home, "list-units", "--all", "--no-legend", "hookd.*") == ""
        assert not home.paths.launcher.exists()
    assert wait_for(lambda: not home.processes())


def restart_in_every_way(home, traffic):
    ways = [
        lambda pid: systemctl(home, "restart", "hookd.service"),
        lambda pid: home.ctl("restart"),
        lambda pid: home.ctl("stop"),
        lambda pid: os.kill(pid, signal.SIGTERM),
        lambda pid: os.kill(pid, signal.SIGKILL),
    ]
    for end in ways * 2:
        traffic.let_pass()
        end(pid := served(home))
        served(home, other_than=pid)


def upgrade_and_kill_the_daemon(home, upgrade):
    """At the worst moment, when there is no hookd to start."""
    program = (home.bin / "hookd").resolve()
    before = program.stat()
    with ThreadPoolExecutor() as pool:
        upgrading = pool.submit(upgrade)
        wait_for(lambda: upgrading.done() or _has_changed(program, before), 300)
        if pid := DaemonLock(home.paths).holder():
            os.kill(pid, signal.SIGKILL)
        upgrading.result()


def _has_changed(path, before):
    try:
        return path.stat().st_mtime_ns != before.st_mtime_ns
    except FileNotFoundError:
        return True


def restart_without_the_socket(home, traffic):
    served(home)
    home.paths.socket.unlink()
    for number in (signal.SIGTERM, signal.SIGKILL):
        os.kill(pid := served(home), number)
        served(home, other_than=pid)
        traffic.let_pass()
