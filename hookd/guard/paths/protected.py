"""The paths that settings protect: which of them a change would fall on."""

import glob
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import NamedTuple

from hookd.config.security import KEY
from hookd.errors import SettingError
from hookd.guard.disk import Disk
from hookd.guard.effects import Access
from hookd.guard.effort import Effort
from hookd.guard.globs import above_picks, is_glob, normal, picks_of
from hookd.guard.paths.own_files import LITTER
from hookd.guard.paths.places import Places
from hookd.guard.trail import fixed_part
from hookd.paths import is_within
from hookd.support.spelling import folded
from hookd.support.text import encodable
from hookd.worktree import built
from hookd.worktree.project import repository_root

PROTECTED = "files.protected"
CHANGES = frozenset({Access.WRITE, Access.APPEND, Access.MOVE, Access.DELETE, Access.DELETE_TREE})

_MAX_ENTRIES = 20_000
_MAX_FOUND = 20
_MAX_PLACES = 32
_MAX_STARS = 3
_AT_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|$)")
# Without RE2, each of these multiplies the time of a match by the length of a name.
_STAR = re.compile(r"(?<![/\\*])\*+|(?<=/)\*(?!/|$)\**")
# A package's own `migrations` are not the user's.
_NOT_SEARCHED = {".git", *built.CACHES, *built.FETCHED_OR_BUILT}


class _Placed(NamedTuple):
    """Patterns as they stand in one project."""

    matches: Callable[[str], bool]
    """A folder ends with a slash."""
    roots: Sequence[str]
    """Whatever matches is at or below one of these."""


class Protection:
    """One list of patterns. Relative ones start at `folder`, or else at any project's root."""

    def __init__(self, patterns: tuple[str, ...], folder: str) -> None:
        """Raises SettingError."""
        self._patterns, self._folder = patterns, folder
        for pattern in patterns:
            _check(pattern)
        self._is_slow = any(_stars(each) == _MAX_STARS for each in patterns)
        self._placed: dict[tuple[str, ...], _Placed] = {}

    def touched(
        self, access: Access, path: str, places: Places, disk: Disk, effort: Effort
    ) -> list[str]:
        """The first few protected paths that this change falls on."""
        if not path.startswith("/") or path.endswith(LITTER):
            return []
        roots = repository_root(path, places.home, disk.exists), places.project
        projects = {self._folder} if self._folder else set(filter(None, roots))
        placed = self._placed.get(key := tuple(sorted(projects)))
        if placed is None or self._is_slow:
            effort.take_time()
        if placed is None:
            if len(self._placed) >= _MAX_PLACES:
                self._placed.clear()
            placed = self._placed[key] = _place(self._patterns, places.home, key)
        if placed.matches(path if disk.is_file(path) else f"{path}/"):
            return [path]
        named, picks = above_picks(path), picks_of(path)
        found = (
            held
            for each in _expanded(named or "/", disk, effort)
            for held in _held(placed, access, each, picks, disk, effort)
        )
        return list(islice(found, _MAX_FOUND))


def _expanded(path: str, disk: Disk, effort: Effort) -> list[str]:
    """A bracket in the name of a folder that is there is no glob."""
    if not is_glob(path):
        return [path]
    there = path
    while there and not disk.exists(there):
        there = there.rpartition("/")[0]
    return disk.matches(glob.escape(there) + path[len(there) :], effort.take_time)


def _held(
    placed: _Placed, access: Access, path: str, picks: str, disk: Disk, effort: Effort
) -> Iterator[str]:
    is_folder = disk.is_folder(path) and (picks or not disk.is_link(path))
    if not picks and placed.matches(f"{path}/" if is_folder else path):
        yield path
    # What is only added to a folder, as by unpacking, has names that are not known.
    elif is_folder and access is not Access.APPEND and (picks or access is not Access.DELETE):
        for root in placed.roots:
            if is_within(root, path) or is_within(path, root):
                yield from _search(placed, max(root, path, key=len), picks, disk, effort)


def _search(placed: _Placed, top: str, picks: str, disk: Disk, effort: Effort) -> Iterator[str]:
    """What is protected at or below `top`. `picks` is a glob for the end of its path."""
    if not disk.exists(top):
        return
    effort.take_time()
    queue, seen = deque([(top, disk.is_folder(top))]), 0
    while queue:
        path, is_folder = queue.popleft()
        is_protected = placed.matches(f"{path}/" if is_folder else path)
        is_picked = not picks or fnmatchcase(f"{folded(path)}/", f"*{folded(picks)}/*")
        if is_protected and is_picked and not path.endswith(LITTER):
            yield path
        elif is_folder and (is_protected or path in placed.roots or not _is_built(path)):
            entries = _entries(path, disk)
            if (seen := seen + len(entries)) > _MAX_ENTRIES:
                yield top  # It may hold one.
                return
            queue += entries


def _is_built(folder: str) -> bool:
    return os.path.basename(folder) in _NOT_SEARCHED or built.is_marked(folder)


def _entries(folder: str, disk: Disk) -> list[tuple[str, bool]]:
    disk.stamp(folder)  # so that a remembered verdict ends when the folder changes
    try:
        with os.scandir(folder) as entries:
            first = islice(entries, _MAX_ENTRIES + 1)
            return sorted((each.path, each.is_dir(follow_symlinks=False)) for each in first)
    except OSError:
        return []


def _place(patterns: tuple[str, ...], home: str, projects: tuple[str, ...]) -> _Placed:
    from pathspec import GitIgnoreSpec  # Only those who protect something pay for it.

    lines, roots = [], set()
    for pattern in map(str.strip, patterns):
        sign = "!" * pattern.startswith("!")
        for folder, rest in _anchors(pattern.removeprefix("!"), home, projects):
            fixed = fixed_part(rest).rstrip("/")
            start = folder + fixed.replace("\\", "")
            # A protected folder may be a link, and be reached by where that leads.
            for root in {start, normal(os.path.realpath(start or "/"))}:
                literal = re.sub(r"[*?\[\]\\]", r"\\\g<0>", root.rstrip("/"))
                lines.append(folded(encodable(sign + literal + rest[len(fixed) :])))
                roots.update([] if sign else [root or "/"])
    spec = GitIgnoreSpec.from_lines(lines)
    on_git = GitIgnoreSpec.from_lines(each for each in lines if "/.git/" in f"{each}/")

    def matches(path: str) -> bool:
        # `*.lock` does not mean git's own locks, nor `migrations/` a branch of that name.
        above, _, inside = (path := folded(encodable(path))).partition("/.git/")
        if inside:
            return spec.match_file(f"{above}/") or on_git.match_file(path)
        return spec.match_file(path)

    return _Placed(matches, sorted(roots))


def _anchors(pattern: str, home: str, projects: Sequence[str]) -> list[tuple[str, str]]:
    """Each folder at which a pattern starts, and the rest of it from there."""
    if at_home := _AT_HOME.match(pattern):
        return [(home, pattern[at_home.end() :])]
    if pattern.startswith("/"):  # The root of the disk, or to git that of the project.
        return [(folder, pattern) for folder in ("", *projects)]
    is_anchored = "/" in pattern.rstrip("/") or pattern.startswith("./")
    rest = f"/{pattern.removeprefix('./')}" if is_anchored else f"/**/{pattern}"
    return [(folder, rest) for folder in projects]


def _stars(pattern: str) -> int:
    return len(_STAR.findall("/" + pattern.strip().removeprefix("!").removeprefix("**/")))


def _check(pattern: str) -> None:
    path = pattern.strip().removeprefix("!")
    if not path.strip("./") or ".." in path.split("/") or re.search(r"\\(?![ *?\[\]#!])|\n", path):
        fix = "write it in quotes, like 'db/', '!db/seed' or '~/notes', with no `..` or backslash"
        raise SettingError((*KEY, "protect"), f"{pattern!r} can never match; {fix}")
    if _stars(pattern) > _MAX_STARS:
        fix = f"use {_MAX_STARS} at most, or split it into several patterns"
        raise SettingError((*KEY, "protect"), f"{pattern!r} has too many stars; {fix}")
    try:
        if "[" in pattern:  # Nothing else can be wrong by now, and compiling is slow.
            _place((pattern,), "/home", ("/project",))
    except (ValueError, re.error):
        fix = "write it as a line of .gitignore"
        raise SettingError((*KEY, "protect"), f"{pattern!r} is no valid pattern; {fix}") from None
