"""Which settings are in force: the file's if it is sound, else the last ones that were."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Literal, TypeVar

from hookd.config.document import Document
from hookd.config.legacy import move_flat_keys
from hookd.config.schema import Settings
from hookd.errors import DocumentError, SettingError, describe
from hookd.paths import Paths
from hookd.support import files

MAX_SETTINGS_BYTES = 1 << 20
# While an editor saves, the file is empty or absent for an instant. Taken at its word, that would
# drop the user's rules and overwrite the last good copy.
_SAVE_SECONDS = 0.15

T = TypeVar("T")


def settings_document(data: bytes, path: str | Path) -> Document:
    document = Document.decode(data, str(path))
    move_flat_keys(document.root)
    return document


def load_settings(data: bytes, path: str | Path, build: Callable[[Settings], T]) -> T:
    """The user's file or a project's. Raises DocumentError.

    `build` compiles what the schema cannot judge, such as patterns, and raises SettingError.
    """
    document = settings_document(data, path)
    try:
        return build(document.read(Settings))
    except SettingError as error:
        raise document.explain(error) from None


class SettingsSource(Generic[T]):
    """Loads `hooks.yaml`. Never raises: `error` says what is wrong with the file.

    Only a source that is to `remember` writes to the disk.
    """

    current: T

    def __init__(self, paths: Paths, build: Callable[[Settings], T], *, remember: bool) -> None:
        self._paths = paths
        self._build = build
        self._remember = remember
        self._stamp: files.Stamp | None = None
        self.origin: Literal["defaults", "file", "last good"] = "defaults"
        self._last_good = b""
        self.refusal = ""
        """Why the file is not in force."""
        self.load()

    @property
    def error(self) -> str:
        return self.refusal

    def is_stale(self) -> bool:
        return files.has_changed(self._paths.settings, self._stamp)

    def load(self) -> None:
        try:
            data = self._read()
            if not data and self.origin != "defaults":
                time.sleep(_SAVE_SECONDS)
                data = self._read()
            self.current = self._compile(data, self._paths.settings)
        except DocumentError as error:
            self.refusal = str(error)
            self._fall_back()
        else:
            self.refusal, self._last_good = "", data
            self.origin = "file" if data else "defaults"
            self._keep(data)

    def _compile(self, data: bytes, path: Path) -> T:
        return load_settings(data, path, self._build)

    def _read(self) -> bytes:
        path = self._paths.settings
        self._stamp = files.trusted(files.stamp(path))
        try:
            return files.read_regular(path, MAX_SETTINGS_BYTES)
        except files.MISSING:
            if os.path.islink(path):
                raise DocumentError(f"{path}: a link to a missing file; mend the link") from None
            return b""
        except OSError as error:
            raise DocumentError(describe(error)) from None

    def _fall_back(self) -> None:
        """The last good version is compiled anew, since a file that it names may have changed."""
        copy = self._paths.last_good_settings
        try:
            data = self._last_good or files.read_regular(copy, MAX_SETTINGS_BYTES)
            self.current = self._compile(data, copy)
        except (OSError, DocumentError):
            if self.origin == "defaults":
                self.current = self._build(Settings())
                return
        else:
            self._last_good = data
        self.origin = "last good"

    def _keep(self, data: bytes) -> None:
        if self._remember:
            keep_copy(self._paths.last_good_settings, data)


def keep_copy(copy: Path, data: bytes) -> None:
    # On a full disk the settings still apply; only a restart on a broken file would notice.
    with contextlib.suppress(OSError):
        if not data:
            copy.unlink(missing_ok=True)
        elif not copy.exists() or copy.read_bytes() != data:
            files.write_atomic(copy, data)
