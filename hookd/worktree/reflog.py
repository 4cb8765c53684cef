"""The commits that a work tree's HEAD has logged, however they were made. It runs no git."""

import contextlib
import os
import re

from msgspec import Struct

from hookd.support import files
from hookd.worktree.git import own_folder

_MAX_BYTES = 256 << 10
# A rebase and a merge's own commit are logged too, but bring no new subject.
_COMMIT = re.compile(
    r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t"
    r"(?:commit(?: \(([\w-]+)\))?|cherry-pick(?!: fast-forward$)|revert|am): (.*)$"
)
ID_LENGTH = 7


class Commit(Struct, frozen=True, omit_defaults=True):
    id: str
    subject: str
    amends: str = ""
    """The id of the commit that it takes the place of."""


def length(work_tree: str) -> int:
    """In bytes. Unlike its times, which are whole seconds and can be set, this tells the order."""
    return found[1] if (found := files.stamp(_path(work_tree))) else 0


def commits(work_tree: str, start: int, end: int) -> list[Commit]:
    """Those logged between two lengths. There are none if git has pruned the log since."""
    data = b""
    if 0 < end - start <= _MAX_BYTES:
        with contextlib.suppress(OSError, ValueError):
            descriptor = os.open(_path(work_tree), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
            with open(descriptor, "rb") as file:
                if not start or os.pread(descriptor, 1, start - 1) == b"\n":
                    file.seek(start)
                    data = file.read(end - start)
    return [
        Commit(new[:ID_LENGTH], subject, old[:ID_LENGTH] if kind == "amend" else "")
        for old, new, kind, subject in _COMMIT.findall(data.decode(errors="replace"))
    ]


def _path(work_tree: str) -> str:
    return f"{own_folder(work_tree)}/logs/HEAD"
