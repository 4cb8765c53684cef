"""A disk that ignores letter case and normal forms but keeps them, as a Mac's does.

It is laid over this process's calls to the system, so git and daemons still see the disk beneath.
"""

import builtins
import io
import os
import unicodedata

_TAKE_A_PATH = "access chdir chmod listdir lstat mkdir open readlink rmdir scandir stat unlink"


def ignore_case(monkeypatch, root):
    """Below `root`, for the rest of the test."""
    root, listdir = str(root), os.listdir

    def key(name):
        return unicodedata.normalize("NFC", name).casefold()

    def beneath(path):
        if not (isinstance(path, str | os.PathLike) and str(path).startswith(f"{root}/")):
            return path
        found = root
        for name in str(path).removeprefix(f"{root}/").split("/"):
            try:
                found += "/" + next(each for each in listdir(found) if key(each) == key(name))
            except (OSError, StopIteration):
                found += f"/{name}"
        return found

    def looking(call):
        return lambda path=".", *rest, **options: call(beneath(path), *rest, **options)

    def renaming(call):
        def rename(source, target):
            if (old := beneath(source)) == (new := beneath(target)):
                new = os.path.join(os.path.dirname(new), os.path.basename(target))
            return call(old, new)

        return rename

    for name in _TAKE_A_PATH.split():
        monkeypatch.setattr(os, name, looking(getattr(os, name)))
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, renaming(getattr(os, name)))
    for module in (io, builtins):
        monkeypatch.setattr(module, "open", looking(module.open))
