"""The daemon: whether it answers, is this version, may read your folders, and who started it."""

import os
from collections.abc import Iterator

from hookd import relay
from hookd.doctor.setup import Setup, Status
from hookd.errors import HookdError, describe
from hookd.install import units
from hookd.service import control, managers
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.version import __version__
from hookd.worktree.project import project_root


def daemon(setup: Setup) -> tuple[Status | None, Diagnosis]:
    try:
        if setup.hosts:
            control.start(setup.paths)  # if the probes could not start it, this says why
        status = control.call(setup.paths, "status")
    except (HookdError, OSError) as error:
        if isinstance(error, control.NotRunning) and not setup.hosts:
            return None, note("daemon", "not running; the first hook event starts it")
        fix = "hookctl restart; until it answers, each event costs a fresh process"
        return None, problem("daemon", describe(error), fix)
    message = f"answers (pid {status['pid']}, {status['memory_bytes'] / 1e6:.0f} MB)"
    return status, ok("daemon", message)


def versions(status: Status) -> Iterator[Diagnosis]:
    ours, theirs = relay.program("hookd"), status["executable"]
    if status["version"] != __version__:
        message = f"hookctl is {__version__}, but the daemon is {status['version']} ({theirs})"
        yield problem("version", message, "hookctl install, then hookctl restart")
    elif os.path.realpath(ours) != os.path.realpath(theirs):
        message = f"the daemon is {theirs}, from another installation than this hookctl's {ours}"
        yield problem("version", message, "hookctl install, then hookctl restart")
    else:
        yield ok("version", f"hookctl and the daemon are both {__version__}")


def access(setup: Setup) -> Iterator[Diagnosis]:
    """The daemon is asked, since this terminal's access says nothing about its own."""
    paths = setup.paths
    needed = {
        project_root(setup.cwd, paths.home): "undo and project rules are off there",
        str(setup.source.current.settings.telos_folder(paths)): "chats get no TELOS",
    }
    fix = managers.how_to_gain_access(paths)
    found = [
        problem("access", f"the daemon may not read {folder}, so {loss}", fix)
        for folder, loss in needed.items()
        if control.call(paths, "folder.denied", {"path": folder})
    ]
    yield from found or [ok("access", "the daemon can read this project and the TELOS folder")]


def user_service(setup: Setup, status: Status | None) -> Iterator[Diagnosis]:
    manager = managers.installed_manager(setup.paths)
    if not manager:
        yield ok("service", "none; the shim starts the daemon when needed")
    elif not units.starts_this_installation(setup.paths, manager):
        unit = managers.unit_file(setup.paths, manager)
        yield problem("service", f"{unit} starts another installation of hookd", "hookctl install")
    elif status and not status["manager"]:
        message = f"the daemon runs outside {manager}, which could not be reached when it started"
        yield problem("service", message, "hookctl restart, from a desktop or login session")
    elif status:
        yield ok("service", f"the daemon runs under {manager}")
