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
_ELSEWHERE = "set KIRO_HOME to a folder that you can write, and install again"
_ANY_ACCESS = stat.S_IRWXG | stat.S_IRWXO


def terminal(setup: Setup) -> Iterator[Diagnosis]:
    if not setup.settings.hooks.update_tab_title.enabled:
        yield ok("terminal", "titles are switched off")
        return
    titling = [host for host in setup.hosts if host.dialects[0].sets_own_title(setup.paths)]
    for host in titling:
        message = f"{host.title} is set to title the tab itself, so hookd does not"
        yield note("terminal", message, "for hookd's titles, switch the agent's own off")
    if titling and titling == setup.hosts:
        return
    if not (device := device_of(os.getpid())):
        yield note("terminal", "none found from here, so an agent started here gets no tab title")
    elif os.access(device, os.W_OK):
        yield ok("terminal", f"an agent started here gets its title on {device}")
    else:
        message = f"{device} cannot be written, as after `su`, so it gets no title"
        yield note("terminal", message, "open a terminal as this user")


def permissions(setup: Setup) -> Iterator[Diagnosis]:
    paths, settings = setup.paths, setup.settings
    records = [*paths.records, settings.journal_file(paths)]
    written = sorted({*map(_nearest, records)})
    # Not even chmod works on a read-only disk, so that is all there is to say of it.
    frozen = [path for path in written if os.statvfs(path).f_flag & os.ST_RDONLY]
    faults = [_on_read_only_disk(path) for path in frozen if not _is_below(path, frozen)]
    for path in (*records, paths.audit_key, paths.undo_key, paths.socket):
        if os.path.exists(path) and not (path in frozen or _is_below(path, frozen)):
            faults += _not_private(path)
    for path in written:
        if path not in frozen and not os.access(path, os.W_OK):
            faults += _not_writable(path, is_record=path in records)
    # Whoever can write these can have commands run as this user.
    for path in (paths.settings, paths.plugins):
        if path.exists() and path.stat().st_mode & stat.S_IWOTH:
            fix = _command("chmod", "o-w", path)
            faults.append(problem("permissions", f"anyone can change {path}", fix))
    yield from faults or [ok("permissions", "only you can read hookd's records")]


def free_disk(setup: Setup) -> Iterator[Diagnosis]:
    paths, settings = setup.paths, setup.settings
    written = paths.state, settings.backup_folder(paths), settings.journal_file(paths).parent
    usages = {folder: shutil.disk_usage(folder) for folder in map(_nearest, written)}
    # Some network file systems give a size of 0.
    if not (known := [(usage.free, folder) for folder, usage in usages.items() if usage.total]):
        yield note("disk", "the file system does not say how much is free")
        return
    free, folder = min(known)
    if free < _MIN_FREE_BYTES:
        message = f"only {free / 1e6:.0f} MB are free for {folder}"
        yield problem("disk", message, "free some space, or backups and records will be lost")
    else:
        yield ok("disk", f"{free / 1e9:.1f} GB free")


def _not_private(path: Path) -> Iterator[Diagnosis]:
    found = path.stat()
    if found.st_uid != os.geteuid():
        fix = _command("sudo", "chown", "-R", os.geteuid(), path)
        yield problem("permissions", f"{path} belongs to another user", fix)
    elif found.st_mode & _ANY_ACCESS:
        message = f"{path} is open to other users ({stat.S_IMODE(found.st_mode):o})"
        yield problem("permissions", message, _command("chmod", "go=", path))


def _on_read_only_disk(path: Path) -> Diagnosis:
    message = f"{path} is on a read-only disk, so hookd can keep no records there"
    return problem("permissions", message, f"mount the disk for writing, or {_ELSEWHERE}")


def _not_writable(path: Path, *, is_record: bool) -> Iterator[Diagnosis]:
    """If it is no record, it is a folder of the user's in which one has yet to be made."""
    found, message = path.stat(), f"{path} cannot be written, so hookd can keep no records there"
    is_own = found.st_uid == os.geteuid()
    if is_own and not found.st_mode & stat.S_IWUSR:
        yield problem("permissions", message, _command("chmod", *["-R"] * is_record, "u+w", path))
    elif is_own or not is_record:  # another user's record has been reported as such
        yield problem("permissions", message, f"get permission to write there, or {_ELSEWHERE}")


def _nearest(path: Path) -> Path:
    """Itself, or else the folder in which it would be made."""
    return next(each for each in (path, *path.parents) if os.path.exists(each))


def _is_below(path: Path, folders: list[Path]) -> bool:
    return any(folder in path.parents for folder in folders)


def _command(*words: object) -> str:
    return shlex.join(map(str, words))
