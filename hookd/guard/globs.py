"""Paths that may hold globs and marks. One that starts with UNKNOWN could be anywhere."""

import os
import re
from fnmatch import fnmatchcase

from hookd.guard.marks import EVERY, SOME, UNKNOWN
from hookd.paths import is_within
from hookd.support.spelling import off_the_data_volume

_GLOB = re.compile(r"[*?\[(]")
# The last part of a path that names all that a folder holds: *, .*, *.*, .[!.]*, !(keep) and so on.
_EVERYTHING = re.compile(rf"(?:\[(?:[!^]|[\w-]*a-z)[^\]]*\]|[.?*])*\*|!\(.*\)\*?|{EVERY}")
_PRIVATE = "/private/tmp", "/private/var", "/private/etc"
_ANY_NAME = str.maketrans(dict.fromkeys((SOME, EVERY, UNKNOWN), "*"))
_MAX_PATH = 4096


def normal(path: str) -> str:
    """Without `.`, `..` or doubled slashes, and without the aliases that macOS adds."""
    if UNKNOWN in path and ".." in path.partition(UNKNOWN)[2].split("/"):
        return UNKNOWN
    path = os.path.normpath(path)[:_MAX_PATH]
    if path.startswith("//"):
        path = path[1:]
    path = off_the_data_volume(path)
    return path.removeprefix("/private") if path.startswith(_PRIVATE) else path


def is_glob(path: str) -> bool:
    return bool(_GLOB.search(path))


def emptied_folder(path: str) -> str | None:
    """The folder of which `path` names all the contents, if it does."""
    folder = None
    while "*" in path or "!(" in path or EVERY in path:
        parent, name = os.path.split(path)
        if len(name) > 80 or not _EVERYTHING.fullmatch(name):
            break
        folder = path = parent
    return folder


def above_picks(path: str) -> str:
    """The folder below which a filter such as `find` picks the files, or else all of `path`."""
    return path.partition(f"/{SOME}")[0].partition(f"/{EVERY}")[0]


def picks_of(path: str) -> str:
    """A glob for how the paths end that such a filter picks. Empty if there is no filter."""
    return path[len(above_picks(path)) :].translate(_ANY_NAME).replace("/*/", "/")


def could_be(pattern: str, path: str) -> bool:
    return pattern.count("/") == path.count("/") and covers(pattern, path)


def covers(pattern: str, path: str) -> bool:
    """Whether `pattern` names `path` or a folder above it."""
    if not is_glob(pattern):
        return is_within(path, pattern)
    globs, parts = pattern.split("/"), path.split("/")
    return len(globs) <= len(parts) and all(map(_name_fits, globs, parts))


def reaches_into(pattern: str, folder: str) -> bool:
    """Whether `pattern` names `folder` or something below it."""
    if not is_glob(pattern):
        return is_within(pattern, folder)
    globs, parts = pattern.split("/"), folder.split("/")
    return len(globs) >= len(parts) and all(map(_name_fits, globs, parts))


def _name_fits(glob: str, name: str) -> bool:
    if glob == name or not is_glob(glob):
        return glob == name
    hidden = name.startswith(".") and not glob.startswith(".")
    return not hidden and len(glob) < 256 and fnmatchcase(name, glob.replace("[^", "[!"))
