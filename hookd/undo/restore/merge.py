"""Three-way merges, by git: taking a change out of a file that has changed again since."""

import tempfile
from pathlib import Path

from hookd.worktree.run import git

Entries = dict[bytes, list[bytes]]
"""An index's lines by path. A path in conflict has several."""


def merge_text(current: bytes, after: bytes, before: bytes) -> bytes | None:
    """None for a conflict, and for binary data."""
    with tempfile.TemporaryDirectory(prefix="hookd-") as folder:
        for name, data in (("current", current), ("after", after), ("before", before)):
            Path(folder, name).write_bytes(data)
        done = git(folder, "merge-file", "--stdout", "--quiet", "current", "after", "before")
    return None if done.returncode else done.stdout


def index_entries(git_folder: str, index: bytes) -> Entries | None:
    """What is staged. The bytes would mislead: even `git status` rewrites them."""
    listing = _with_index(git_folder, index, "ls-files", "--stage", "-z")[0] if index else b""
    if listing is None:
        return None
    entries: Entries = {}
    for line in listing.split(b"\0")[:-1]:
        entries.setdefault(line.partition(b"\t")[2], []).append(line)
    return entries


def merge_index(git_folder: str, current: bytes, after: bytes, before: bytes) -> bytes | None:
    """Entry by entry. One that has been staged again since stays as it is."""
    now, new, old = (index_entries(git_folder, each) for each in (current, after, before))
    if now is None or new is None or old is None:
        return None
    lines = []
    for path in new.keys() | old.keys():
        if now.get(path) == new.get(path) != old.get(path):
            name = (new.get(path) or old[path])[0].split()[1]
            lines += [b"0 %s\t%s" % (name, path), *old.get(path, ())]
    edits = b"".join(line + b"\0" for line in lines)
    if not edits:
        return current
    output, merged = _with_index(
        git_folder, current, "update-index", "-z", "--index-info", input=edits
    )
    return None if output is None else merged


def _with_index(
    git_folder: str, index: bytes, *arguments: str, input: bytes = b""
) -> tuple[bytes | None, bytes]:
    """Run git on a copy of an index. Returns its output, or None if it failed, and the copy."""
    with tempfile.TemporaryDirectory(prefix="hookd-") as folder:
        (copy := Path(folder, "index")).write_bytes(index)
        options = f"--git-dir={git_folder}", "-c", "core.splitIndex=false"
        done = git(folder, *options, *arguments, input=input, index=str(copy))
        return None if done.returncode else done.stdout, copy.read_bytes()
