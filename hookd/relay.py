"""The shim in Python: for installs without a C compiler, and under `hookd.client`.

It follows `shims/shim.c` step by step, and the same tests run against both.
"""

import contextlib
import errno
import os
import select
import socket
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from hookd.paths import Paths
from hookd.protocol import frame
from hookd.protocol.frame import Environment, Reply, Request
from hookd.support import files, system
from hookd.support.locks import try_lock, wait_for

if TYPE_CHECKING:
    import subprocess

# Seconds.
_STDIN_SILENCE = 1.5
_STDIN_SILENCE_AFTER_BRACE = 0.25
_STDIN_TOTAL = 4
_DAEMON_SILENCE = 1
_DAEMON_START = 2
_FALLBACK_SILENCE = 20
_TOTAL = 58
_RETRY = 0.01
_UPGRADE_RETRY = 0.25

_NO_DAEMON = (errno.ENOENT, errno.ECONNREFUSED, errno.ENOTSOCK)
PROGRAMS = ("hookd", "hookctl", "hookd-shim")
UPGRADE_WAIT = "upgrade-wait"
OUTAGE = "hookd cannot start, so no call is checked. Tell the user to reinstall it."
TAKES_PLAIN_TEXT = '"SessionStart"', '"UserPromptSubmit"', '"agentSpawn"', '"userPromptSubmit"'
_NO_ANSWER = Reply()


def main() -> None:
    reply = Reply()
    try:
        for descriptor in range(3):  # with a stream closed, the socket would take its number
            try:
                os.fstat(descriptor)
            except OSError:
                os.open(os.devnull, os.O_RDWR)
        payload = _read_stdin()
        reply = deliver(request_for(payload, tuple(sys.argv[1:])), Paths())
        if reply is _NO_ANSWER and any(event.encode() in payload for event in TAKES_PLAIN_TEXT):
            reply = Reply(stdout=f"{OUTAGE}\n".encode())
        with contextlib.suppress(OSError):
            files.write_all(1, reply.stdout)
        if reply.code == 2:
            files.write_all(2, reply.stderr)
    finally:
        os._exit(2 if reply.code == 2 else 0)


def request_for(payload: bytes, arguments: tuple[str, ...]) -> Request:
    """A request from this process."""
    try:
        cwd = os.getcwd()
    except OSError:
        cwd = ""
    truncated = len(payload) > frame.MAX_PAYLOAD
    if truncated:
        payload = payload[: frame.TRUNCATED_PAYLOAD]
    return Request(frame.new_id(), arguments, cwd, Environment.of(os.environ), payload, truncated)


def deliver(request: Request, paths: Paths) -> Reply:
    """The answer of the daemon, else of a fresh process, else silence and a note of it."""
    started = time.monotonic()
    for ask in (_ask_daemon, _ask_fresh_process, _wait_out_upgrade):
        with contextlib.suppress(OSError, ValueError, frame.FrameError):
            return ask(request, paths, started)
    with contextlib.suppress(OSError):
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        why = "neither the daemon nor a fresh hookd process answered"
        with open(files.open_private(paths.unguarded, os.O_WRONLY | os.O_APPEND), "w") as note:
            note.write(f"{stamp} {why} (request {request.id})\n")
    return _NO_ANSWER


def connect(path: Path, timeout: float = _DAEMON_SILENCE) -> socket.socket:
    """A connection to this user's daemon. Raises OSError."""
    stop_at = time.monotonic() + timeout
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(timeout)
        with system.socket_address(path) as address:
            # A full queue means busy, not dead.
            while (code := connection.connect_ex(address)) == errno.EAGAIN:
                if time.monotonic() > stop_at:
                    break
                time.sleep(_RETRY)
        if code:
            raise OSError(code, os.strerror(code), str(path))
        if system.peer(connection)[1] != os.geteuid():
            raise OSError(errno.EACCES, "Served by another user", str(path))
    except OSError:
        connection.close()
        raise
    return connection


def is_served(path: Path) -> bool:
    try:
        connect(path, timeout=0.1).close()
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return True


def program(name: str) -> Path:
    """One of hookd's executables, which are installed side by side."""
    running = Path(os.path.realpath(sys.argv[0])) if sys.argv else Path()
    if running.name in PROGRAMS:
        return running.with_name(name)
    import sysconfig

    schemes = sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")
    places = [Path(sysconfig.get_path("scripts", scheme), name) for scheme in schemes]
    return next((place for place in places if place.exists()), places[0])


def installed_shim() -> str:
    """Which shim is installed: "native", "python" or "missing"."""
    try:
        with open(program("hookd-shim"), "rb") as shim:
            return "python" if shim.read(2) == b"#!" else "native"
    except OSError:
        return "missing"


def launch_daemon(timeout: float) -> str:
    """Start a detached daemon, and wait until it serves or gives up. Returns its complaint."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            # The shell exits at once, so the daemon is nobody's child to reap.
            detach = ["/bin/sh", "-c", '"$0" --detached &', str(program("hookd"))]
            _spawn(detach, theirs, new_session=True).wait()
        ours.settimeout(max(timeout, _RETRY))
        with contextlib.suppress(TimeoutError):
            return ours.recv(4096).decode(errors="replace").strip()
    return ""


def _ask_daemon(request: Request, paths: Paths, started: float) -> Reply:
    try:
        connection = _connect_to_daemon(paths)
    except OSError as error:
        if error.errno not in _NO_DAEMON:
            raise
        connection = _start_daemon(paths)
    with connection:
        return _exchange(connection, request, _DAEMON_SILENCE, started)


def _connect_to_daemon(paths: Paths) -> socket.socket:
    stop_at = time.monotonic() + _DAEMON_SILENCE
    while time.monotonic() < stop_at:
        try:
            return connect(paths.socket)
        except ConnectionRefusedError:  # macOS says so of a full queue too, and the lock tells
            with open(paths.lock, "rb") as lock:
                if try_lock(lock, shared=True):
                    raise
        time.sleep(_RETRY)
    raise TimeoutError


def _start_daemon(paths: Paths) -> socket.socket:
    stop_at = time.monotonic() + _DAEMON_START
    with open(files.open_private(paths.state / "start.lock", os.O_RDWR), "rb") as lock:
        # Of many shims that find no daemon, one starts it and the others wait here.
        in_time = wait_for(lambda: is_served(paths.socket) or try_lock(lock), _DAEMON_START)
        if in_time and not is_served(paths.socket):
            launch_daemon(stop_at - time.monotonic())
        return connect(paths.socket)


def _ask_fresh_process(request: Request, paths: Paths, started: float) -> Reply:
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            child = _spawn([str(program("hookd")), "--once"], theirs, new_session=False)
        try:
            return _exchange(ours, request, _FALLBACK_SILENCE, started)
        finally:
            child.kill()
            child.wait()


def _wait_out_upgrade(request: Request, paths: Paths, started: float) -> Reply:
    """An upgrade takes hookd away for a while. `install/launcher.py` says how long to wait."""
    wait = program("hookd").with_name(UPGRADE_WAIT)
    # For writing, since a file that cannot be removed would hold up every event.
    with open(wait, "r+b") as file:
        stop_at = started + int(file.read(2))
    while time.monotonic() < stop_at:
        time.sleep(_UPGRADE_RETRY)
        with contextlib.suppress(OSError, frame.FrameError):
            return _ask_fresh_process(request, paths, started)
    wait.unlink()  # it was no upgrade, so later events do not wait
    raise TimeoutError


def _spawn(
    command: list[str], channel: socket.socket, *, new_session: bool
) -> "subprocess.Popen[bytes]":
    import subprocess  # a warm daemon's callers never pay for it

    # The project's Python set-up must not decide what hookd imports.
    env = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    return subprocess.Popen(
        command,
        stdin=channel.fileno(),
        stdout=channel.fileno(),
        stderr=subprocess.DEVNULL,
        cwd="/",
        env=env,
        start_new_session=new_session,
    )


def _exchange(connection: socket.socket, request: Request, silence: float, started: float) -> Reply:
    request = request._replace(waited=min(int(time.monotonic() - started), _TOTAL))
    unsent, received = memoryview(frame.encode_request(request)), b""
    while (reply := frame.decode_reply(received)) is None:
        if (left := started + _TOTAL - time.monotonic()) <= 0:
            raise TimeoutError
        connection.settimeout(min(silence, left))
        if unsent:
            unsent = unsent[connection.send(unsent) :]
        elif chunk := connection.recv(1 << 20):
            received += chunk
        else:
            raise ConnectionResetError
    return reply


def _read_stdin() -> bytes:
    payload = bytearray()
    silence = _STDIN_SILENCE
    stop_at = time.monotonic() + _STDIN_TOTAL
    with contextlib.suppress(OSError):
        while time.monotonic() < stop_at and select.select([0], [], [], silence)[0]:
            if not (chunk := os.read(0, 1 << 20)):
                break
            if len(payload) <= frame.MAX_PAYLOAD:
                payload += chunk
            complete = payload[-64:].rstrip().endswith(b"}")
            silence = _STDIN_SILENCE_AFTER_BRACE if complete else _STDIN_SILENCE
    return bytes(payload)
