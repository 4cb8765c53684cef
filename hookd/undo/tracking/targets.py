"""From the paths that a call names, as the guard found them, to the store's paths."""

import contextlib
import glob
import os
from collections.abc import Iterator
from itertools import islice

from hookd.undo.state import folded, is_outside, path_in
from hookd.undo.wire import Targets
from hookd.worktree import git
from hookd.worktree.project import may_be_project

SIDE_FILES = "-wal", "-shm", "-journal"
"""SQLite keeps a part of a database in these."""
_MAX_MATCHES = 5000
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
    trees = {tree for tree in trees - paths if may_be_project(os.path.realpath(tree), home)}
    paths |= {path + end for path in paths for end in SIDE_FILES if os.path.exists(path + end)}

    def in_store(found: set[str]) -> frozenset[str]:
        kept = (
            _as_spelt_on_disk(root, path_in(root, path))
            for path in found
            if not path.startswith(_NOT_FILES)
        )
        return frozenset(path for path in kept if root or is_outside(path))

    return in_store(paths), in_store(trees)


def _as_spelt_on_disk(root: str, path: str) -> str:
    """Where the disk ignores letter case, a tool may name `readme.md` and change `README.md`."""
    if (
        path == path.swapcase()
        or is_outside(path)
        or not os.path.lexists(f"{root}/{path.swapcase()}")
    ):
        return path
    spelt: list[str] = []
    with contextlib.suppress(OSError):
        for part in path.split("/"):
            names = os.listdir("/".join([root, *spelt]))
            alike = (name for name in names if folded(name) == folded(part))
            spelt.append(part if part in names else next(alike, part))
        return "/".join(spelt)
    return path


def _matches(patterns: list[str]) -> Iterator[str]:
    for pattern in patterns:
        found = list(islice(glob.iglob(pattern), _MAX_MATCHES)) if glob.has_magic(pattern) else []
        # `app/[id]` is a name as well as a pattern.
        yield from found if found and not os.path.lexists(pattern) else [pattern, *found]
