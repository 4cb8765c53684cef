import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from hookd.protocol import frame
from hookd.relay import request_for
from hookd.service.lock import DaemonLock
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import wait_for


def blocked_frame():
    return frame.encode_request(request_for(json.dumps(kiro.shell(BLOCKED)).encode(), ()))


def test_the_socket_and_the_state_are_private(warm):
    warm.shim(kiro.shell(BLOCKED))
    for path in (warm.paths.state, *warm.paths.state.rglob("*")):
        assert path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600), path


def test_a_second_daemon_names_the_first_and_leaves(warm):
    pid = warm.answers()
    second = warm.run([warm.bin / "hookd"])
    assert (second.returncode, second.stderr) == (1, f"hookd: already running (pid {pid})\n")
    assert warm.answers() == pid


def test_a_stale_socket_is_replaced(warm):
    warm.kill()
    assert warm.paths.socket.is_socket()
    assert warm.shim(kiro.shell(BLOCKED)).returncode == 2
    assert wait_for(warm.answers)


def test_a_killed_daemon_that_has_not_let_go_yet_is_waited_for(home):
    lock = DaemonLock(home.paths)
    assert lock.try_to_take()
    with subprocess.Popen(["true"]) as gone:
        home.paths.lock.write_text(f"{gone.pid:<10}\n")
    with socket.socket(socket.AF_UNIX) as lingering:
        lingering.bind(str(home.paths.socket))
        lingering.listen()
        lingering.settimeout(15)
        new = subprocess.Popen([home.bin / "hookd"], env=home.env)
        for _ in range(2):  # a second look shows that the first did not send it away
            lingering.accept()[0].close()
    lock.release()
    with new:
        try:
            assert wait_for(home.answers) == new.pid
        finally:
            new.kill()


@pytest.mark.parametrize("deleted", ["socket", "state"])
def test_deleted_files_are_made_again(warm, deleted):
    pid = warm.answers()
    getattr(warm.paths, deleted).rename(warm.root / "gone")
    assert wait_for(warm.answers) == pid
    assert warm.run([warm.bin / "hookd"]).returncode == 1


def test_one_daemon_remains_when_a_shim_finds_the_state_deleted(warm):
    warm.paths.state.rename(warm.root / "gone")
    assert warm.shim(kiro.shell(BLOCKED)).returncode == 2
    assert wait_for(lambda: warm.daemons() == [warm.answers()])


def test_it_leaves_when_the_kiro_home_is_removed(warm):
    wait_for(warm.paths.log.exists)
    warm.paths.kiro.rename(warm.root / "gone")
    assert wait_for(lambda: not warm.daemons())


def test_sigterm_finishes_the_request_in_progress(home):
    with subprocess.Popen([home.bin / "hookd"], env=home.env) as daemon:
        wait_for(home.answers)
        request = blocked_frame()
        with home.connect() as connection:
            connection.sendall(request[:50])
            home.answers()  # by now the first part has been read
            daemon.terminate()
            wait_for(lambda: not home.paths.socket.exists())
            connection.sendall(request[50:])
            assert frame.decode_reply(connection.makefile("rb").read()).code == 2
        assert daemon.wait(15) == 0


def test_stalled_clients_delay_nobody(warm):
    stalled = [warm.connect() for _ in range(600)]
    for connection, start in zip(stalled[-2:], (blocked_frame()[:30], b'{"jsonrpc"'), strict=True):
        connection.sendall(start)
    assert warm.shim(kiro.shell(BLOCKED)).returncode == 2
    assert warm.rpc("status")["events"]["PreToolUse"]["count"] == 1
    for connection in stalled:
        connection.close()


def test_a_frame_of_another_version_is_turned_away(warm):
    with warm.connect() as connection:
        connection.sendall(frame.MAGIC + bytes([frame.VERSION + 1]) + bytes(40))
        assert connection.recv(1) == b""
    assert warm.answers()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_other_users_are_refused_even_if_the_modes_let_them_in(warm):
    for path in (warm.paths.socket, *warm.paths.socket.parents[:4]):
        path.chmod(0o777)
    with socket.socket(socket.AF_UNIX) as connection:
        os.seteuid(65534)
        try:
            connection.connect(str(warm.paths.socket))
        finally:
            os.seteuid(0)
        assert connection.recv(1) == b""


def test_start_stop_restart_and_status(home):
    absent = home.ctl("status", "--json")
    assert (absent.returncode, json.loads(absent.stdout)["running"]) == (1, False)
    assert not home.paths.kiro.exists()

    assert home.ctl("start").returncode == 0
    first = home.ctl_json("status")["pid"]
    assert str(first) in home.ctl("start").stdout
    os.kill(first, signal.SIGSTOP)
    assert home.ctl("restart").returncode == 0
    assert home.answers() not in (None, first)
    assert home.ctl("stop").returncode == 0
    assert home.daemons() == []
    assert home.ctl("stop").stdout == "hookd was not running\n"


def test_start_says_why_the_daemon_cannot_start(home):
    with home.without_daemon():
        done = home.ctl("start")
    assert done.returncode == 1
    assert "/dev/null" in done.stderr


def test_the_daemon_loads_neither_rich_nor_the_cli(home):
    program = (
        "import sys, hookd.daemon.lifecycle, pathlib; from hookd.support.log import log;"
        "log.write_to(pathlib.Path('log')); log.info('x');"
        "print([m for m in sys.modules if m.startswith(('rich', 'typer', 'hookd.cli', 're2'))])"
    )
    assert home.run([sys.executable, "-c", program]).stdout == "[]\n"
