"""The user's `hooks.yaml`, for changing its allowances and nothing else."""

import codecs
import contextlib
import os
from collections.abc import Callable, Sequence

import yaml
from msgspec import to_builtins
from msgspec.structs import replace

from hookd.config.allow import Allow, Allowed
from hookd.config.editing import YamlText
from hookd.config.schema import Settings
from hookd.config.security import KEY
from hookd.config.source import MAX_SETTINGS_BYTES, load_settings
from hookd.errors import DocumentError, describe
from hookd.paths import Paths
from hookd.support import files
from hookd.support.text import encoding_of

_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class SettingsFile:
    """Raises DocumentError if it is broken. `check` raises SettingError for a bad value."""

    def __init__(self, paths: Paths, check: Callable[[Settings], object]) -> None:
        self._path, self._check = paths.settings, check
        try:
            self.data = files.read_regular(self._path, MAX_SETTINGS_BYTES)
        except files.MISSING:
            if os.path.islink(self._path):
                raise DocumentError(f"{self._path}: a link to a missing file; mend it") from None
            self.data = b""
        except OSError as error:
            raise DocumentError(describe(error)) from None
        self.settings = self.read(self.data)
        self.allow = self.settings.hooks.security_validator.allow

    def read(self, data: bytes) -> Settings:
        def checked(settings: Settings) -> Settings:
            self._check(settings)
            return settings

        return load_settings(data, self._path, checked)

    def adding(self, entries: Sequence[Allowed]) -> bytes:
        edits = [
            lambda text, key, entry=entry: text.with_item([*key, "rules"], to_builtins(entry))
            for entry in entries
        ]
        return self._edited(edits, replace(self.allow, rules=(*self.allow.rules, *entries)))

    def removing(self, kind: str, index: int) -> bytes:
        """`kind` is a key of `allow`."""
        listed = getattr(self.allow, kind)
        wanted = replace(self.allow, **{kind: listed[:index] + listed[index + 1 :]})
        return self._edited([lambda text, key: text.without_item([*key, kind], index)], wanted)

    def _edited(self, edits: Sequence[Callable[..., str]], wanted: Allow) -> bytes:
        encoding = encoding_of(self.data)
        encoding = _MARKS[self.data[:2]] if encoding == "utf-16" else encoding
        hooks = self.settings.hooks
        hooks = replace(hooks, security_validator=replace(hooks.security_validator, allow=wanted))
        with contextlib.suppress(yaml.YAMLError, LookupError, ValueError, DocumentError):
            text = self.data.decode(encoding, "surrogateescape")
            is_faithful = text.encode(encoding, "surrogateescape") == self.data
            for edit in edits:
                parsed = YamlText(text, ascii_only=not encoding.startswith("utf"))
                is_flat = parsed.has(["security"]) and not parsed.has([*KEY, "allow"])
                text = edit(parsed, ["security", "allow"] if is_flat else [*KEY, "allow"])
            data = text.encode(encoding, "surrogateescape")
            is_sound = is_faithful and len(data) <= MAX_SETTINGS_BYTES
            if is_sound and self.read(data) == replace(self.settings, hooks=hooks):
                return data
        raise DocumentError(
            f"{self._path} is written in a way that cannot be edited safely, such as with an alias;"
            f" change `{'.'.join(KEY)}.allow` by hand"
        )
