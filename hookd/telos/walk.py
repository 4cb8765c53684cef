"""Lists a folder of the user's, following its symlinks."""

import errno
import os
import stat
from collections import deque
from typing import NamedTuple

from hookd.errors import describe
from hookd.support.files import Stamp, stamp_of
from hookd.support.text import encodable

MAX_ENTRIES = 20_000
"""A TELOS path that names a whole home by mistake must not be crawled for ever."""
NOT_UTF8 = "its name is not UTF-8; rename it"
_BROKEN, _SPECIAL = "a broken link", "not a regular file"
NO_CONTENT = _BROKEN, _SPECIAL
"""The reasons for skipping an entry that has nothing to lose."""


class Listing(NamedTuple):
    files: dict[str, Stamp]
    """Regular files by relative name."""
    skipped: dict[str, str]
    """What could not be listed or is no regular file, with the reason."""
    folders: list[str]
    """Where a change can show, including the folders that linked files really are in."""


def walk(root: str) -> Listing:
    """Everything under `root` outside dot-folders. The same tree always gives the same listing."""
    listing = Listing({}, {}, [])
    visited: set[tuple[int, int]] = set()
    # Real folders go first, so that a folder that is also linked keeps its own name.
    pending = deque([""])
    while pending:
        prefix = pending.popleft()
        folder = os.path.join(root, prefix)
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except FileNotFoundError:
            continue
        except OSError as error:
            listing.skipped[prefix or "./"] = describe(error)
            continue
        listing.folders.append(folder)
        room = MAX_ENTRIES - len(listing.files) - len(listing.skipped) - len(visited) - len(pending)
        if len(entries) > room:
            listing.skipped[prefix or "./"] = (
                f"TELOS has over {MAX_ENTRIES:,} entries; move some out"
            )
        for entry in entries[: max(room, 0)]:
            _add(entry, prefix + entry.name, listing, pending)
    return listing


def _add(entry: os.DirEntry[str], name: str, listing: Listing, pending: deque[str]) -> None:
    if (readable := encodable(name)) != name:
        listing.skipped[readable] = NOT_UTF8
        return
    try:
        status = entry.stat()
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            listing.skipped[name] = describe(error)
        elif entry.is_symlink():
            listing.skipped[name] = _BROKEN
        return
    if stat.S_ISDIR(status.st_mode):
        if not entry.name.startswith("."):
            (pending.append if entry.is_symlink() else pending.appendleft)(name + "/")
    elif stat.S_ISREG(status.st_mode):
        listing.files[name] = stamp_of(status)
        if entry.is_symlink():
            listing.folders.append(os.path.dirname(os.path.realpath(entry.path)))
    else:
        listing.skipped[name] = _SPECIAL
