"""The files that a path stands for, with its globs and what a `find` picks."""

import contextlib
import os
import re
import stat
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from hookd.errors import HookdError
from hookd.guard.effects import Access
from hookd.guard.globs import is_glob
from hookd.guard.marks import EVERY, SOME
from hookd.guard.stakes import Files, Search
from hookd.support import files
from hookd.support.spelling import Listings
from hookd.worktree.built import CACHES
from hookd.worktree.deadline import Deadline

_ODD_GLOB = re.compile(r"[*?!@+]\(|\[:|\\")


def targets_of(stake: Files, deadline: Deadline) -> dict[str, os.stat_result]:
    """What is there now, by real paths. Raises HookdError or OSError if that cannot be told."""
    takes_folders = stake.access is Access.DELETE_TREE or stake.path.endswith(f"/{EVERY}")
    found, listings = {}, Listings()
    real = cache(listings.real_path)
    for path in _ask_find(stake.search, deadline) if stake.search else _paths(stake.path, deadline):
        status = os.lstat(path)
        is_written = stat.S_ISREG(status.st_mode) and status.st_size
        is_deleted = takes_folders or not stat.S_ISDIR(status.st_mode)
        if deadline.left() and (is_written if stake.access is Access.WRITE else is_deleted):
            folder, _, name = path.rpartition("/")
            folder = real(folder or "/").rstrip("/")
            found[listings.spelt(f"{folder}/{name}", folder)] = status
    return found


def named(start: str, pattern: str, deadline: Deadline) -> Iterator[str]:
    """What `find START -iname PATTERN` lists, but for what is in a cache."""
    pending, pattern = [(start, os.path.isdir(start))], pattern.lower().replace("[^", "[!")
    while pending:
        path, is_folder = pending.pop()
        name = path.rpartition("/")[2]
        if fnmatchcase(name.lower(), pattern):
            yield path
        if is_folder and name not in CACHES and name != "node_modules" and deadline.left():
            with os.scandir(path) as entries:
                pending += ((each.path, each.is_dir(follow_symlinks=False)) for each in entries)


def _paths(path: str, deadline: Deadline) -> Iterator[str]:
    pattern, _, name = path.removesuffix(f"/{EVERY}").partition(f"/{SOME}/")
    is_odd = is_glob(path) and _ODD_GLOB.search(path) and not _exists(path)
    if is_odd or {SOME, EVERY}.intersection(pattern + name) or {"/", "\\"}.intersection(name):
        raise HookdError("it is not known which files it picks")
    for each in _expand("/", pattern.split("/")[1:], deadline):
        yield from named(each, name, deadline) if name else [each]


def _ask_find(search: Search, deadline: Deadline) -> Iterator[str]:
    try:
        command = ["find", *search.words, "-print0"]
        done = subprocess.run(
            command, cwd=search.folder, capture_output=True, check=True, timeout=deadline.left()
        )
    except subprocess.SubprocessError as error:
        raise HookdError(str(error)) from None
    for name in os.fsdecode(done.stdout).split("\0")[:-1]:
        yield os.path.normpath(os.path.join(search.folder, name))


def _expand(folder: str, parts: list[str], deadline: Deadline) -> Iterator[str]:
    """As the shell would, but also by the literal name, as its quotes are no longer known."""
    if not parts:
        yield folder
        return
    part, *rest = parts
    with contextlib.suppress(*files.MISSING):
        found = {part} if _exists(os.path.join(folder, part)) else set()
        if is_glob(part) and deadline.left():
            shown = (name for name in os.listdir(folder) if part[0] == "." or name[0] != ".")
            found.update(name for name in shown if fnmatchcase(name, part.replace("[^", "[!")))
        for name in sorted(found):
            path = f"{folder.rstrip('/')}/{name}"
            yield from _expand(path, rest, deadline)
            if part == "**" and rest and not os.path.islink(path):  # As zsh takes it.
                yield from _expand(path, parts, deadline)
        if part == "**" and rest:
            yield from _expand(folder, rest, deadline)


def _exists(path: str) -> bool:
    """Unlike `lexists`, it does not take a folder that may not be entered for an empty one."""
    with contextlib.suppress(*files.MISSING):
        return bool(os.lstat(path))
    return False
