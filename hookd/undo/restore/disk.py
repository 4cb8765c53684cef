"""Changing one path in the project. This is the only code that writes there."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from hookd.errors import HookdError
from hookd.support import files
from hookd.undo import git_layout
from hookd.undo.state import State, on_disk
from hookd.undo.storage.store import Store

NEW_FOLDER = State(stat.S_IFDIR | 0o700)
_TEMPORARY = ".hookd-undo.tmp"
_OUR_LOCK = "held by hookctl undo"


def holds(store: Store, path: str, state: State) -> bool:
    """Whether the disk has exactly this at the path now."""
    real = on_disk(store.root, path)
    try:
        status = os.lstat(real)
    except files.MISSING:
        return not state.exists
    if stat.S_ISLNK(status.st_mode) and stat.S_ISLNK(state.mode):
        return os.fsencode(os.readlink(real)) == store.contents.read(state)
    if state.is_folder or status.st_mode != state.mode:
        return status.st_mode == state.mode
    if state.omitted or status.st_size != state.size:
        return False
    with open(os.open(real, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return all(file.read(len(chunk)) == chunk for chunk in store.contents.chunks(state))


def change(store: Store, path: str, current: State, target: State) -> None:
    """A new folder stays open to its owner until `set_mode`. Raises OSError or HookdError."""
    real = on_disk(store.root, path)
    folder = os.path.dirname(real)
    if os.path.realpath(folder) != folder:
        raise HookdError("a folder above it is now a symlink")
    temporary = f"{folder}/{_TEMPORARY}"
    is_file = target.exists and not target.is_folder
    with contextlib.ExitStack() as afterwards:
        if os.path.isdir(folder) and not os.access(folder, os.W_OK) and path:
            os.chmod(folder, (mode := stat.S_IMODE(os.stat(folder).st_mode)) | stat.S_IWUSR)
            afterwards.callback(os.chmod, folder, mode)
        if is_file:
            afterwards.callback(clear_up, store, path)
            _write(store, temporary, target)
        with _locked_for_git(path, real):
            if not holds(store, path, current):
                raise HookdError("it changed just now")
            if current.is_folder and not target.is_folder:
                os.rmdir(real)
            elif current.exists and not (current.is_folder or is_file):
                os.unlink(real)
            if is_file:
                os.replace(temporary, real)
            elif target.is_folder and not current.is_folder:
                os.makedirs(real, 0o700)


def set_mode(store: Store, path: str, state: State) -> None:
    os.chmod(on_disk(store.root, path), stat.S_IMODE(state.mode))


def clear_up(store: Store, path: str) -> None:
    """Remove what changing a path leaves behind if it is cut short."""
    real = Path(on_disk(store.root, path))
    with contextlib.suppress(OSError):
        real.with_name(_TEMPORARY).unlink()
    with contextlib.suppress(OSError):
        if os.readlink(lock := f"{real}.lock") == _OUR_LOCK:
            os.unlink(lock)


def _write(store: Store, real: str, state: State) -> None:
    if stat.S_ISLNK(state.mode):
        os.symlink(store.contents.read(state), real)
        return
    with open(os.open(real, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.writelines(store.contents.chunks(state))
        file.flush()
        os.fchmod(file.fileno(), stat.S_IMODE(state.mode))


@contextlib.contextmanager
def _locked_for_git(path: str, real: str) -> Iterator[None]:
    """Git's own way of locking a file. As a symlink, ours can be told from git's after a crash."""
    if not (git_layout.is_pointer(path) or git_layout.split(path)[1] in ("packed-refs", "config")):
        yield
        return
    try:
        os.symlink(_OUR_LOCK, f"{real}.lock")
    except FileExistsError:
        raise HookdError(f"git is at work, or has left {path}.lock behind") from None
    try:
        yield
    finally:
        os.unlink(f"{real}.lock")
