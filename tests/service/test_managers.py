"""The daemon's side of systemd's protocols, against the real tools and real sockets."""

import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess

import pytest

from hookd.service import managers
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import REPOSITORY, wait_for

needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-socket-activate"), reason="needs systemd"
)


@contextlib.contextmanager
def running(command, env, **options):
    with subprocess.Popen(command, env=env, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def notifications(home):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(home.scratch / "notify"))
        listener.settimeout(30)
        yield listener


def activated(home, *sockets):
    home.paths.state.mkdir(parents=True)
    listen = [f"--listen={path}" for path in sockets]
    command = ["systemd-socket-activate", *listen, "--setenv=HOME", home.bin / "hookd"]
    return running(command, home.env, stderr=subprocess.PIPE)


@needs_systemd
def test_the_first_event_activates_the_daemon_and_the_socket_outlives_it(home):
    with activated(home, home.paths.socket) as daemon:
        wait_for(home.paths.socket.exists)
        inode = home.paths.socket.stat().st_ino
        assert not home.paths.lock.exists()
        assert home.shim(kiro.shell(BLOCKED)).returncode == 2
        assert home.daemons() == [home.answers()] == [daemon.pid]
        daemon.terminate()
        assert daemon.wait(15) == 0
    assert home.paths.socket.stat().st_ino == inode


@pytest.mark.parametrize("leftover", [False, True])
def test_an_inherited_socket_that_has_lost_its_name_is_replaced(home, leftover):
    home.paths.state.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as killed:
        listener.bind(str(home.paths.socket))
        listener.listen()
        home.paths.socket.unlink()
        if leftover:  # of a daemon that listened anew, and was then killed
            killed.bind(str(home.paths.socket))
        script = 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" 3<&0 </dev/null'
        with running(
            ["/bin/sh", "-c", script, home.bin / "hookd"], home.env, stdin=listener
        ) as new:
            assert wait_for(home.answers) == new.pid


@needs_systemd
def test_two_inherited_sockets_are_refused(home):
    second = home.scratch / "second.sock"
    with activated(home, home.paths.socket, second) as daemon:
        wait_for(second.exists)
        with socket.socket(socket.AF_UNIX) as connection:
            wait_for(lambda: connection.connect_ex(str(second)) == 0)
            assert daemon.wait(30) == 1
        assert b"expected one socket from systemd, got 2" in daemon.stderr.read()


def test_readiness_watchdog_reload_and_stopping(home, notifications):
    env = home.env | {"NOTIFY_SOCKET": notifications.getsockname(), "WATCHDOG_USEC": "200000"}
    with running([home.bin / "hookd"], env) as daemon:
        assert notifications.recv(100) == b"READY=1"
        assert home.rpc("status")["manager"] == "systemd"  # at once: it said that it was ready
        assert [notifications.recv(100) for _ in range(3)] == [b"WATCHDOG=1"] * 3

        # Every load of the settings writes their last good copy, if that is missing.
        home.configure("idle_minutes: 5\n")
        wait_for(home.paths.last_good_settings.exists)
        home.rpc("reload")
        home.paths.last_good_settings.unlink()
        unit = (REPOSITORY / "systemd/hookd.service").read_text()
        reload = unit.partition("ExecReload=")[2].splitlines()[0]
        subprocess.run(shlex.split(reload), env={"MAINPID": str(daemon.pid)}, check=True)
        wait_for(home.paths.last_good_settings.exists)
        assert home.answers() == daemon.pid

        with contextlib.suppress(BlockingIOError):  # make room in the socket's short queue
            notifications.setblocking(False)
            while notifications.recv(100):
                pass
        notifications.settimeout(30)
        daemon.send_signal(signal.SIGTERM)
        while (said := notifications.recv(100)) == b"WATCHDOG=1":
            pass
        assert (said, daemon.wait(15)) == (b"STOPPING=1", 0)


def test_a_daemon_that_the_shim_starts_does_not_speak_for_the_agent(home, notifications):
    home.env |= {"NOTIFY_SOCKET": notifications.getsockname(), "HOOKD_MANAGED": "systemd"}
    home.start()
    assert home.rpc("status")["manager"] is None
    notifications.setblocking(False)
    with pytest.raises(BlockingIOError):
        notifications.recv(100)


def test_plugins_cannot_inherit_the_notify_socket(monkeypatch, notifications):
    monkeypatch.setenv("NOTIFY_SOCKET", notifications.getsockname())
    supervisor = managers.Supervisor()
    assert "NOTIFY_SOCKET" not in os.environ
    supervisor.notify("READY=1")
    assert notifications.recv(100) == b"READY=1"


@pytest.mark.parametrize(("pid", "seconds"), [("", 15), ("own", 15), ("1", None)])
def test_the_watchdog_is_fed_twice_a_period_if_it_is_ours(monkeypatch, pid, seconds):
    monkeypatch.setenv("WATCHDOG_USEC", "30000000")
    monkeypatch.setenv("WATCHDOG_PID", pid.replace("own", str(os.getpid())))
    assert managers.Supervisor().watchdog_seconds == seconds


def test_sockets_meant_for_another_process_are_not_taken(monkeypatch):
    monkeypatch.setenv("LISTEN_PID", "1")
    monkeypatch.setenv("LISTEN_FDS", "1")
    assert managers.inherited_socket() is None
    assert "LISTEN_FDS" not in os.environ
