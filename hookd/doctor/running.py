"""The daemon: whether it answers, is this version, may read your folders, and who started it."""

import os
from collections.abc import Iterator

from hookd import relay
from hookd.doctor.setup import Setup, Status, install_command
from hookd.errors import HookdError, describe
from hookd.install import units
from hookd.service import control, managers
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.version import __version__
from hookd.worktree.project import project_root


def daemon(setup: Setup) -> tuple[Status | None, Diagnosis]:
    fix = "hookctl restart"
    try:
        try:
            status = control.call(setup.paths, "status")
        except control.NotRunning:
            if not setup.hosts:
                return None, note("daemon", "not running; the first hook event starts it")
            fix = "remove that cause, then: hookctl restart"
            control.start(setup.paths)  # the probes could not start it, and this says why
            status = control.call(setup.paths, "status")
    except (HookdError, OSError) as error:
        message = f"{describe(error)}. Until it answers, each event costs a fresh process"
        return None, problem("daemon", message, fix)
    message = f"answers (pid {status['pid']}, {status['memory_bytes'] / 1e6:.0f} MB)"
    return status, ok("daemon", message)


def versions(setup: Setup, status: Status) -> Iterator[Diagnosis]:
    ours, theirs = relay.program("hookd"), status["executable"]
    fix = f"{install_command(*setup.hosts)}, then hookctl restart"
    if status["version"] != __version__:
        message = f"hookctl is {__version__}, but the daemon is {status['version']} ({theirs})"
        yield problem("version", message, fix)
    elif os.path.realpath(ours) != os.path.realpath(theirs):
        message = f"the daemon is {theirs}, from another installation than this hookctl's {ours}"
        yield problem("version", message, fix)
    else:
        yield ok("version", f"hookctl and the daemon are both {__version__}")


def access(setup: Setup) -> Iterator[Diagnosis]:
    """The daemon is asked, since this terminal's access says nothing about its own."""
    paths, settings = setup.paths, setup.settings
    needed = {project_root(setup.cwd, paths.home): "undo and project rules are off there"}
    if settings.hooks.load_context.enabled:
        needed[str(settings.telos_folder(paths))] = "chats get no TELOS"

    def fix(folder: str) -> str:
        is_mode = os.path.exists(folder) and not os.access(folder, os.R_OK)
        return (
            "give yourself permission to read it, then: hookctl reload"
            if is_mode
            else managers.how_to_gain_access(paths)
        )

    found = [
        problem("access", f"the daemon may not read {folder}, so {loss}", fix(folder))
        for folder, loss in needed.items()
        if control.call(paths, "folder.denied", {"path": folder})
    ]
    also = " and the TELOS folder" if len(needed) > 1 else ""
    yield from found or [ok("access", f"the daemon may read this project{also}")]


def user_service(setup: Setup, status: Status | None) -> Iterator[Diagnosis]:
    manager = managers.installed_manager(setup.paths)
    if not manager:
        yield ok("service", "none; the shim starts the daemon when needed")
    elif not units.starts_this_installation(setup.paths, manager):
        unit = managers.unit_file(setup.paths, manager)
        message = f"{unit} starts another installation of hookd"
        yield problem("service", message, install_command(*setup.hosts))
    elif status and not status["manager"]:
        message = f"the daemon runs outside {manager}, which therefore does not look after it"
        yield problem("service", message, "hookctl restart, from a desktop or login session")
    elif status:
        yield ok("service", f"the daemon runs under {manager}")
