"""An inspection's one view of the disk."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from hookd.guard.marks import TEMPORARY
from hookd.paths import is_within
from hookd.support import files, spelling
from hookd.support.text import decode_text
from hookd.worktree import git
from hookd.worktree.standing import Standing, standing_of

MAX_SCRIPT_BYTES = 256 << 10
_CACHED_BYTES = 32 << 10
_MAX_STANDINGS = 256
_MAY_DESTROY = re.compile(
    rb"(?i)\b(?:rm|mv|dd|cd|find|git|rsync|chmod|eval|sudo)\b"
    rb"|rm(?:tree|dir|sync)|rimraf|remove|delete|unlink|mkfs|\.ssh|\.aws|\.key\b|\.pem\b"
)
_MAX_MATCHES = 500
_LARGE_FOLDER = 16 << 10

_standings: dict[tuple[object, ...], Standing] = {}


class Disk:
    """The disk, under an overlay of what one command line has written so far."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        """What it has written to files, in case it goes on to run them."""
        self.replaced: set[str] = set()
        """Those of them of which nothing that was on the disk is left."""
        self.origins: dict[str, str] = {}
        """By where they now are: the files and folders that it has copied or moved."""
        self.links: dict[str, str] = {}
        self.folders: set[str] = set()
        self.made: set[str] = set()
        """The keys and repositories that it has made, and so may use up."""
        self.branches = 0
        """How many branches deep it is. What it writes there, it may not write."""

    def write(self, path: str, text: str, *, append: bool = False) -> None:
        # All that `mktemp` makes has one name here, so it may be another file that is replaced.
        if (before := self.texts.get(path)) and (append or self.branches or TEMPORARY in path):
            text = before + ("" if append else "\n") + text
        self.texts[path] = text
        if not (append or self.branches):
            self.replaced.add(path)

    def was_made(self, folder: str) -> bool:
        made = (*self.folders, *self.made, *self.origins)
        return any(is_within(each, folder) or is_within(folder, each) for each in made)

    def copy(self, source: str, target: str, *, may_keep: bool) -> None:
        """A file or a folder. With `may_keep`, what is at `target` may stay."""
        for path, text in list(self.texts.items()):
            if path == source or path.startswith(f"{source}/"):
                self.write(target + path[len(source) :], text, append=may_keep)

    # Most looks start with `exists`: most paths are missing, and that is the cheap way to tell.

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path) if self.exists(path) else path in self.folders

    def is_file(self, path: str) -> bool:
        return self.exists(path) and os.path.isfile(path)

    def is_link(self, path: str) -> bool:
        return self.exists(path) and os.path.islink(path)

    def is_hidden(self, path: str) -> bool:
        """Whether it is in a folder that may not be entered, and so only seems to be missing."""
        try:
            os.lstat(path)
        except (OSError, ValueError) as error:
            return isinstance(error, PermissionError)
        return False

    def is_same(self, path: str, other: str) -> bool:
        """Whether both name one file that is there."""
        return self.exists(path) and spelling.is_same_file(path, other)

    def real_path(self, path: str) -> str:
        try:
            return os.path.realpath(path)
        except ValueError:  # No file can have this name.
            return path

    def stamp(self, path: str) -> files.Stamp | None:
        return files.stamp(path) if self.exists(path) else None

    def read(self, path: str, limit: int) -> bytes:
        """What is on the disk itself. Raises OSError."""
        return files.read_regular(path, limit) if self.exists(path) else b""

    def matches(self, pattern: str, before_long_work: Callable[[], None]) -> list[str]:
        """The first few paths that a glob stands for."""

        def within(folder: str, part: str) -> Iterator[str]:
            if stamp := self.stamp(folder or "/"):
                if stamp[1] > _LARGE_FOLDER or len(found) > 1:
                    before_long_work()
                yield from (f"{folder}/{each}" for each in glob.iglob(part, root_dir=folder or "/"))

        found = [""]
        for part in pattern.split("/")[1:]:
            if glob.has_magic(part):
                found = sorted(islice((p for f in found for p in within(f, part)), _MAX_MATCHES))
            else:
                found = [f"{each}/{part}" for each in found]
        return list(filter(self.exists, found))

    def script(self, path: str) -> tuple[str, bool]:
        """The text of a file, or of its start, and whether that is all. A binary file has none."""
        if not (self.is_file(path) and (stamp := self.stamp(path))):
            return "", True
        is_cached = stamp[1] <= _CACHED_BYTES and files.trusted(stamp) == stamp
        text = _cached_text(path, stamp) if is_cached else _text(path)
        return text, not text or stamp[1] <= MAX_SCRIPT_BYTES

    def standing(self, root: str, path: str, before_asking: Callable[[], None]) -> Standing:
        """What a file is to its repository. Git is asked again when either has changed."""
        log = f"{git.folders(root)[0]}/logs/HEAD"
        key = path, self.stamp(path), self.stamp(log)
        if (found := _standings.get(key)) is None:
            before_asking()
            if len(_standings) >= _MAX_STANDINGS:
                _standings.clear()
            found = standing_of(root, path, _MAY_DESTROY)
            if files.trusted(key[1]) == key[1]:
                _standings[key] = found
        return found

    def has_ref(self, work_tree: str, name: str) -> bool:
        return self.exists(work_tree) and git.has_ref(work_tree, name)

    def exists(self, path: str) -> bool:
        """Whether the name was taken before the command, if only by a broken link."""
        try:
            return os.access(path, os.F_OK, follow_symlinks=False)
        except ValueError:  # No file can have this name.
            return False


def _text(path: str) -> str:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
            start = file.read(1024)
            if start.count(0) and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
                return ""  # A compiled program, which is not worth reading on.
            return decode_text(start + file.read(MAX_SCRIPT_BYTES - len(start)))
    except (OSError, ValueError):
        return ""


@lru_cache(64)
def _cached_text(path: str, stamp: files.Stamp) -> str:
    return _text(path)


class EmptyDisk(Disk):
    """For verdicts that are the same on every machine."""

    def exists(self, path: str) -> bool:
        return False

    def is_hidden(self, path: str) -> bool:
        return False

    def real_path(self, path: str) -> str:
        return path
