"""Reading and rewriting the user's settings."""

import fcntl
import os
from collections.abc import Callable
from functools import partial

from hookd.config.settings_file import SettingsFile
from hookd.dispatch.configuration import guard_for
from hookd.errors import DocumentError, HookdError, describe
from hookd.paths import Paths
from hookd.support import files


def settings_file(paths: Paths) -> SettingsFile:
    try:
        return SettingsFile(paths, partial(guard_for, paths))
    except DocumentError as error:
        raise DocumentError(f"mend the settings first: {error}") from None


def rewrite(paths: Paths, change: Callable[[SettingsFile], bytes]) -> None:
    """The file is read anew, as it may have been edited while the user made up their mind."""
    from hookd.install.plan import backup_path

    try:
        with open(files.open_private(paths.settings_lock, os.O_RDWR), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            file = settings_file(paths)
            if (data := change(file)) == file.data:
                return
            if file.data:
                files.write_atomic(backup_path(paths, paths.settings), file.data)
            files.replace_users_file(paths.settings, data)
    except OSError as error:
        raise HookdError(f"{paths.settings} was left as it is: {describe(error)}") from None
