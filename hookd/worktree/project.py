"""Which project a directory belongs to."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from hookd.paths import is_within

SYSTEM_FOLDERS = frozenset(
    """
    / /bin /boot /dev /etc /home /lib /lib32 /lib64 /media /mnt /nix /opt /proc /root /run /sbin
    /snap /srv /sys /tmp /usr /var /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec
    /usr/local /usr/sbin /usr/share /var/lib /var/log /var/tmp
    /Applications /Library /System /System/Library /Users /Volumes /opt/homebrew /private
    /private/etc /private/tmp /private/var /private/var/tmp /System/Volumes/Data
    """.split()  # noqa: SIM905
)
ANY_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root(?=/|$)|/var/root(?=/|$)")
_MARKERS = ("/.git", "/.hg", "/.jj", "/.svn")


def project_root(cwd: str, home: Path) -> str:
    """The nearest repository root at or above `cwd`, else `cwd`."""
    return repository_root(os.path.normpath(cwd), str(home), os.path.lexists) or cwd


def repository_root(folder: str, home: str, exists: Callable[[str], bool]) -> str:
    """The nearest one at or above a normal path, or "". A dotfiles home is no root."""
    while may_be_project(folder, home):
        for marker in _MARKERS:
            if exists(folder + marker):
                return folder
        folder = folder.rpartition("/")[0]
    return ""


def may_be_project(folder: str, home: str) -> bool:
    """A home, a folder above it and a system folder are never projects."""
    return not (
        folder in SYSTEM_FOLDERS
        or not folder.startswith("/")
        or is_within(home, folder)
        or ANY_HOME.fullmatch(folder)
    )
