"""Talking to systemd and launchd: as the daemon that they run, and as the one who asks them."""

import contextlib
import os
import pwd
import socket
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from hookd import relay
from hookd.errors import HookdError, describe
from hookd.paths import Paths
from hookd.support.locks import wait_for

MANAGERS = ("systemd", "launchd")
_FIRST_INHERITED_DESCRIPTOR = 3
_INHERITED = ("LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES")
_SUPERVISION = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "HOOKD_MANAGED")
_MANAGER_SECONDS = 20
_START_SECONDS = 1.5  # within the time for which the shim waits

Action = Literal["start", "stop", "restart"]


class Supervisor:
    """The service manager that started this process, if any."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no plugin speaks to the manager in our name.
        address, period, pid, managed = (os.environ.pop(name, "") for name in _SUPERVISION)
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self.name = managed or ("systemd" if address else "")
        watched = period.isdecimal() and pid in ("", str(os.getpid()))
        self.watchdog_seconds = int(period) / 2e6 if watched else None

    def notify(self, state: str) -> None:
        if self._address:
            with (
                contextlib.suppress(OSError),
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to,
            ):
                to.setblocking(False)
                to.sendto(state.encode(), self._address)


def inherited_socket() -> socket.socket | None:
    """The listening socket of systemd's socket activation."""
    pid, count, _ = (os.environ.pop(name, "") for name in _INHERITED)
    if pid != str(os.getpid()):
        return None
    if count != "1":
        raise HookdError(f"expected one socket from systemd, got {count}; check hookd.socket")
    os.set_inheritable(_FIRST_INHERITED_DESCRIPTOR, False)
    return socket.socket(fileno=_FIRST_INHERITED_DESCRIPTOR)


def forget_inherited_manager() -> None:
    """A daemon started by the shim has the agent's environment, whose manager is not ours."""
    for name in (*_INHERITED, *_SUPERVISION):
        os.environ.pop(name, None)


def was_started_as_the_service() -> bool:
    """The unit files say so. NOTIFY_SOCKET does not: it can leak into a user's shell."""
    return bool(os.environ.get("HOOKD_MANAGED"))


def available_manager(paths: Paths) -> str:
    """The manager that this user can reach now: "systemd", "launchd" or ""."""
    with contextlib.suppress(HookdError):
        variables = run(["systemctl", "--user", "show-environment"], seconds=5)
        # Under a scratch HOME the manager is still the real home's, and reads its units there.
        # An odd path is printed as $'...', and is taken on trust.
        homes = [line[5:] for line in variables.splitlines() if line.startswith("HOME=/")]
        same_home = all(os.path.realpath(home) == os.path.realpath(paths.home) for home in homes)
        return "systemd" if same_home else ""
    with contextlib.suppress(HookdError):
        run(["launchctl", "print", _launchd_domain()], seconds=5)
        return "launchd"
    return ""


def unit_file(paths: Paths, manager: str) -> Path:
    return paths.launchd_plist if manager == "launchd" else paths.systemd_units / "hookd.service"


def launchd_label(paths: Paths) -> str:
    """launchd has one set of jobs per user, whatever HOME is. So another home has another name."""
    home = os.path.realpath(paths.home)
    with contextlib.suppress(KeyError, OSError):
        if os.path.samefile(home, pwd.getpwuid(os.getuid()).pw_dir):
            return "hookd"
    return f"hookd.{zlib.crc32(os.fsencode(home)):08x}"


def systemd_units(paths: Paths) -> list[str]:
    return [n for n in ("hookd.socket", "hookd.service") if (paths.systemd_units / n).exists()]


def installed_manager(paths: Paths) -> str:
    """The manager that has a hookd service for this Kiro home."""
    # One user can have several Kiro homes, and the service belongs to just one of them.
    if not paths.service.exists():
        return ""
    return next((name for name in MANAGERS if unit_file(paths, name).exists()), "")


def how_to_gain_access(paths: Paths) -> str:
    """For a daemon that is denied a folder. It has the access of whatever started it."""
    command = "hookctl uninstall --service" if installed_manager(paths) else "hookctl restart"
    return f"run `{command}` in a terminal that can read the folder"


def ask(manager: str, paths: Paths, action: Action) -> None:
    """Have the manager do it. Raises HookdError with what the manager said."""
    if manager == "systemd":
        # A restart leaves the socket alone, so that events queue instead of failing.
        units = ["hookd.service"] if action == "restart" else systemd_units(paths)
        run(["systemctl", "--user", action, *units])
        return
    job = f"{_launchd_domain()}/{launchd_label(paths)}"
    if action == "stop":  # with KeepAlive, only unloading stops it
        run(["launchctl", "bootout", job])
    else:
        with contextlib.suppress(HookdError):  # already loaded
            run(["launchctl", "bootstrap", _launchd_domain(), str(paths.launchd_plist)])
        run(["launchctl", "kickstart", *(["-k"] if action == "restart" else []), job])


def control(paths: Paths, action: Action) -> bool:
    """Ask the installed manager. False if there is none, or it cannot be reached from here."""
    if manager := installed_manager(paths):
        with contextlib.suppress(HookdError):
            ask(manager, paths, action)
            return True
    return False


def start_through_manager(paths: Paths) -> bool:
    """Start the installed service instead of racing it. False if this process must serve."""
    if not control(paths, "start"):
        return False
    wait_for(lambda: relay.is_served(paths.socket), _START_SECONDS)
    return True


def run(command: Sequence[str], *, seconds: float = _MANAGER_SECONDS) -> str:
    import subprocess

    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HookdError(f"`{' '.join(command)}` failed: {describe(error)}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise HookdError(f"`{' '.join(command)}` failed: {said}")
    return os.fsdecode(done.stdout)


def _launchd_domain() -> str:
    return f"gui/{os.getuid()}"
