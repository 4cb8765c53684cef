"""The guard's one view of the disk. Nothing else in the guard touches a user's files."""

import os

from hookd.guard.marks import TEMPORARY
from hookd.support import files
from hookd.worktree import git


class Disk:
    """The disk, under an overlay of what one command line has written so far."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        """What it has written to files, in case it goes on to run them."""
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

    def copy(self, source: str, target: str, *, may_keep: bool) -> None:
        """A file or a folder. With `may_keep`, what is at `target` may stay."""
        for path, text in list(self.texts.items()):
            if path == source or path.startswith(f"{source}/"):
                self.write(target + path[len(source) :], text, append=may_keep)

    # Every look starts with `exists`: most paths are missing, and that is the cheap way to tell.

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path) if self.exists(path) else path in self.folders

    def is_file(self, path: str) -> bool:
        return self.exists(path) and os.path.isfile(path)

    def is_link(self, path: str) -> bool:
        return self.exists(path) and os.path.islink(path)

    def real_path(self, path: str) -> str:
        return os.path.realpath(path) if self.exists("/") else path

    def stamp(self, path: str) -> files.Stamp | None:
        return files.stamp(path) if self.exists(path) else None

    def read(self, path: str, limit: int) -> bytes:
        """What is on the disk itself. Raises OSError."""
        return files.read_regular(path, limit) if self.exists(path) else b""

    def has_ref(self, work_tree: str, name: str) -> bool:
        return self.exists(work_tree) and git.has_ref(work_tree, name)

    def exists(self, path: str) -> bool:
        """Whether the name was taken before the command, if only by a broken link."""
        try:
            return os.access(path, os.F_OK, follow_symlinks=False)
        except ValueError:  # No file can have this name.
            return False


class EmptyDisk(Disk):
    """For verdicts that are the same on every machine."""

    def exists(self, path: str) -> bool:
        return False
