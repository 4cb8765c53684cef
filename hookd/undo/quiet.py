"""Shows the daemon, without waking the worker, that a step would find nothing to save.

For each project the worker lends two descriptors. The watcher's is readable while events wait. The
*flag*, a pipe, is readable from before the worker takes those events until it has stored them, and
for ever once the worker is gone. So if neither is readable, in that order, the store is level.
"""

import contextlib
import glob
import os
import select
import socket
import stat
import time
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hookd.paths import is_within
from hookd.support import files
from hookd.support.spelling import folded
from hookd.undo.state import stamp_of
from hookd.undo.wire import Targets

_MAX_NOTE = 2048  # the largest datagram on macOS
_MAX_PATHS = 32


class Cover(Struct, frozen=True):
    """What a level store holds."""

    root_inode: int | None
    """No event tells that the project's folder has been replaced."""
    label: bytes
    label_stamp: files.Stamp
    """Another process that uses the store rewrites its label, and may have erased something."""
    omitted: frozenset[bytes]
    """The `folded` last names of all that is not saved."""
    scanned_at: int
    """What has not changed since then is saved, even if the watcher is deaf to it."""
    latest: frozenset[int]
    """The stamps of the files that were saved last, as an agent often comes back to one."""
    is_exact: bool


class _Note(Struct):
    root: bytes
    cover: Cover | None = None
    """With it come the two descriptors. Without it, they are to be given back."""


class Flag:
    """The worker's side. It begins raised."""

    def __init__(self, channel: socket.socket, root: str) -> None:
        self._channel, self._root = channel, os.fsencode(root)
        self._reading, self._writing = os.pipe()
        self._told: Cover | None = None
        self.is_raised = False
        self.hoist()

    def hoist(self) -> None:
        if not self.is_raised:
            self.is_raised = bool(os.write(self._writing, b"."))

    def lower(self, cover: Cover, watcher: int) -> None:
        """It stays up if the daemon cannot be told."""
        if cover == self._told or self._tell(cover, [watcher, self._reading]):
            self.is_raised = not os.read(self._reading, 1)

    def take_back(self) -> None:
        """The daemon's copy of a closed watcher would keep its watches in use."""
        if self._told:
            self._tell(None, [])

    def close(self) -> None:
        os.close(self._writing)
        os.close(self._reading)
        self.take_back()

    def _tell(self, cover: Cover | None, descriptors: list[int]) -> bool:
        note = msgspec.msgpack.encode(_Note(self._root, cover))
        with contextlib.suppress(OSError):
            if len(note) <= _MAX_NOTE:
                socket.send_fds(self._channel, [note], descriptors)
                self._told = cover
        return self._told == cover


class _Lent(NamedTuple):
    cover: Cover
    descriptors: list[int]
    signs: select.poll


class Lookout:
    """The daemon's side."""

    def __init__(self) -> None:
        self._lent: dict[str, _Lent] = {}

    def is_quiet(self, root: str, targets: Targets) -> bool:
        """Whether the store is level, and surely holds all that a call names."""
        lent = self._lent.get(root)
        if not lent or targets.trees or targets.repositories or len(targets.paths) > _MAX_PATHS:
            return False
        cover = lent.cover
        return (
            not lent.signs.poll(0)
            and files.inode(root) == cover.root_inode
            and files.stamp(cover.label) == cover.label_stamp
            and all(_is_held(path, root, cover, targets.destroys) for path in targets.paths)
        )

    def receive(self, channel: socket.socket) -> None:
        try:
            data, descriptors, _, _ = socket.recv_fds(channel, _MAX_NOTE, 2)
        except OSError:  # as on macOS with no room for descriptors, and whose they were is unknown
            return self.close()
        note = msgspec.msgpack.decode(data, type=_Note)
        root, signs = os.fsdecode(note.root), select.poll()
        self._give_back(root)
        if not note.cover or len(descriptors) < 2:
            return _close(descriptors)
        for descriptor in (*descriptors, channel.fileno()):  # as a newer note may be on its way
            signs.register(descriptor, select.POLLIN)
        self._lent[root] = _Lent(note.cover, descriptors, signs)
        return None

    def close(self) -> None:
        for root in list(self._lent):
            self._give_back(root)

    def _give_back(self, root: str) -> None:
        if lent := self._lent.pop(root, None):
            _close(lent.descriptors)


def _close(descriptors: list[int]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def _is_held(path: str, root: str, cover: Cover, destroys: bool) -> bool:
    """Whether the store has the path as it is now, or knows that there is nothing there."""
    path = os.path.normpath(path) if ".." not in path else ""
    if not is_within(path, root) or glob.has_magic(path) or cover.scanned_at > time.time_ns():
        return False
    reached = root
    for name in path[len(root) :].split("/"):  # the first is empty, and stands for the root
        reached = f"{reached}/{name}" if name else root
        if os.fsencode(folded(name)) in cover.omitted:
            return False
        try:
            status = os.lstat(reached)
        except (OSError, ValueError) as error:
            return isinstance(error, FileNotFoundError)
        is_unchanged = status.st_ctime_ns < cover.scanned_at
        if not stat.S_ISDIR(status.st_mode):
            is_plain = stat.S_ISREG(status.st_mode) and not os.access(f"{reached}-wal", os.F_OK)
            is_saved = is_unchanged or (cover.is_exact and stamp_of(status) in cover.latest)
            return is_plain and is_saved and reached == path
        if not (is_unchanged or cover.is_exact):
            return False
    return not destroys  # a folder that is written to may hold anything
