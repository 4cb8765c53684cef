"""The user service: the shipped unit files, with this user's paths filled in."""

import contextlib
import os
import plistlib
import re
from pathlib import Path

from hookd import control, files, relay, service
from hookd.errors import HookdError
from hookd.install.plan import Plan
from hookd.paths import Paths

_MAX_SOCKET_PATH = 107


def render(manager: str, paths: Paths) -> dict[Path, bytes | None]:
    """Each unit file's content; None for one that must not exist."""
    program = str(relay.program("hookd"))
    # The manager's environment is not the shell's, so the daemon is told where its files are.
    env = {"KIRO_HOME": str(paths.kiro), "HOOKD_SOCKET": str(paths.socket)}
    if manager == "launchd":
        job = plistlib.loads(_template("launchd/hookd.plist"))
        job["ProgramArguments"] = [program]
        job["EnvironmentVariables"] |= env
        return {paths.launchd_plist: plistlib.dumps(job, sort_keys=False)}

    variables = "".join(
        f"\nEnvironment={_quoted(f'{name}={value}')}" for name, value in env.items()
    )
    unit = _set(_template("systemd/hookd.service"), "ExecStart", _quoted(program) + variables)
    listener = None
    if len(os.fsencode(paths.socket)) <= _MAX_SOCKET_PATH:  # else only the daemon can bind it
        address = str(paths.socket).replace("%", "%%")
        listener = _set(_template("systemd/hookd.socket"), "ListenStream", address)
    return {
        paths.systemd_units / "hookd.service": unit,
        paths.systemd_units / "hookd.socket": listener,
    }


def add(plan: Plan, manager: str) -> None:
    for path, data in render(manager, plan.paths).items():
        plan.put(path, data)


def activate(paths: Paths, manager: str, *, changed: bool) -> None:
    if not changed and service.installed_manager(paths):
        control.start(paths)
        return
    control.stop(paths)  # a daemon that the shim started must hand the socket over
    if manager == "systemd":
        service.run(["systemctl", "--user", "daemon-reload"])
        service.run(["systemctl", "--user", "enable", *_systemd_units(paths)])
    files.write_atomic(paths.service, f"{manager}\n".encode())
    if not service.control(paths, "start"):
        raise HookdError(
            f"{manager} did not start hookd; until it does, the shim starts the daemon"
        )


def remove(plan: Plan) -> None:
    if manager := service.installed_manager(plan.paths):
        for path in render(manager, plan.paths):
            plan.put(path, None)


def deactivate(paths: Paths) -> None:
    """Stop the daemon and keep the manager from bringing it back. The unit files still exist."""
    control.stop(paths)
    if service.installed_manager(paths) == "systemd":
        with contextlib.suppress(HookdError):
            service.run(["systemctl", "--user", "disable", *_systemd_units(paths)])
    paths.service.unlink(missing_ok=True)


def _systemd_units(paths: Paths) -> list[str]:
    return [n for n in ("hookd.socket", "hookd.service") if (paths.systemd_units / n).exists()]


def _template(name: str) -> bytes:
    """A wheel carries the files in this package; in a checkout they are at the top."""
    packaged = Path(__file__).parent / name
    return (packaged if packaged.exists() else Path(__file__).parents[2] / name).read_bytes()


def _set(unit: bytes, key: str, value: str) -> bytes:
    return re.sub(f"(?m)^{key}=.*".encode(), lambda _: os.fsencode(f"{key}={value}"), unit)


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
