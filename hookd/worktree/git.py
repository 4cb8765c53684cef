"""What a repository's files say. It runs no git, and so costs microseconds."""

import contextlib
import os
import re

from hookd.support import files
from hookd.support.text import encodable

_MAX_BYTES = 8 << 20


def branch(work_tree: str) -> str:
    """The checked-out branch, a short hash when detached, or ""."""
    head = _text(f"{own_folder(work_tree)}/HEAD").strip()
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]


def has_ref(work_tree: str, name: str) -> bool:
    """A remote's branch counts, since `git checkout NAME` makes a local one from it."""
    if ".." in name or name.startswith(("/", ".")):
        return False
    _, folder = folders(work_tree)
    kinds = ["heads", "tags", "remotes"]
    with contextlib.suppress(OSError):
        kinds += [f"remotes/{remote}" for remote in os.listdir(f"{folder}/refs/remotes")]
    if any(os.path.isfile(f"{folder}/refs/{kind}/{name}") for kind in kinds):
        return True
    packed = _text(f"{folder}/packed-refs")
    ref = rf"(?m) refs/(?:heads|tags|remotes(?:/[^/\n]+)?)/{re.escape(name)}$"
    return f"/{name}\n" in packed and bool(re.search(ref, packed))


def folders(work_tree: str) -> tuple[str, str]:
    """The git folder with its HEAD and index, and the one with the refs that work trees share."""
    own = own_folder(work_tree)
    return own, os.path.join(own, _text(f"{own}/commondir").strip() or ".")


def repository(work_tree: str) -> str:
    """The real path of the main work tree, or of the bare repository. "" if there is neither.

    A submodule is a repository of its own.
    """
    own, shared = map(os.path.realpath, folders(work_tree))
    if not (work_tree and os.path.isfile(f"{own}/HEAD")):
        return ""
    if own == shared:
        main = work_tree
    elif told := re.search(r'(?m)^\s*worktree\s*=\s*"?(.+?)"?\s*$', _text(f"{shared}/config")):
        main = os.path.join(shared, told[1])
    else:  # `shop/.git` and `shop/.bare` stand for `shop`, and `shop.git` for itself
        main = os.path.dirname(shared) if os.path.basename(shared).startswith(".") else shared
    return encodable(os.path.realpath(main))


def own_folder(work_tree: str) -> str:
    """In a linked work tree or a submodule, `.git` is a file that points to it."""
    pointer = _text(f"{work_tree}/.git").removeprefix("gitdir:").strip()
    return os.path.join(work_tree, pointer or ".git")


def _text(path: str) -> str:
    try:
        return files.read_regular(path, _MAX_BYTES).decode(errors="replace")
    except (OSError, ValueError):
        return ""
