"""Whether a repository has a branch or a tag of some name, read without running git."""

import contextlib
import os
import re

from hookd.support import files

_MAX_BYTES = 8 << 20


def has_ref(work_tree: str, name: str) -> bool:
    """A remote's branch counts, since `git checkout NAME` makes a local one from it."""
    if ".." in name or name.startswith(("/", ".")):
        return False
    folder = _git_folder(work_tree)
    kinds = ["heads", "tags", "remotes"]
    with contextlib.suppress(OSError):
        kinds += [f"remotes/{remote}" for remote in os.listdir(f"{folder}/refs/remotes")]
    if any(os.path.isfile(f"{folder}/refs/{kind}/{name}") for kind in kinds):
        return True
    packed = _text(f"{folder}/packed-refs")
    ref = rf"(?m) refs/(?:heads|tags|remotes(?:/[^/\n]+)?)/{re.escape(name)}$"
    return f"/{name}\n" in packed and bool(re.search(ref, packed))


def _git_folder(work_tree: str) -> str:
    """In a linked work tree or a submodule, `.git` is a file that points to the refs."""
    folder = f"{work_tree}/.git"
    if os.path.isfile(folder):
        folder = os.path.join(work_tree, _text(folder).removeprefix("gitdir:").strip())
        folder = os.path.join(folder, _text(f"{folder}/commondir").strip())
    return folder


def _text(path: str) -> str:
    try:
        return files.read_regular(path, _MAX_BYTES).decode(errors="replace")
    except (OSError, ValueError):
        return ""
