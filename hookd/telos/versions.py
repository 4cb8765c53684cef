"""Choosing among a TELOS file's versions, and bringing one back."""

import hashlib
import os

from hookd.config.document import suggest
from hookd.errors import HookdError
from hookd.paths import is_within
from hookd.store.history import Cause
from hookd.support import files, timestamps
from hookd.telos.backups import MAX_FILE_BYTES, Backups, Change

_SAME_MISHAP_SECONDS = 60


def last_deleted_in(backups: Backups, spelling: str) -> list[str]:
    """If `spelling` is a folder, the files that went in its latest deletion and are still gone."""
    folder = os.path.normpath(os.path.join(backups.root, spelling))
    gone = {
        name: timestamps.local(change.timestamp).timestamp()
        for name, change in {change.file: change for change in backups.history()}.items()
        if not change.backup and f"{backups.root}/{name}".startswith(folder + "/")
    }
    if not gone or not is_within(folder, str(backups.root)):
        return []
    since = max(gone.values()) - _SAME_MISHAP_SECONDS
    return sorted(name for name, when in gone.items() if when >= since)


class Versions:
    """The stored versions of one file, oldest first. People count them from 1."""

    def __init__(self, backups: Backups, spelling: str) -> None:
        self._backups = backups
        root = str(backups.root)
        path = os.path.normpath(os.path.join(root, spelling))
        if path == root:
            raise HookdError(f"no file is missing from {root}; name the one that you mean")
        if not is_within(path, root):
            raise HookdError(f"{spelling} is outside the TELOS folder; name a file within {root}")
        history = [change for change in backups.history() if change.backup]
        names = sorted({change.file for change in history})
        self.name = os.path.relpath(path, root)
        if self.name not in names:
            hint = suggest(self.name, names[:200]) if names else "there are no backups yet"
            raise HookdError(f"no versions of {self.name}; {hint}")
        self.path = backups.root / self.name
        self.all = [change for change in history if change.file == self.name]

    def current(self) -> bytes | None:
        try:
            return files.read_regular(self.path, MAX_FILE_BYTES)
        except files.MISSING:
            return None

    def choose(self, number: int | None) -> Change:
        """The numbered version, or else the one before the current content."""
        if number is not None:
            if not 1 <= number <= len(self.all):
                raise HookdError(f"{self.name} has versions 1 to {len(self.all)}, not {number}")
            return self.all[number - 1]
        current = self.current()
        digest = None if current is None else hashlib.sha256(current).hexdigest()
        for version in reversed(self.all):
            if version.sha256 != digest:
                return version
        raise HookdError(f"{self.name} has no version other than its current content")

    def restore(self, version: Change) -> None:
        """What is replaced is saved first, so a restore can be undone by another."""
        backups, path = self._backups, self.path
        data = backups.content(version)
        with backups.locked():
            backups.save(self.name, lambda *_: Cause())
            if (link := self.all[-1].link) and not os.path.lexists(path):
                files.make_private_folder(path.parent)
                path.symlink_to(link)
                backups.save(self.name, lambda *_: Cause())  # the target may have changed since
            files.replace_users_file(path, data, mode=self.all[-1].mode)
            backups.save(self.name, lambda *_: Cause(tool="hookctl", change="restored"))
