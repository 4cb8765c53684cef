"""The surroundings: the terminal, who can read hookd's files, and room on the disk."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from hookd.doctor.setup import Setup
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.titles.terminal import device_of

_MIN_FREE_BYTES = 100_000_000
_ANY_ACCESS = stat.S_IRWXG | stat.S_IRWXO


def terminal(setup: Setup) -> Iterator[Diagnosis]:
    if not setup.source.current.settings.hooks.update_tab_title.enabled:
        yield ok("terminal", "titles are switched off")
        return
    if not (device := device_of(os.getpid())):
        yield note("terminal", "none found from here, so an agent started here gets no tab title")
    elif os.access(device, os.W_OK):
        yield ok("terminal", f"an agent started here gets its title on {device}")
    else:
        message = f"{device} is another user's, as after `su`, so it gets no title"
        yield note("terminal", message, "open a terminal as this user")
    for host in setup.hosts:
        if host.dialects[0].sets_own_title(setup.paths):
            message = f"{host.title} is set to title the tab itself, so hookd does not"
            yield note("terminal", message, "for hookd's titles, switch the agent's own off")


def permissions(setup: Setup) -> Iterator[Diagnosis]:
    paths, settings = setup.paths, setup.source.current.settings
    keys = paths.audit_key, paths.undo_key
    private = [*paths.records, *keys, paths.socket, settings.journal_file(paths)]
    faults = [fault for path in private if (fault := _not_private(path))]
    # Whoever can write these can have commands run as this user.
    for path in (paths.settings, paths.plugins):
        if path.exists() and path.stat().st_mode & stat.S_IWOTH:
            fix = _command("chmod", "o-w", path)
            faults.append(problem("permissions", f"anyone can change {path}", fix))
    yield from faults or [ok("permissions", "only you can read hookd's records")]


def free_disk(setup: Setup) -> Iterator[Diagnosis]:
    paths, settings = setup.paths, setup.source.current.settings
    written = paths.state, settings.backup_folder(paths), settings.journal_file(paths).parent
    nearest = [next(p for p in (path, *path.parents) if p.exists()) for path in written]
    free, folder = min((shutil.disk_usage(folder).free, folder) for folder in nearest)
    if free < _MIN_FREE_BYTES:
        message = f"only {free / 1e6:.0f} MB are free for {folder}"
        yield problem("disk", message, "free some space, or backups and records will be lost")
    else:
        yield ok("disk", f"{free / 1e9:.1f} GB free")


def _not_private(path: Path) -> Diagnosis | None:
    if not path.exists():
        return None
    found = path.stat()
    chmod = _command("chmod", "700" if path.is_dir() else "600", path)
    if found.st_uid != os.geteuid():
        fix = _command("sudo", "chown", "-R", os.geteuid(), path)
        return problem("permissions", f"{path} belongs to another user", fix)
    if found.st_mode & _ANY_ACCESS:
        message = f"{path} is open to other users ({stat.S_IMODE(found.st_mode):o})"
        return problem("permissions", message, chmod)
    if not os.access(path, os.W_OK):
        fix = f"{chmod}, and see that its disk is not read-only"
        return problem("permissions", f"{path} cannot be written", fix)
    return None


def _command(*words: object) -> str:
    return shlex.join(map(str, words))
