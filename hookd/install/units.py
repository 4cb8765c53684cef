"""The user service: the shipped unit files, with this user's paths filled in."""

import contextlib
import html
import os
import plistlib
import re
from pathlib import Path
from xml.parsers.expat import ExpatError

from hookd import relay
from hookd.errors import HookdError
from hookd.install.plan import Plan
from hookd.paths import Paths
from hookd.service import control, managers
from hookd.support import files

_MAX_SOCKET_PATH = 107


def render(manager: str, paths: Paths) -> dict[Path, bytes | None]:
    """Each unit file's content; None for one that must not exist."""
    program = str(relay.program("hookd"))
    # The manager's environment is not the shell's, so the daemon is told where its files are.
    env = {"KIRO_HOME": str(paths.kiro), "HOOKD_SOCKET": str(paths.socket)}
    if manager == "launchd":
        job = plistlib.loads(_template("launchd/hookd.plist"))
        job["Label"], job["ProgramArguments"] = managers.launchd_label(paths), [program]
        job["EnvironmentVariables"] |= env | {"HOME": str(paths.home)}
        return {paths.launchd_plist: plistlib.dumps(job, sort_keys=False)}

    variables = "".join(f"\nEnvironment={_quoted('='.join(pair))}" for pair in env.items())
    unit = _set(_template("systemd/hookd.service"), "ExecStart", _command(program) + variables)
    listener = None
    if len(os.fsencode(paths.socket)) <= _MAX_SOCKET_PATH:  # else only the daemon can bind it
        address = str(paths.socket).replace("%", "%%")
        listener = _set(_template("systemd/hookd.socket"), "ListenStream", address)
    return {
        paths.systemd_units / "hookd.service": unit,
        paths.systemd_units / "hookd.socket": listener,
    }


def other_owner(paths: Paths, manager: str) -> Path | None:
    """Another Kiro home that this user's one service is working for."""
    owner = _owner(paths, manager)
    if owner and not _is_this_home(owner, paths):
        theirs = Paths({"HOME": str(paths.home), "KIRO_HOME": str(owner)})
        return owner if theirs.service.exists() else None
    return None


def exists(paths: Paths, manager: str) -> bool:
    """Whether the manager has unit files for this Kiro home."""
    return _is_this_home(_owner(paths, manager), paths)


def starts_this_installation(paths: Paths, manager: str) -> bool:
    program = str(relay.program("hookd"))
    spelling = html.escape(program, quote=False) if manager == "launchd" else _command(program)
    return os.fsencode(spelling) in managers.unit_file(paths, manager).read_bytes()


def add(plan: Plan, manager: str) -> bool:
    """Whether any unit file has to change."""
    planned = len(plan.changes)
    for path, data in render(manager, plan.paths).items():
        plan.put(path, data)
    return len(plan.changes) > planned


def activate(paths: Paths, manager: str, *, changed: bool) -> None:
    """Hand the daemon over to the manager. If that fails, it is the shim's to start again."""
    if not changed and managers.installed_manager(paths) and control.manager_of_daemon(paths):
        return
    try:
        if manager == "systemd":
            managers.run(["systemctl", "--user", "daemon-reload"])
            managers.run(["systemctl", "--user", "enable", *managers.systemd_units(paths)])
        # From here on a shim that finds no daemon asks the manager for one.
        files.write_atomic(paths.service, f"{manager}\n".encode())
        control.stop(paths)
        managers.ask(manager, paths, "start")
        control.await_service(paths)
    except HookdError as error:
        deactivate(paths, manager)
        raise HookdError(
            f"{error}\nThe service is off, and the shim starts the daemon when needed."
            " To try again: hookctl install"
        ) from None


def remove(plan: Plan) -> list[str]:
    """Returns the managers that have a service for this Kiro home."""
    paths = plan.paths
    ours = [name for name in managers.MANAGERS if exists(paths, name)]
    for manager in ours:
        for path in render(manager, paths):
            plan.put(path, None)
    return ours


def deactivate(paths: Paths, manager: str) -> None:
    """Stop the service and keep the manager from bringing it back. Needs the unit files."""
    paths.service.unlink(missing_ok=True)
    with contextlib.suppress(HookdError):
        managers.ask(manager, paths, "stop")
    if manager == "systemd":
        with contextlib.suppress(HookdError):
            managers.run(["systemctl", "--user", "disable", *managers.systemd_units(paths)])
        # With the manager out of reach, the links that `enable` made are still there.
        for name in managers.systemd_units(paths):
            for link in paths.systemd_units.glob(f"*.wants/{name}"):
                link.unlink()


def forget(manager: str) -> None:
    """Tell the manager that the unit files are gone."""
    if manager == "systemd":
        with contextlib.suppress(HookdError):
            managers.run(["systemctl", "--user", "daemon-reload"])


def _owner(paths: Paths, manager: str) -> Path | None:
    """The Kiro home that the installed unit names; None if there is no unit."""
    try:
        unit = managers.unit_file(paths, manager).read_bytes()
    except OSError:
        return None
    named = None
    if manager == "launchd":
        with contextlib.suppress(ValueError, ExpatError, LookupError, TypeError):
            named = plistlib.loads(unit)["EnvironmentVariables"]["KIRO_HOME"]
    elif found := re.search(r'(?m)^Environment="KIRO_HOME=(.*)"$', os.fsdecode(unit)):
        named = re.sub(r"\\(.)|%(%)", r"\1\2", found[1])
    return Path(named) if named else paths.home / ".kiro"


def _is_this_home(kiro_home: Path | None, paths: Paths) -> bool:
    return kiro_home is not None and os.path.realpath(kiro_home) == os.path.realpath(paths.kiro)


def _template(name: str) -> bytes:
    """A wheel carries the files in this package; in a checkout they are at the top."""
    packaged = Path(__file__).parent / name
    return (packaged if packaged.exists() else Path(__file__).parents[2] / name).read_bytes()


def _set(unit: bytes, key: str, value: str) -> bytes:
    return re.sub(f"(?m)^{key}=.*".encode(), lambda _: os.fsencode(f"{key}={value}"), unit)


def _command(program: str) -> str:
    if re.search(r"""['"\\$]""", program):  # systemd takes these only in an argument
        return f"/usr/bin/env {_quoted(program.replace('$', '$$'))}"
    return _quoted(program)


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
