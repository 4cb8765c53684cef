"""Paths on a disk that ignores letter case and Unicode's normal forms, as a Mac's does."""

import contextlib
import os
import unicodedata
from collections.abc import Sequence

from hookd.paths import is_within
from hookd.support import files

_DATA_VOLUME = "/System/Volumes/Data"
_MAX_LISTINGS = 16


def folded(text: str) -> str:
    """Equal for two names, or paths, that such a disk takes for one."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFD", text).casefold()


def by_any_spelling(names: Sequence[str]) -> dict[str, str]:
    """Look a name up as it is, and then `folded`."""
    return {folded(name): name for name in names} | {name: name for name in names}


def off_the_data_volume(path: str) -> str:
    """macOS shows the user's folders a second time below this one, with no link to tell by."""
    if path.startswith(_DATA_VOLUME) and is_within(path, _DATA_VOLUME):
        return path.removeprefix(_DATA_VOLUME) or "/"
    return path


def is_same_file(path: str, other: str) -> bool:
    try:
        return os.path.samestat(os.lstat(path), os.lstat(other))
    except (OSError, ValueError):
        return False


def ignores_case(path: str) -> bool:
    """Whether the disk finds a file or folder by its name in the other case too."""
    folder, name = os.path.split(path)
    return name != name.swapcase() and is_same_file(path, f"{folder}/{name.swapcase()}")


def lies_within(path: str, folder: str) -> bool:
    """Like `is_within`, in any spelling of `folder` that the disk accepts."""
    if is_within(path, folder):
        return True
    start = "/".join(off_the_data_volume(path).split("/")[: folder.count("/") + 1])
    return folded(start) == folded(folder) and is_same_file(start, folder)


def real_path(path: str) -> str:
    """The one name that a file has. `realpath` alone keeps the letters that it is given."""
    return Listings().real_path(path)


class Listings:
    """How folders spell what they hold. It may list them, so it is not for the event loop."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[files.Stamp | None, dict[str, str]]] = {}

    def real_path(self, path: str) -> str:
        return self.spelt(off_the_data_volume(os.path.realpath(path)))

    def spelt(self, path: str, start: str = "") -> str:
        """An absolute path as the disk spells it, as far as it exists. `start` is spelt so."""
        spelt = start
        for name in path[len(start) :].split("/")[1:]:
            spelt += "/" + self._name_in(spelt, name)
        return spelt

    def _name_in(self, folder: str, name: str) -> str:
        # Where the disk respects case, this one look saves the listing.
        other = name.swapcase()
        if name.isascii() and (other == name or not _exists(f"{folder}/{other}")):
            return name
        names = self._names(folder or "/")
        listed = names.get(name) or names.get(folded(name), name)
        is_alias = listed != name and is_same_file(f"{folder}/{name}", f"{folder}/{listed}")
        return listed if is_alias else name

    def _names(self, folder: str) -> dict[str, str]:
        stamp = files.stamp(folder)
        known, names = self._kept.pop(folder, (None, {}))
        if known != stamp:
            known, names = files.trusted(stamp), {}
            with contextlib.suppress(OSError):
                names = by_any_spelling(os.listdir(folder))
        self._kept[folder] = known, names
        if len(self._kept) > _MAX_LISTINGS:
            del self._kept[next(iter(self._kept))]
        return names


def _exists(path: str) -> bool:
    return "\0" not in path and os.access(path, os.F_OK, follow_symlinks=False)
