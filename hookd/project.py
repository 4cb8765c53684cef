"""Which project a directory belongs to."""

import os
from pathlib import Path

from hookd import files

_MARKERS = ("/.git", "/.hg", "/.jj", "/.svn")


def project_root(cwd: str, home: Path) -> str:
    """The nearest repository root at or above `cwd`, else `cwd`. A dotfiles home is no root."""
    folder = os.path.normpath(cwd)
    while folder not in (str(home), os.path.dirname(folder)):
        if any(files.stamp(folder + marker) for marker in _MARKERS):
            return folder
        folder = os.path.dirname(folder)
    return cwd


def git_branch(root: str) -> str:
    """The checked-out branch, a short hash when detached, or "". Reads files; runs no git."""
    git = os.path.join(root, ".git")
    try:
        if os.path.isfile(git):  # a worktree or a submodule
            git = os.path.join(root, _first_line(git).removeprefix("gitdir: "))
        head = _first_line(os.path.join(git, "HEAD"))
    except (OSError, ValueError):
        return ""
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]


def _first_line(path: str) -> str:
    return files.read_regular(path, 4096).decode().partition("\n")[0].strip()
