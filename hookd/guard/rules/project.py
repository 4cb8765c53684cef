"""A project's own `.kiro/config/hooks.yaml`. It comes with a clone, so it can only tighten."""

from msgspec import Struct
from msgspec.structs import astuple

from hookd.config.schema import Settings
from hookd.config.security import KEY, SecuritySettings
from hookd.config.source import load_settings
from hookd.errors import DocumentError, SettingError, describe
from hookd.guard.disk import Disk
from hookd.guard.rules.rulebook import Rulebook
from hookd.support import files

_MAX_BYTES = 64 * 1024
_MAX_RULES = 200
_MAX_CACHED = 32
_USER_ONLY = ("enabled", "allow", "always_use_codes", "audit_retention")


class ProjectRules(Struct, frozen=True):
    rulebook: Rulebook
    problem: str = ""
    stamp: files.Stamp | None = None


class Projects:
    """The rules in force in each project. A broken file leaves its last good rules in force."""

    def __init__(self, base: Rulebook, user_settings: str) -> None:
        self.plain = ProjectRules(base)
        self._user_settings = user_settings
        self._cache: dict[str, ProjectRules] = {}

    def rules(self, project: str, disk: Disk) -> ProjectRules:
        path = f"{project}/.kiro/config/hooks.yaml"
        stamp = disk.stamp(path) if project and path != self._user_settings else None
        if stamp is None:
            return self.plain
        known = self._cache.get(path, self.plain)
        if known.stamp != stamp:
            try:
                data = disk.read(path, _MAX_BYTES)
                known = load_settings(data, path, lambda found: self._build(found, path, stamp))
            except (OSError, DocumentError) as error:
                known = ProjectRules(known.rulebook, describe(error), stamp)
            if len(self._cache) >= _MAX_CACHED:
                self._cache.clear()
            self._cache[path] = known
        return known

    def _build(self, whole: Settings, path: str, stamp: files.Stamp) -> ProjectRules:
        settings = whole.hooks.security_validator
        if len(settings.rules) + sum(map(len, astuple(settings.patterns))) > _MAX_RULES:
            raise SettingError(KEY, f"a project may have {_MAX_RULES} rules and patterns at most")
        rulebook = Rulebook(settings, self.plain.rulebook)
        ignored = ", ".join(_ignored_keys(settings, rulebook))
        problem = f"{path}: a project can only tighten the rules, so this is ignored: {ignored}"
        return ProjectRules(rulebook, problem if ignored else "", stamp)


def _ignored_keys(settings: SecuritySettings, rulebook: Rulebook) -> list[str]:
    defaults = SecuritySettings()
    keys = [key for key in _USER_ONLY if getattr(settings, key) != getattr(defaults, key)]
    return keys + [
        f"tiers.{rule_id}"
        for rule_id, tier in settings.tiers.items()
        if tier < rulebook.tier(rulebook.named(rule_id))
    ]
