"""Steering a daemon from outside: asking it things, starting it, stopping it."""

import contextlib
import json
import os
import signal
from collections.abc import Generator, Iterator
from typing import Any

from hookd import relay
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.service import managers
from hookd.service.lock import DaemonLock
from hookd.support import system
from hookd.support.locks import wait_for

_STOP_SECONDS = 10
_START_SECONDS = 15


class NotRunning(HookdError):
    def __init__(self) -> None:
        super().__init__("hookd is not running; the next hook event starts it, or `hookctl start`")


def call(paths: Paths, method: str, params: object = None, *, seconds: float = 5) -> Any:
    """The result of a socket method. Starts no daemon."""
    with contextlib.closing(messages(paths, method, params, seconds=seconds)) as received:
        response = next(received)
    if "error" in response:
        raise HookdError(response["error"]["message"])
    return response["result"]


def messages(
    paths: Paths, method: str, params: object, *, seconds: float | None
) -> Generator[Any, None, None]:
    """The response to a request, then whatever else the daemon sends."""
    # Under socket activation, merely connecting would start it.
    if managers.installed_manager(paths) and DaemonLock(paths).holder() is None:
        raise NotRunning
    try:
        connection = relay.connect(paths.socket)
    except (FileNotFoundError, ConnectionRefusedError, NotADirectoryError):
        raise NotRunning from None
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    with connection, connection.makefile("rb") as lines:
        connection.settimeout(seconds)
        try:
            connection.sendall(json.dumps(request).encode() + b"\n")
            # A daemon that is killed may leave half a line.
            yield from (json.loads(line) for line in lines if line.endswith(b"\n"))
        except TimeoutError:
            pid = system.peer(connection)[0]
            raise HookdError(f"hookd (pid {pid}) does not answer; run `hookctl restart`") from None
        except ConnectionError:
            pass
    raise NotRunning


def start(paths: Paths) -> int:
    """The pid of a daemon that answers."""
    with contextlib.suppress(NotRunning):
        return int(call(paths, "status")["pid"])
    said = ""
    if managers.control(paths, "start"):
        await_service(paths)
    else:
        said = relay.launch_daemon(_START_SECONDS)
    with contextlib.suppress(NotRunning):
        return int(call(paths, "status")["pid"])
    raise HookdError(f"hookd did not start: {said or f'see {paths.log}'}")


def await_service(paths: Paths) -> None:
    """Wait for the daemon that the manager has been told to start."""
    if not wait_for(lambda: manager_of_daemon(paths), _START_SECONDS):
        manager = managers.installed_manager(paths)
        where = "`journalctl --user -u hookd`" if manager == "systemd" else paths.log
        raise HookdError(f"{manager} was told to start hookd, but it does not answer; see {where}")


def manager_of_daemon(paths: Paths) -> str:
    """The manager that the daemon runs under; "" if there is none, or no answer."""
    with contextlib.suppress(HookdError):
        return call(paths, "status", seconds=2)["manager"] or ""
    return ""


def stop(paths: Paths) -> int | None:
    """The pid of the daemon that was stopped, if one was running."""
    pid = _running_pid(paths)
    managers.control(paths, "stop")
    if pid is not None:
        end_process(pid)  # what the manager did not stop, it did not own
    return pid


def restart(paths: Paths) -> int:
    old = _running_pid(paths)
    if old and manager_of_daemon(paths) and managers.control(paths, "restart"):
        wait_for(lambda: _running_pid(paths) != old, _STOP_SECONDS)
    else:
        stop(paths)
    return start(paths)


def end_process(pid: int) -> None:
    """Let a daemon drain and leave, and kill it if it does not."""
    if not (process := system.process(pid)):
        return

    def is_gone() -> bool:
        return not system.is_running(pid, process.started)

    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        os.kill(pid, signal.SIGCONT)  # a stopped process would never see it
        if not wait_for(is_gone, _STOP_SECONDS):
            os.kill(pid, signal.SIGKILL)
            wait_for(is_gone, _STOP_SECONDS)


@contextlib.contextmanager
def sole_writer(paths: Paths) -> Iterator[bool]:
    """Take the daemon's place as the only writer of its records. False if a daemon has it."""
    lock = DaemonLock(paths)
    try:
        yield lock.try_to_take()
    finally:
        lock.release()


def _running_pid(paths: Paths) -> int | None:
    if (pid := DaemonLock(paths).holder()) or managers.installed_manager(paths):
        return pid
    try:  # the lock file may have been deleted, or the disk too full to write the pid
        with relay.connect(paths.socket) as connection:
            return system.peer(connection)[0] or None
    except OSError:
        return None
