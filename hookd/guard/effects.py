"""What a tool call does: the one account of it that every hook shares."""

from enum import StrEnum
from typing import NamedTuple

from hookd.guard.globs import above_picks, covers, reaches_into


class Access(StrEnum):
    """What is done to a path. File tools read, write and delete; commands do the rest too."""

    READ = "read"
    WRITE = "write"
    APPEND = "append"
    MOVE = "move"
    DELETE = "delete"
    DELETE_TREE = "delete recursively"
    CHMOD = "change permissions"
    CHMOD_TREE = "change permissions recursively"
    # No rule on paths judges the rest. For git, the path is the work tree.
    CREATE = "make a folder"
    GIT_INDEX = "change git's index"
    GIT_REFS = "change git's HEAD, branches or tags"
    GIT_STASH = "change git's stash"
    UNKNOWN = "may change"
    """A program that is not followed runs in this folder, or is given this path."""


ON_FILES = tuple(Access)[: tuple(Access).index(Access.CREATE)]
WHOLE_TREE = (Access.DELETE_TREE, Access.CHMOD_TREE, Access.MOVE)


class Effect(NamedTuple):
    access: Access
    path: str
    """Absolute. It keeps a command's globs, and has `marks` for what only running would tell."""

    def reaches(self, folder: str) -> bool:
        """Whether it falls on `folder` or on anything below it."""
        known = above_picks(self.path)
        # To write to a folder is to copy a tree into it.
        is_wide = known != self.path or self.access in (*WHOLE_TREE, Access.WRITE)
        return reaches_into(known, folder) or (is_wide and covers(known, folder))


class Effects(NamedTuple):
    each: tuple[Effect, ...] = ()
    complete: bool = False
    """The call changes no file and no git state outside these."""
    lingers: bool = False
    """It leaves something running in the background."""

    @property
    def changes(self) -> list[Effect]:
        return [effect for effect in self.each if effect.access is not Access.READ]

    @property
    def read_only(self) -> bool:
        return self.complete and not self.changes

    def joined(self, other: "Effects") -> "Effects":
        each = tuple(dict.fromkeys((*self.each, *other.each)))
        return Effects(each, self.complete and other.complete, self.lingers or other.lingers)
