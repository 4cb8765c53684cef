"""Choosing among a TELOS file's versions, and bringing one back."""

import hashlib
import os
from collections.abc import Sequence

from hookd.config.document import suggest
from hookd.errors import HookdError, describe
from hookd.paths import is_within
from hookd.store.history import Cause
from hookd.support import files, timestamps
from hookd.telos.backups import MAX_FILE_BYTES, Backups
from hookd.telos.changelog import Change

_ADVICE = "Mend that, or move the file away, and try again"
_SAME_MISHAP_SECONDS = 60


class Versions:
    """The stored versions of one file, oldest first. People count them from 1."""

    def __init__(self, backups: Backups, spelling: str, known: Sequence[Change] = ()) -> None:
        """`known` is the file's history, if the caller has read it already."""
        self._backups = backups
        root = str(backups.root)
        path = os.path.normpath(os.path.join(root, spelling))
        if path == root:
            raise HookdError(f"no file is missing from {root}; name the one that you mean")
        if not is_within(path, root):
            raise HookdError(f"{spelling} is outside the TELOS folder; name a file within {root}")
        history = [change for change in known or backups.history() if change.backup]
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
        except OSError as error:
            raise HookdError(
                f"nothing was done, since {self.name} cannot be read or copied as it is now:"
                f" {describe(error)}. {_ADVICE}"
            ) from error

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
            self._save_or_refuse()
            if (link := self.all[-1].link) and not os.path.lexists(path):
                files.make_private_folder(path.parent)
                path.symlink_to(link)
                self._save_or_refuse()  # the target may have changed since
            files.replace_users_file(path, data, mode=self.all[-1].mode)
            backups.save(self.name, Cause(tool="hookctl", change="restored"))

    def _save_or_refuse(self) -> None:
        try:
            if self.path.exists() and not self.path.is_file():
                raise HookdError("not a regular file")
            self._backups.save(self.name, Cause())
        except (OSError, HookdError) as error:
            raise HookdError(
                f"{self.name} is not restored, since no copy can be kept of what is there now:"
                f" {describe(error)}. {_ADVICE}"
            ) from error


def last_deleted_in(backups: Backups, spelling: str) -> list[Versions]:
    """If `spelling` is a folder, the files that went in its latest deletion and are still gone."""
    folder = os.path.normpath(os.path.join(backups.root, spelling))
    histories: dict[str, list[Change]] = {}  # the file that changed last comes last
    for change in backups.history():
        if f"{backups.root}/{change.file}".startswith(folder + "/"):
            histories[change.file] = [*histories.pop(change.file, []), change]
    gone = {
        name: timestamps.local(history[-1].timestamp).timestamp()
        for name, history in histories.items()
        if not history[-1].backup
    }
    if not gone or not is_within(folder, str(backups.root)):
        return []
    last = gone[next(reversed(gone))]
    names = sorted(name for name, when in gone.items() if abs(when - last) <= _SAME_MISHAP_SECONDS)
    return [Versions(backups, name, histories[name]) for name in names]
