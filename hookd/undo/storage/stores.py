"""All the projects' stores: finding one, and keeping them within their room."""

import contextlib
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hookd.config.schema import UndoSettings
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.store.history import PRUNE_SECONDS, kept_since
from hookd.support import files, keys
from hookd.support.spelling import folded
from hookd.undo import notes
from hookd.undo.storage.contents import Cipher
from hookd.undo.storage.store import DATABASE, Store

_CROWDED = 0.75
"""Past this share of `max_total_bytes`, old history makes way."""
_CROWDED_PAUSE_SECONDS = 10
_SET_ASIDE = ".damaged-"
_LANDMARKS = 8
_RESERVE_BYTES = 64 << 20
_OVERDRAFT_BYTES = 32 << 20


class Room(NamedTuple):
    """The bytes that a store may still take."""

    for_snapshot: int
    """A first snapshot leaves half for changes, and for other projects."""
    for_changes: int
    for_undo: int


class Label(Struct, frozen=True):
    """What can be known of a store without opening it."""

    root: str
    """Empty for the store of chats that ran in no project."""
    key: str
    used: float
    inode: int = 0
    landmarks: frozenset[tuple[int, int]] = frozenset()
    """Times and inodes of things in the root. With its own inode, they identify it after a move."""
    linked_bytes: int = 0
    v: int = 1


class Stores:
    def __init__(self, paths: Paths, settings: UndoSettings) -> None:
        self.paths, self.settings = paths, settings
        self._secret: bytes | None = None

    def labels(self) -> dict[Path, Label]:
        """Of every store, readable or not."""
        return {folder: _label(folder) for folder in self._folders()}

    def roots(self) -> dict[str, Label]:
        """Of the stores that the key opens."""
        secret = keys.read(self.paths.undo_key)
        found = self.labels().items()
        return {each.root: each for at, each in found if secret and at == _place(at, each, secret)}

    def has(self, root: str) -> bool:
        secret = keys.read(self.paths.undo_key)
        if not secret:
            return False
        return (self.paths.undo_stores / _name(root, secret)).exists() or bool(self._moved(root))

    def open(self, root: str, *, timeout: float) -> Store:
        """Its store, made if need be."""
        secret = self._secret = keys.current(self.paths.undo_key, self._secret)
        folder = self.paths.undo_stores / _name(root, secret)
        if not folder.exists() and (earlier := self._moved(root)):
            notes.tell_gaps(self.paths, _label(earlier).root, [])
            earlier.rename(folder)
            _write_label(folder, replace(_label(folder), root=root))
        store = Store(folder, root, Cipher(secret), timeout=timeout)
        if not _label(folder).key:
            self.note_use(store)
        return store

    def note_use(self, store: Store) -> None:
        secret = self._secret = keys.current(self.paths.undo_key, self._secret)
        label = _label(store.folder)
        label = replace(label, root=store.root, used=time.time())
        if landmarks := _landmarks(store.root):
            label = replace(label, inode=_inode(store.root), landmarks=landmarks)
        with contextlib.suppress(OSError):  # on a full disk, history can still be read
            _write_label(store.folder, replace(label, key=label.key or keys.name_of(secret)))

    def folder_of(self, root: str) -> Path:
        return self.paths.undo_stores / _name(root, keys.current(self.paths.undo_key, self._secret))

    def set_aside(self, root: str) -> None:
        """Make way for a new store. The damaged one is kept, for whoever can mend it."""
        folder = self.folder_of(root)
        folder.rename(f"{folder}{_SET_ASIDE}{time.time_ns()}")

    def troubles(self) -> Iterator[str]:
        """What is wrong beyond any one project."""
        if self.paths.undo_stores.is_dir() and self.free_bytes() < 0:
            where = f"the disk of {self.paths.undo_stores} is under hooks.undo.min_free_bytes"
            yield f"undo has no room for new versions: {where}; free some space, or lower that"
        secret = keys.read(self.paths.undo_key)
        for folder, label in self.labels().items():
            whose, or_else = f"undo history of {label.root or 'files in no project'}", ""
            if _SET_ASIDE in folder.name:
                what = "was damaged, and has begun anew"
            elif label.key and label.key != (secret and keys.name_of(secret)):
                what, or_else = "has lost its key", f"put back {self.paths.undo_key}, or "
            else:
                continue
            yield f"the {whose} {what}; {or_else}delete {folder} to dismiss this"

    def free_bytes(self) -> int:
        """Above the floor."""
        return shutil.disk_usage(self.paths.undo_stores).free - self.settings.min_free_bytes

    def spare_bytes(self) -> int:
        """Above the reserve, which is all that is left of the floor when there is no other way."""
        floor = self.settings.min_free_bytes
        return self.free_bytes() + floor - min(floor, _RESERVE_BYTES)

    def room(self, store: Store) -> Room:
        own, free = _size(store.folder), self.free_bytes()
        share = self.settings.max_total_bytes - (self.size() - own)
        for_undo = min(self.spare_bytes(), share + _OVERDRAFT_BYTES - own)
        return Room(min(free, share // 2 - own), min(free, share - own), for_undo)

    def is_crowded(self) -> bool:
        return self.size() > _CROWDED * self.settings.max_total_bytes

    def needs_tidying(self, *, is_idle: bool) -> bool:
        try:
            since = abs(time.time() - self.paths.undo_tidied.stat().st_mtime)
        except files.MISSING:
            since = PRUNE_SECONDS
        is_due = is_idle and since >= PRUNE_SECONDS and self.paths.undo_stores.exists()
        return is_due or (since >= _CROWDED_PAUSE_SECONDS and self.is_crowded())

    def tidy(self) -> None:
        """Drop what has expired; then, while room is short, idle projects and the oldest turns."""
        files.write_atomic(self.paths.undo_tidied, b"", durable=False)
        since, yesterday = (kept_since(days, self.paths) for days in (self.settings.retention, 1))
        notes.expire(self.paths, since)
        for folder, label in self._least_used_first():
            if label.used < since:
                self.remove(folder)
        starts = self._expire(int(since * 1e9))
        for folder, label in self._least_used_first():
            # Of a project whose folder is gone, this may be the only copy.
            is_idle = label.used < yesterday and os.path.isdir(label.root or "/")
            if is_idle and self.is_crowded():
                self.remove(folder)
        while starts and self.is_crowded():
            before = starts[len(starts) // 4] + 1
            starts = [each for each in self._expire(before, spare_last=True) if each >= before]

    def remove(self, folder: Path) -> None:
        if _SET_ASIDE not in folder.name:
            notes.tell_gaps(self.paths, _label(folder).root, [])
        shutil.rmtree(folder)

    def sweep(self, store: Store) -> None:
        linked_bytes = store.sweep()
        _write_label(store.folder, replace(_label(store.folder), linked_bytes=linked_bytes))

    def _expire(self, before: int, *, spare_last: bool = False) -> list[int]:
        """In every store. Returns when the turns that are left began."""
        left = []
        for root in self.roots():
            with (
                contextlib.suppress(HookdError),  # its next use reports it
                contextlib.closing(self.open(root, timeout=1)) as store,
                store.transaction(timeout=1),
            ):
                starts = store.turn_starts()
                store.expire(min([before, *starts[-1:]]) if spare_last else before)
                left += store.turn_starts()
                self.sweep(store)
        return sorted(left)

    def _moved(self, root: str) -> Path | None:
        """The store of the project that has moved to `root`, if one has."""
        inode = _inode(root)
        for earlier, label in self.roots().items() if inode else ():
            # On a disk that ignores letter case, the old spelling still leads to it.
            is_respelt = earlier != root and folded(earlier) == folded(root)
            has_left = label.inode == inode and (inode != _inode(earlier) or is_respelt)
            if has_left and label.landmarks & _landmarks(root, every=True):
                return self.folder_of(earlier)
        return None

    def _folders(self) -> list[Path]:
        return [path.parent for path in self.paths.undo_stores.glob(f"*/{DATABASE}")]

    def _least_used_first(self) -> list[tuple[Path, Label]]:
        return sorted(self.labels().items(), key=lambda each: each[1].used)

    def size(self) -> int:
        return sum(map(_size, self._folders()))


def _name(root: str, secret: bytes) -> str:
    """It depends on the key, so that a new key never touches what an earlier one wrote."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", os.path.basename(root))[:40].strip("-")
    return f"{readable or 'files'}-{Cipher(secret).name(os.fsencode(root))[:6].hex()}"


def _place(folder: Path, label: Label, secret: bytes) -> Path:
    return folder.with_name(_name(label.root, secret))


def label_of(folder: Path) -> Path:
    return folder / "label.json"


def _label(folder: Path) -> Label:
    try:
        return msgspec.convert(json.loads(label_of(folder).read_bytes()), Label)
    except (OSError, ValueError, msgspec.ValidationError):
        return Label("", "", (files.stamp(folder) or (0, 0, 0))[2] / 1e9)


def _write_label(folder: Path, label: Label) -> None:
    text = json.dumps(msgspec.to_builtins(label))  # which, unlike msgspec, takes any file name
    files.write_atomic(label_of(folder), text.encode(), durable=False)


def _size(folder: Path) -> int:
    stamps = (files.stamp(f"{folder}/{DATABASE}{suffix}") for suffix in ("", "-wal"))
    return sum(stamp[1] for stamp in stamps if stamp) + _label(folder).linked_bytes


def _inode(path: str) -> int:
    return files.inode(path) or 0


def _landmarks(root: str, *, every: bool = False) -> frozenset[tuple[int, int]]:
    """The oldest entries, which are the least likely to change."""
    try:
        with os.scandir(root) as entries:
            found = [entry.stat(follow_symlinks=False) for entry in islice(entries, 200)]
    except OSError:
        return frozenset()
    marks = sorted((status.st_mtime_ns, status.st_ino) for status in found)
    return frozenset(marks if every else marks[:_LANDMARKS])
