"""What git knows of a work tree. Asking writes nothing, and runs no hook, filter or fsmonitor."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from hookd.errors import HookdError
from hookd.worktree.deadline import Deadline
from hookd.worktree.run import git

# Those that `git status` keeps quiet about: submodules, and files that git is told not to look at.
_UNWATCHED = re.compile(r"\0(?:[a-zS] \d+|. 160000) (\w+) \d\t([^\0]+)")
_RECENT = 10
# Git starts up to twenty threads to look at the files, however few of them it is asked about.
_NO_THREADS = "-c", "core.preloadIndex=false"


class Entry(NamedTuple):
    """A file that differs from HEAD, or an untracked or ignored file or folder."""

    path: str
    """Absolute."""
    kind: Literal["tracked", "untracked", "ignored"]
    is_staged: bool = False
    is_unstaged: bool = False
    in_head: str = ""
    in_index: str = ""


class Repository:
    """Every question raises HookdError if git fails, or has not answered by the deadline."""

    def __init__(self, top: str, deadline: Deadline) -> None:
        self.top, self._deadline = top, deadline

    def ask(
        self, *arguments: str, folder: str = "", input: str = "", may_fail: bool = False
    ) -> str:
        """`may_fail` is for the commands that say no by exiting with 1."""
        seconds = self._deadline.left()
        # Named outright, so that a broken repository is never taken for the one above it.
        here = f"--git-dir={self.top}/.git", f"--work-tree={self.top}"
        done = git(folder or self.top, *here, *arguments, input=os.fsencode(input), seconds=seconds)
        if done.returncode > may_fail or done.returncode < 0:
            raise HookdError(f"git failed: {os.fsdecode(done.stderr)}")
        return os.fsdecode(done.stdout)

    def commit(self, name: str) -> str:
        """Its id, or "" if there is no such commit."""
        question = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        return self.ask(*question, may_fail=True).strip()

    def status(
        self, folder: str, paths: Sequence[str], *, untracked: bool, ignored: bool
    ) -> list[Entry]:
        options = [
            "-unormal" if untracked or ignored else "-uno",
            *["--ignored=matching"] * ignored,
        ]
        options += ["--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=all"]
        are_files = paths and all(os.path.isfile(os.path.join(folder, each)) for each in paths)
        settings = *self._no_filters, *(_NO_THREADS if are_files else ())
        listing = self.ask(*settings, "status", *options, "--", *paths, folder=folder)
        return [
            self._entry(line) for line in listing.split("\0") if line[:1] in ("1", "u", "?", "!")
        ]

    def index(self, folder: str, paths: Sequence[str]) -> tuple[set[str], list[Entry]]:
        """The tracked files with the folders above them, and those that `status` would not list."""
        listing = self._listing(folder, paths)
        names, tracked = set(re.findall(r"\t([^\0]+)", listing)), set[str]()
        while names:
            tracked.update([f"{self.top}/{name}" for name in names])
            names = {name.rpartition("/")[0] for name in names} - {""}
        return tracked, self._unwatched(listing)

    def unwatched(self, folder: str, paths: Sequence[str]) -> list[Entry]:
        return self._unwatched(self._listing(folder, paths))

    def earlier_versions(self, paths: Sequence[str]) -> set[str]:
        """The ids of these files' contents in the last few commits."""
        names = [os.path.relpath(path, self.top) for path in paths if "\n" not in path]
        wanted = "".join(f"HEAD~{n}:{name}\n" for name in names for n in range(1, _RECENT + 1))
        return set(self.ask("cat-file", "--batch-check=%(objectname)", input=wanted).split("\n"))

    def files_of(self, commit: str, folder: str, paths: Sequence[str]) -> list[str]:
        """Those that the commit has and the index lacks."""
        options = "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D"
        listing = self.ask("diff-index", *options, commit, "--", *paths, folder=folder)
        return [f"{self.top}/{name}" for name in listing.split("\0")[:-1]]

    def is_ignored(self, path: str) -> bool:
        return bool(self.ask("check-ignore", "--", path, may_fail=True))

    def changed_lines(
        self, paths: Sequence[str], *, staged: bool
    ) -> Iterator[tuple[str, int, int]]:
        """How many were added to each of these text files, and how many removed."""
        question = ("diff-index", "HEAD") if staged else ("diff-files",)
        options = "--numstat", "-z", "--no-renames", "--ignore-submodules", "--", *paths
        settings = *self._no_filters, *_NO_THREADS, "--literal-pathspecs"
        listing = self.ask(*settings, *question, *options)
        for added, removed, name in re.findall(r"(\d+)\t(\d+)\t([^\0]+)", listing):
            yield f"{self.top}/{name}", int(added), int(removed)

    @property
    def recurses(self) -> bool:
        """Whether its commands reach into submodules without being told to."""
        return "submodule.recurse" in self._settings

    @cached_property
    def _settings(self) -> list[str]:
        wanted = r"^(filter\.|submodule\.recurse$|index\.sparse$)"
        return self.ask("config", "-z", "--name-only", "--get-regexp", wanted, may_fail=True).split(
            "\0"
        )

    @cached_property
    def _no_filters(self) -> list[str]:
        """Git has no switch for all of them. A file that needs one then counts as changed."""
        drivers = {key.rpartition(".")[0] for key in self._settings if key.startswith("filter.")}
        if any("=" in each for each in drivers):
            raise HookdError("a filter cannot be switched off")
        if "index.sparse" in self._settings:
            raise HookdError("git writes objects when it reads a sparse index")
        off = (f"{each}.{key}" for each in drivers for key in ("clean=", "process=", "required=0"))
        return [word for setting in off for word in ("-c", setting)]

    def _listing(self, folder: str, paths: Sequence[str]) -> str:
        options = "-zsv", "--full-name", "--", *paths
        return self.ask(*self._no_filters, "ls-files", *options, folder=folder)

    def _unwatched(self, listing: str) -> list[Entry]:
        return [
            Entry(f"{self.top}/{name}", "tracked", False, True, blob, blob)
            for blob, name in _UNWATCHED.findall(f"\0{listing}")
        ]

    def _entry(self, line: str) -> Entry:
        if line[0] in "?!":
            kind: Literal["untracked", "ignored"] = "untracked" if line[0] == "?" else "ignored"
            return Entry(f"{self.top}/{line[2:].rstrip('/')}", kind)
        if line[0] == "u":  # In a conflict, "ours" stands for both HEAD and the index.
            *_, ours, _, name = line.split(" ", 10)
            return Entry(f"{self.top}/{name}", "tracked", False, True, ours, ours)
        _, state, *_, in_head, in_index, name = line.split(" ", 8)
        is_staged, is_unstaged = state[0] not in ".D", state[1] != "." or state[0] == "D"
        return Entry(f"{self.top}/{name}", "tracked", is_staged, is_unstaged, in_head, in_index)
