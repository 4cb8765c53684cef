"""Settings with everything in them compiled, so that a bad one is refused before it applies."""

from functools import partial
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from hookd.config import Settings, SettingsSource
from hookd.config.document import Document
from hookd.config.source import settings_document
from hookd.errors import SettingError
from hookd.guard import Guard
from hookd.guard.rules.includes import Policies, PolicyReader
from hookd.guard.rules.layers import merged
from hookd.paths import Paths
from hookd.titles import wording
from hookd.undo.policy import exclusion


class Configuration(Struct, frozen=True):
    settings: Settings
    """With what they include."""
    guard: Guard
    policies: Policies = field(default_factory=Policies)


def load_configuration(paths: Paths, *, remember: bool = False) -> SettingsSource[Configuration]:
    return _WithIncludes(paths, remember=remember)


def guard_for(paths: Paths, own: Settings) -> Guard:
    """The guard that these settings would make, with what they include. Raises SettingError."""
    reader, unsaved = PolicyReader(paths, remember=False), Document("", str(paths.settings))
    return _build(paths, _with(reader.read(own.hooks.security_validator, unsaved), own)).guard


class _WithIncludes(SettingsSource[Configuration]):
    """A bad include is an `error`, but no reason to refuse the file that names it."""

    def __init__(self, paths: Paths, *, remember: bool) -> None:
        self._reader = PolicyReader(paths, remember=remember)
        super().__init__(paths, partial(_build, paths), remember=remember)

    @property
    def error(self) -> str:
        return "\n".join(filter(None, [self.refusal, *self.current.policies.errors]))

    def is_stale(self) -> bool:
        policies = self.current.policies
        return super().is_stale() or (bool(policies.stamps) and policies.have_changed())

    def _compile(self, data: bytes, path: Path) -> Configuration:
        document = settings_document(data, path)
        own = document.read(Settings)
        policies = self._reader.read(own.hooks.security_validator, document)
        try:
            return replace(self._build(_with(policies, own)), policies=policies)
        except SettingError as error:
            raise document.explain(error) from None


def _with(policies: Policies, own: Settings) -> Settings:
    security = replace(merged(policies.layers), include=tuple(policies.stamps))
    return replace(own, hooks=replace(own.hooks, security_validator=security))


def _build(paths: Paths, settings: Settings) -> Configuration:
    wording.check(settings.hooks.update_tab_title)
    exclusion(settings.hooks.undo)
    records = settings.backup_folder(paths), settings.journal_file(paths)
    telos = [settings.telos_folder(paths)] * settings.hooks.telos_auto_update.enabled
    guard = Guard(settings.hooks.security_validator, paths, records, backed_up=telos)
    return Configuration(settings, guard)
