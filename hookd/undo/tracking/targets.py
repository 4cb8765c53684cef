"""From the paths that a call names, as the guard found them, to the store's paths."""

import glob
import os
from collections.abc import Iterator
from functools import cache
from itertools import islice

from hookd.support.spelling import Listings, real_path
from hookd.undo.state import is_outside, path_in
from hookd.undo.wire import Targets
from hookd.worktree import git
from hookd.worktree.project import may_be_project

SIDE_FILES = "-wal", "-shm", "-journal"
"""SQLite keeps a part of a database in these."""
_MAX_MATCHES = 5000
_MAX_DEPTH = 100  # to recurse to
_NOT_FILES = "/dev/", "/proc/", "/sys/"


def resolve(targets: Targets, root: str, home: str) -> tuple[frozenset[str], frozenset[str]]:
    """Single paths, and folders with all that they hold."""
    paths = set(_matches(targets.paths))
    trees = set(_matches(targets.trees))
    for work_tree in targets.repositories:
        own, shared = git.folders(work_tree)
        paths |= {
            f"{own}/HEAD",
            f"{own}/index",
            f"{shared}/packed-refs",
            f"{shared}/logs/refs/stash",
        }
        trees |= {f"{shared}/refs"}
    paths |= {tree for tree in trees if not os.path.isdir(tree)}
    trees = {tree for tree in trees - paths if may_be_project(real_path(tree), home)}
    listings = Listings()

    @cache
    def is_missing(path: str) -> bool:
        """A script may name hundreds of paths in a folder that it has yet to make."""
        if not path or path.count("/") > _MAX_DEPTH:
            return False
        return is_missing(path.rpartition("/")[0]) or not os.path.lexists(path)

    @cache
    def names_of(path: str) -> tuple[str, str]:
        """On the disk and as written, since `mv readme.md README.md` turns one into the other."""
        folder, _, name = os.path.normpath(path).rpartition("/")
        if is_missing(folder) and not is_outside(names_of(folder)[0]):
            return (os.path.join(names_of(folder)[0], name),) * 2
        listed = path_in(root, path, listings)
        return listed, os.path.join(os.path.dirname(listed), name) if listed else listed

    in_folders = [path for path in paths if not is_missing(path.rpartition("/")[0])]
    paths |= {path + end for path in in_folders for end in SIDE_FILES if os.path.exists(path + end)}

    def in_store(found: set[str]) -> frozenset[str]:
        kept = (
            name for path in found if not path.startswith(_NOT_FILES) for name in names_of(path)
        )
        return frozenset(path for path in kept if root or is_outside(path))

    return in_store(paths), in_store(trees)


def _matches(patterns: list[str]) -> Iterator[str]:
    for pattern in patterns:
        found = list(islice(glob.iglob(pattern), _MAX_MATCHES)) if glob.has_magic(pattern) else []
        # `app/[id]` is a name as well as a pattern.
        yield from found if found and not os.path.lexists(pattern) else [pattern, *found]
