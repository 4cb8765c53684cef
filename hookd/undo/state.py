"""What is at a path at one moment.

A path is relative to the project's root, which itself is "". One outside the project is absolute.
"""

import os
import stat
from enum import StrEnum

from msgspec import Struct

from hookd.support.spelling import Listings


class Omitted(StrEnum):
    """Why something is not saved. The values are stored."""

    NO = ""
    UNREAD = "unread"
    TOO_LARGE = "too large"
    TOO_MANY = "too many"
    NO_ROOM = "no room"
    UNREADABLE = "unreadable"
    CHANGING = "changing"
    MOUNT = "mount"
    SPECIAL = "special"
    CACHE = "cache"
    REBUILDABLE = "rebuildable"
    EXCLUDED = "excluded"
    SECRET = "secret"

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = {
    Omitted.UNREAD: "the first snapshot had not reached it",
    Omitted.TOO_LARGE: "over hooks.undo.max_file_bytes",
    Omitted.TOO_MANY: "over hooks.undo.max_files",
    Omitted.NO_ROOM: "no room under hooks.undo.max_total_bytes or min_free_bytes",
    Omitted.UNREADABLE: "not readable",
    Omitted.CHANGING: "it kept changing while it was read",
    Omitted.MOUNT: "on another disk",
    Omitted.SPECIAL: "a socket, pipe, device or lock",
    Omitted.CACHE: "a cache",
    Omitted.REBUILDABLE: "it can be rebuilt",
    Omitted.EXCLUDED: "excluded, private or hookd's own",
    Omitted.SECRET: "it holds credentials",
}
PARTLY_LISTED = frozenset({Omitted.UNREAD, Omitted.TOO_MANY, Omitted.UNREADABLE})
"""In such a folder, a name that the store lacks is unknown. In a listed one, it is absent."""


class State(Struct, frozen=True, array_like=True):
    mode: int = 0
    """With the file's type. 0 means absent."""
    size: int = 0
    content: bytes = b""
    """The names of its chunks. A symlink's content is its target."""
    link: str = ""
    """In place of chunks: the name of the store's hard link to a git object."""
    omitted: Omitted = Omitted.NO
    stamp: int = 0
    """Tells apart the versions of a file that is not saved."""

    @property
    def exists(self) -> bool:
        return bool(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_saved_file(self) -> bool:
        return stat.S_ISREG(self.mode) and not self.omitted

    @property
    def is_listed(self) -> bool:
        return self.is_folder and not self.omitted

    @property
    def is_tracked_folder(self) -> bool:
        return self.is_folder and (not self.omitted or self.omitted in PARTLY_LISTED)

    def matches(self, other: "State") -> bool:
        """A folder is only its mode: what it holds has paths of its own."""
        return self.mode == other.mode if self.is_folder else self == other


ABSENT = State()


def stamp_of(status: os.stat_result) -> int:
    """Changes whenever the file does. Python hashes numbers alike in every process."""
    s = status
    return hash((s.st_mode, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns))


def is_outside(path: str) -> bool:
    return path.startswith("/")


def is_at_or_below(path: str, folder: str) -> bool:
    if not folder:
        return not is_outside(path)
    return path == folder or path.startswith(folder + "/")


def folders_above(path: str) -> list[str]:
    """From the project's root, or from the first folder below `/`, down to the path's own."""
    above = [path[:cut] for cut, character in enumerate(path) if character == "/" and cut]
    return above if is_outside(path) or not path else ["", *above]


def path_in(root: str, absolute: str, listings: Listings | None = None) -> str:
    """The store's name for a path. A symlink at its end is the link, not where it leads."""
    listings = listings or Listings()
    folder, name = os.path.split(os.path.normpath(absolute))
    folder = listings.real_path(folder).rstrip("/")
    real = listings.spelt(f"{folder}/{name}", folder)
    return real[len(root) + 1 :] if root and is_at_or_below(real, root) else real


def on_disk(root: str, path: str) -> str:
    return path if is_outside(path) else f"{root}/{path}" if path else root
