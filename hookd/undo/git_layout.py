"""Which paths are a repository's own, and what each is to git."""

import re

_IN_GIT = re.compile(
    r"(?s)((?:.*?/)??\.git)"
    r"((?:/(?:modules/.+?|worktrees/[^/]+))?)"
    r"/(HEAD|index|packed-refs|[A-Z_]+|sharedindex\..+|(?:refs|logs|objects|reftable|lfs)(?:/.*)?)"
)
_ANY_IN_GIT = re.compile(r"(?s)((?:.*?/)??\.git)/(.+)")
_OBJECT = re.compile(r"objects/([0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]{40,64}\.\w+)")


def split(path: str) -> tuple[str, str]:
    """The git folder that holds a path, and its name there. Both are "" for other paths.

    Submodules and linked work trees have git folders of their own, below the main one.
    """
    if ".git/" not in path:
        return "", ""
    if found := _IN_GIT.fullmatch(path):
        main, below, name = found.groups()
        return main + below, name
    found = _ANY_IN_GIT.fullmatch(path)
    return (found[1], found[2]) if found else ("", "")


def object_name(path: str) -> str:
    """For a file that git names by its content and never changes: that name, else ""."""
    found = _OBJECT.fullmatch(split(path)[1])
    return found[1].replace("pack/", "").replace("/", "") if found else ""


def is_lock(path: str) -> bool:
    return path.endswith(".lock") and bool(split(path)[0])


def is_pointer(path: str) -> bool:
    """HEAD, the index or a ref: what names objects."""
    name = split(path)[1]
    return name in ("HEAD", "index") or name.startswith("refs/")
