"""Both shims, as real processes."""

import json
import os
import select
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from hookd.protocol import frame
from hookd.protocol.frame import Reply
from hookd.service.lock import DaemonLock
from hookd.support import system
from tests.harness import kiro
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import Home, wait_for, write

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")


@pytest.fixture
def serve(either_shim):
    """Stands in for the daemon: runs `behave(connection, request)` for one shim."""
    either_shim.paths.state.mkdir(parents=True)
    requests = []
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(either_shim.paths.socket))
        listener.listen()

        def serve_once(behave):
            def run():
                with listener.accept()[0] as connection:
                    data = b""
                    while (request := frame.decode_request(data)) is None:
                        data += connection.recv(1 << 20)
                    requests.append(request)
                    behave(connection)

            threading.Thread(target=run, daemon=True).start()
            return requests

        yield serve_once


def replying(*parts):
    return lambda connection: connection.sendall(frame.encode_reply(Reply(*parts)))


def test_forwards_stdin_arguments_directory_and_environment(either_shim, serve):
    requests = serve(replying(2, b"out", b"why"))
    done = either_shim.shim(b"\xff\0raw", "--host", "a b", env={"ODD": "caf\udce9=1"})
    assert (done.returncode, done.stdout, done.stderr) == (2, "out", "why")
    [request] = requests
    assert bytes(request.payload) == b"\xff\0raw"
    assert request.arguments == ("--host", "a b")
    assert request.cwd == str(either_shim.project)
    assert request.env["ODD"] == "caf\udce9=1"


def test_exits_zero_and_keeps_stderr_empty_whatever_the_reply_says(either_shim, serve):
    serve(replying(1, b"x" * 300_000, b"noise"))
    done = either_shim.shim(b"{}")
    assert (done.returncode, done.stdout, done.stderr) == (0, "x" * 300_000, "")


def test_waits_for_a_daemon_that_says_it_is_working(either_shim, serve):
    def slow(connection):
        for _ in range(6):
            time.sleep(0.25)
            connection.sendall(frame.STILL_WORKING)
        replying(0, b"from the daemon")(connection)

    serve(slow)
    assert either_shim.shim(kiro.shell(BLOCKED)).stdout == "from the daemon"


@pytest.mark.parametrize(
    "sent", [b"", b"K", b"rubbish", frame.encode_reply(Reply(0, b"half"))[:-1]]
)
def test_falls_back_when_the_daemon_dies_mid_request(either_shim, serve, sent):
    serve(lambda connection: connection.sendall(sent))
    done = either_shim.shim(kiro.shell(BLOCKED))
    assert (done.returncode, done.stdout) == (2, "")


def test_falls_back_when_the_daemon_hangs_and_the_daemon_drops_that_request(either_shim):
    pid = either_shim.start()
    os.kill(pid, signal.SIGSTOP)
    assert kiro.decision(either_shim.shim(kiro.shell(CONFIRMED))) == "ask"
    os.kill(pid, signal.SIGCONT)
    assert either_shim.rpc("status")["events"] == {}


def test_a_full_queue_on_macos_starts_no_second_daemon(either_shim):
    home = either_shim
    write(home.bin / "hookd", '#!/bin/sh\necho "$1" >> "$HOME/started"\n')
    lock = DaemonLock(home.paths)
    assert lock.try_to_take()
    with socket.socket(socket.AF_UNIX) as refusing:
        refusing.bind(str(home.paths.socket))
        home.shim(kiro.shell(HARMLESS))
    lock.release()
    assert (home.root / "started").read_text() == "--once\n"


def test_tells_the_fallback_how_long_it_has_waited(either_shim, serve):
    requests = serve(lambda connection: connection.recv(1))
    write(either_shim.bin / "hookd", '#!/bin/sh\ndd bs=40 count=1 of="$HOME/header"\n')
    either_shim.shim(b"{}")
    assert (either_shim.root / "header").read_bytes()[6] >= 1
    assert either_shim.paths.unguarded.read_text().endswith(f"(request {requests[0].id})\n")


def test_starts_a_detached_daemon_and_answers_that_very_event(either_shim):
    home = either_shim
    extra_read, extra_write = os.pipe()
    payload = json.dumps(kiro.shell(BLOCKED)).encode()
    done = home.run([home.bin / "hookd-shim"], payload, pass_fds=[extra_write])
    os.close(extra_write)
    assert done.returncode == 2
    pid = wait_for(home.answers)
    assert select.select([extra_read], [], [], 10)[0], "the daemon kept the caller's pipe"
    os.close(extra_read)
    assert os.getsid(pid) != os.getsid(0)
    assert system.process(pid).parent != os.getpid()


def test_starts_the_daemon_through_a_symlink_despite_the_projects_python_path(either_shim):
    home = either_shim
    link = home.root / "hookd-shim"
    link.symlink_to(home.bin / "hookd-shim")
    write(home.project / "yaml.py", "raise SystemExit('the project was imported')")
    payload = json.dumps(kiro.shell(BLOCKED)).encode()
    assert home.run([link], payload, env={"PYTHONPATH": str(home.project)}).returncode == 2
    assert wait_for(home.answers)


def test_racing_shims_all_get_answers_from_one_daemon(either_shim):
    commands = [BLOCKED, HARMLESS] * 4
    with ThreadPoolExecutor(len(commands)) as pool:
        answers = pool.map(lambda c: either_shim.shim(kiro.shell(c)).returncode, commands)
    assert list(answers) == [2, 0] * 4
    assert wait_for(lambda: either_shim.daemons() == [either_shim.answers()])


def test_guards_with_the_users_rules_when_the_daemon_cannot_start(either_shim):
    either_shim.configure("hooks: {security_validator: {patterns: {blocked: ['^make deploy']}}}")
    with either_shim.without_daemon():
        assert either_shim.shim(kiro.shell("make deploy")).returncode == 2
        assert either_shim.shim(kiro.shell(HARMLESS)).returncode == 0
    assert not either_shim.paths.unguarded.exists()


def test_notes_an_unguarded_call_and_the_user_hears_of_it(either_shim):
    home = either_shim
    working = (home.bin / "hookd").read_bytes()
    write(home.bin / "hookd", "#!/bin/sh\necho Traceback >&2; exit 2\n")
    done = home.shim(kiro.shell(BLOCKED))
    assert (done.returncode, done.stdout) == (0, "")
    assert home.paths.unguarded.stat().st_mode & 0o777 == 0o600
    noted = datetime.fromisoformat(home.paths.unguarded.read_text().split()[0])
    assert abs(noted.timestamp() - home.paths.unguarded.stat().st_mtime) < 60

    write(home.bin / "hookd", working)
    assert "1 call went unguarded" in home.ctl("status").stdout
    [line] = home.shim(kiro.start()).stdout.splitlines()
    assert "unguarded" in line
    assert home.shim(kiro.start()).stdout == ""


@pytest.mark.parametrize(("sent", "code"), [(json.dumps(kiro.shell(BLOCKED)), 2), ("", 0)])
def test_stdin_that_is_never_closed_does_not_hang_it(either_shim, sent, code):
    command = [either_shim.bin / "hookd-shim"]
    options = {"env": either_shim.env, "stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, bufsize=0, **options) as shim:
        shim.stdin.write(sent.encode())
        assert shim.wait(30) == code


def test_closed_streams_do_not_corrupt_the_exchange(either_shim):
    payload = json.dumps(kiro.shell(BLOCKED)).encode()
    command = ["/bin/sh", "-c", '"$0" >&- 2>&-', either_shim.bin / "hookd-shim"]
    assert either_shim.run(command, payload).returncode == 2


def test_an_oversize_payload_is_not_inspected_and_strict_mode_blocks_it(either_shim):
    huge = kiro.shell("echo " + "x" * frame.MAX_PAYLOAD)
    assert either_shim.shim(huge).returncode == 0
    either_shim.configure("hooks: {security_validator: {strict_mode: true}}")
    assert "over 32 MiB" in either_shim.shim(huge).stderr


def test_finds_the_daemon_in_a_long_home_with_spaces(either_shim):
    with Home("a long home/" * 12, bin=either_shim.bin) as home:
        pid = home.start()
        assert home.shim(kiro.shell(BLOCKED)).returncode == 2
        status = home.ctl_json("status")
        assert (status["pid"], status["events"]["PreToolUse"]["count"]) == (pid, 1)


@pytest.mark.parametrize(
    ("variable", "value", "socket_at"),
    [
        ("KIRO_HOME", "{}/elsewhere", "elsewhere/hookd/hookd.sock"),
        ("KIRO_HOME", "relative", ".kiro/hookd/hookd.sock"),
        ("HOOKD_SOCKET", "{}/run/own.sock", "run/own.sock"),
    ],
)
def test_agrees_with_the_daemon_on_the_socket(either_shim, variable, value, socket_at):
    either_shim.env[variable] = value.format(either_shim.root)
    either_shim.start()
    either_shim.shim(kiro.shell(HARMLESS))
    assert (either_shim.root / socket_at).is_socket()
    assert either_shim.rpc("status")["events"]["PreToolUse"]["count"] == 1


@needs_root
def test_sends_nothing_to_another_users_server(either_shim):
    either_shim.paths.state.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(either_shim.paths.socket))
        os.seteuid(NOBODY)
        try:
            listener.listen()
        finally:
            os.seteuid(0)
        assert either_shim.shim(kiro.shell(BLOCKED)).returncode == 2
        with listener.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_status_names_the_shim_in_use(either_shim, request):
    expected = "python" if request.node.callspec.id == "python" else "native"
    assert either_shim.ctl_json("status")["shim"] == expected
