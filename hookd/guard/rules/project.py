"""A project's own `.kiro/config/hooks.yaml`. It comes with a clone, so it can only tighten."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from hookd.config.schema import Settings
from hookd.config.security import KEY, Layer, SecuritySettings
from hookd.config.source import load_settings
from hookd.errors import DocumentError, SettingError, describe
from hookd.guard.disk import Disk
from hookd.guard.effort import OverQuotaError
from hookd.guard.rules.rulebook import Rulebook
from hookd.paths import is_within
from hookd.support import files

_FILE = "/.kiro/config/hooks.yaml"
_MAX_BYTES = 64 * 1024
_MAX_RULES = 200
_MAX_CACHED = 32
_USER_ONLY = (
    *("enabled", "allow", "always_use_codes", "native_prompt", "audit_retention", "weigh_losses"),
)


class Fault(NamedTuple):
    message: str
    is_broken: bool
    """Otherwise the file applies, but for the keys that the message names."""


class ProjectRules(Struct, frozen=True):
    rulebook: Rulebook
    faults: tuple[Fault, ...] = ()
    layers: tuple[Layer, ...] = ()
    stamps: tuple[files.Stamp, ...] = ()
    """Of the files that they come from, the outermost first."""

    @property
    def problem(self) -> str:
        return self.faults[0].message if self.faults else ""


class Projects:
    """The rules in force in each project. A broken file leaves its last good rules in force."""

    def __init__(self, base: Rulebook, user_settings: str) -> None:
        self.plain = ProjectRules(base)
        self._user_settings = user_settings
        self._cache: dict[str, ProjectRules] = {}

    def rules(
        self, project: str, folder: str, disk: Disk, quota: int | None = None
    ) -> ProjectRules:
        """Those of the project, and of each of its folders on the way down to `folder`.

        Reading a file fits in no `quota`, and then raises OverQuotaError.
        """
        found = self.plain
        folders = [project] if project else []
        if project and folder != project and is_within(folder, project):
            for name in folder[len(project) :].split("/")[1:]:
                folders.append(f"{folders[-1]}/{name}")
        for each in folders:
            path = each + _FILE
            if path != self._user_settings and (stamp := disk.stamp(path)):
                found = self._on_top_of(found, path, (*found.stamps, stamp), disk, quota)
        return found

    def _on_top_of(
        self,
        outer: ProjectRules,
        path: str,
        stamps: tuple[files.Stamp, ...],
        disk: Disk,
        quota: int | None,
    ) -> ProjectRules:
        known = self._cache.get(path, outer)
        if known.stamps != stamps:
            if quota:
                raise OverQuotaError
            try:
                data = disk.read(path, _MAX_BYTES)
                known = load_settings(data, path, lambda found: _build(found, path, outer))
            except (OSError, DocumentError) as error:
                faults = *outer.faults, Fault(describe(error), is_broken=True)
                known = ProjectRules(known.rulebook.joined(outer.rulebook), faults, known.layers)
            known = replace(known, stamps=stamps)
            if len(self._cache) >= _MAX_CACHED:
                self._cache.clear()
            self._cache[path] = known
        return known


class Rulebooks:
    """Those of one call. The chat's own holds everywhere, so that no `cd` gets round it."""

    def __init__(
        self, own: Rulebook, cwd: str, disk: Disk, find: Callable[[str], Rulebook]
    ) -> None:
        self.own, self._cwd, self._disk, self._find = own, cwd, disk, find
        self._by_folder = {cwd: own}

    def at(self, folders: Iterable[str]) -> Rulebook:
        rulebook = self.own
        for folder in folders:
            if not (found := self._by_folder.get(folder)):
                found = self._find(folder) if self._may_have_more(folder) else self.own
                self._by_folder[folder] = found
            if found is not rulebook:
                rulebook = rulebook.joined(found)
        return rulebook

    def _may_have_more(self, folder: str) -> bool:
        """Below the chat's folder only another file can add rules, whatever project it is in."""
        if not folder.startswith(f"{self._cwd}/"):
            return True
        while folder != self._cwd:
            if self._disk.exists(folder + _FILE):
                return True
            folder = folder.rpartition("/")[0]
        return False


def _build(whole: Settings, path: str, outer: ProjectRules) -> ProjectRules:
    settings = whole.hooks.security_validator
    if sum(map(len, (settings.rules, settings.protect, *astuple(settings.patterns)))) > _MAX_RULES:
        raise SettingError(KEY, f"a project may have {_MAX_RULES} rules and patterns at most")
    rulebook = Rulebook(settings, outer.rulebook, path.removesuffix(_FILE))
    remarks = []
    if ignored := ", ".join(_ignored_keys(settings, rulebook)):
        remarks.append(f"a project can only tighten the rules, so this is ignored: {ignored}")
    if settings.include:
        remarks.append("`include` is ignored, as it works only in the user's own settings")
    faults = [Fault(f"{path}: {'; '.join(remarks)}", is_broken=False)] if remarks else []
    layers = *outer.layers, Layer("project", path, settings)
    return ProjectRules(rulebook, (*outer.faults, *faults), layers)


def _ignored_keys(settings: SecuritySettings, rulebook: Rulebook) -> list[str]:
    defaults = SecuritySettings()
    keys = [key for key in _USER_ONLY if getattr(settings, key) != getattr(defaults, key)]
    return keys + [
        f"tiers.{rule_id}"
        for rule_id, tier in settings.tiers.items()
        if tier < rulebook.tier(rulebook.named(rule_id))
    ]
