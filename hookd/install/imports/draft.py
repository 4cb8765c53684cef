"""A plugin that was written elsewhere. It is read once, so what the user sees is what goes in."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hookd.errors import HookdError
from hookd.install.imports.record import Record
from hookd.install.plan import FileEdit, backup_path
from hookd.paths import Paths
from hookd.support import files

MAX_BYTES = 32 << 20
_MAX_FILES = 2000
_MAX_SHOWN = 256 << 10
# Python would run a cached file in place of the source that the user has read.
_LEFT_OUT = frozenset({".git", "__pycache__", ".pytest_cache", ".DS_Store"})


class File(NamedTuple):
    data: bytes
    """For a link, its target."""
    mode: int = 0o600
    is_link: bool = False

    @property
    def is_shown(self) -> bool:
        return len(self.data) <= _MAX_SHOWN and b"\0" not in self.data

    @property
    def as_text(self) -> bytes:
        if self.is_link:
            return b"(a link to %s)" % self.data
        return self.data if self.is_shown else f"({len(self.data):,} bytes, not shown)".encode()


Snapshot = dict[str, File]
"""By the path within the plugin."""


def read_folder(folder: Path) -> Snapshot:
    """Raises HookdError or OSError."""
    root, snapshot, size = folder.resolve(), Snapshot(), 0
    for path in _walk(root):
        name = str(path.relative_to(root))
        if not name.isprintable():
            raise HookdError(f"{str(path)!r} has a name that cannot be shown; rename it")
        snapshot[name] = _read_link(path, root) if path.is_symlink() else read_file(path)
        size += len(snapshot[name].data)
        if size > MAX_BYTES or len(snapshot) > _MAX_FILES:
            limit = f"{_MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
            raise HookdError(f"{folder} holds over {limit}; give a folder with only the plugin")
    return snapshot


def read_file(path: Path) -> File:
    # Nobody else may write to what hookd runs.
    mode = stat.S_IMODE(path.stat().st_mode) & 0o755 | 0o600
    return File(files.read_regular(path, MAX_BYTES), mode)


def write(snapshot: Snapshot, root: Path, *, durable: bool = True) -> None:
    for name, file in snapshot.items():
        if file.is_link:
            files.make_private_folder((root / name).parent)
            (root / name).symlink_to(os.fsdecode(file.data))
        else:
            files.write_atomic(root / name, file.data, mode=file.mode, durable=durable)


def diff(old: Snapshot, new: Snapshot, root: Path) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            before, after = (each[name].as_text if name in each else None for each in (old, new))
            lines = list(FileEdit(root / name, before, after, True, False).diff())
            yield from lines or [f"{root / name} changes, in nothing that can be shown"]


def bring_in(snapshot: Snapshot, source: Path, root: Path, paths: Paths) -> Path | None:
    """Whole or not at all. Returns where the version that it replaces is kept."""
    record = Record.load(paths)
    record.drafts[root.name] = os.path.realpath(source)
    files.write_atomic(paths.imported, record.encode())
    unseen, beside = root.with_name(f".{root.name}+new"), root.with_name(f"{root.name}+new")
    shutil.rmtree(unseen, ignore_errors=True)
    write(snapshot, unseen)
    shutil.rmtree(beside, ignore_errors=True)
    if not os.path.lexists(root):
        unseen.rename(root)
        return None
    # No call swaps two folders. For a moment both run, which is better than neither.
    files.make_private_folder(paths.install_backups)
    unseen.rename(beside)
    shutil.move(root, kept := backup_path(paths, root))
    beside.rename(root)
    return kept


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name not in _LEFT_OUT:
            yield from _walk(path) if stat.S_ISDIR(path.lstat().st_mode) else [path]


def _read_link(path: Path, root: Path) -> File:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(root):
        raise HookdError(
            f"{path} links to {target}, outside the plugin, where it could change unseen;"
            " put the file itself there, or remove the link"
        )
    return File(os.fsencode(os.path.relpath(target, path.parent)), is_link=True)
