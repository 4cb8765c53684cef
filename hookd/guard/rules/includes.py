"""Reading the policy files that settings include. A bad one leaves its last good version."""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from hookd.config.document import Document, KeyPath
from hookd.config.schema import Settings
from hookd.config.security import KEY, Layer, SecuritySettings
from hookd.config.source import MAX_SETTINGS_BYTES, keep_copy
from hookd.errors import DocumentError, SettingError, describe
from hookd.guard.rules.layers import permitted, stray_tiers
from hookd.guard.rules.rulebook import Rulebook
from hookd.paths import Paths
from hookd.support import files

_MAX_FILES = 32


class Policies(Struct):
    """The user's settings and all that they include."""

    layers: list[Layer] = field(default_factory=list)
    """Each comes after those that it includes, so the user's own is the last."""
    stamps: dict[str, files.Stamp | None] = field(default_factory=dict)
    """Of every path at which a policy was looked for."""
    errors: list[str] = field(default_factory=list)
    """Each also says what applies meanwhile."""
    ignored: list[str] = field(default_factory=list)

    def have_changed(self) -> bool:
        return any(files.has_changed(path, stamp) for path, stamp in self.stamps.items())


class _Source(Struct, frozen=True):
    """The guard's settings, and where they stand in their file."""

    settings: SecuritySettings
    document: Document
    start: KeyPath = KEY

    def explain(self, key: KeyPath, message: str) -> DocumentError:
        return self.document.explain(SettingError((*self.start, *key), message))


class PolicyReader:
    def __init__(self, paths: Paths, *, remember: bool) -> None:
        self._paths, self._remember = paths, remember
        self._last_good: dict[str, bytes] = {}

    def read(self, own: SecuritySettings, document: Document) -> Policies:
        """`own` is what the user's `document` says. Never raises."""
        found, path = Policies(), str(self._paths.settings)
        self._add(Layer("user", path, own), _Source(own, document), found, {os.path.realpath(path)})
        return found

    def _add(self, layer: Layer, source: _Source, found: Policies, seen: set[str]) -> None:
        settings, errors_before = layer.settings, len(found.errors)
        for number, name in enumerate(settings.include):
            places = self._places(name, layer.path)
            path = next(filter(os.path.lexists, places), places[0])
            # A file counts once, which also ends a cycle.
            if (real := os.path.realpath(path)) in seen:
                continue
            complain = partial(source.explain, ("include", number))
            if len(seen) > _MAX_FILES:
                found.errors.append(str(complain(f"over {_MAX_FILES} files; this one is left out")))
                continue
            seen.add(real)
            found.stamps |= {each: files.trusted(files.stamp(each)) for each in places}
            if policy := self._sound_version(path, places[0], complain, found.errors):
                kept = permitted(policy.settings)
                if keys := ", ".join(_left_out(policy, kept)):
                    why = "only your own settings can do this, so it is ignored"
                    found.ignored.append(f"{path}: {why}: {keys}")
                self._add(Layer("include", path, kept), policy, found, seen)
        # A rule may vanish from an include at any time, which must not cost this file its others.
        if settings.include and (strays := stray_tiers(settings, found.layers)):
            if len(found.errors) == errors_before:
                why = "no rule has this id, so the line is ignored; `hookctl rules` lists them"
                found.errors += [str(source.explain(("tiers", each), why)) for each in strays]
            tiers = {rule: tier for rule, tier in settings.tiers.items() if rule not in strays}
            layer = replace(layer, settings=replace(settings, tiers=tiers))
        found.layers.append(layer)

    def _places(self, name: str, including: str) -> list[str]:
        """Beside the file that names it or, if that is a link into dotfiles, beside its target."""
        folders = map(os.path.dirname, (including, os.path.realpath(including)))
        return list(dict.fromkeys(os.path.normpath(self._paths.resolve(name, f)) for f in folders))

    def _sound_version(
        self, path: str, known_as: str, complain: Callable[[str], DocumentError], errors: list[str]
    ) -> _Source | None:
        digest = hashlib.sha256(os.fsencode(known_as)).hexdigest()[:16]
        copy = self._paths.last_good_settings.with_stem(f"last-good-{digest}")
        try:
            policy = _parse(data := _read(path, complain), path)
        except DocumentError as error:
            kept = self._kept(known_as, copy)
            outcome = "its last good version stays in force" if kept else "its rules do not apply"
            errors.append(f"{error} (until then {outcome})")
            return kept
        self._last_good[known_as] = data
        if self._remember:
            keep_copy(copy, data)
        return policy

    def _kept(self, known_as: str, copy: Path) -> _Source | None:
        try:
            data = self._last_good.get(known_as) or files.read_regular(copy, MAX_SETTINGS_BYTES)
            return _parse(data, str(copy))
        except (OSError, DocumentError):
            return None


def _read(path: str, complain: Callable[[str], DocumentError]) -> bytes:
    try:
        return files.read_regular(path, MAX_SETTINGS_BYTES)
    except OSError as error:
        raise complain(f"{describe(error)}; put the policy file there, or mend the path") from None


def _parse(data: bytes, path: str) -> _Source:
    """A policy, with or without the wrapping of a settings file. Raises DocumentError."""
    document = Document.decode(data, path)
    if document.is_empty:  # as a failed download leaves it, or an editor for an instant
        raise DocumentError(f"{path}:1: the file is empty; to mean no rules, write `rules: []`")
    if document.has("hooks"):
        policy = _Source(document.read(Settings).hooks.security_validator, document)
    else:
        policy = _Source(document.read(SecuritySettings), document, start=())
    settings = policy.settings
    try:
        Rulebook(replace(settings, tiers={}) if settings.include else settings)
    except SettingError as error:
        raise policy.explain(error.key[len(KEY) :], str(error)) from None
    return policy


def _left_out(policy: _Source, kept: SecuritySettings) -> Iterator[str]:
    given = policy.settings
    for key, value in asdict(replace(given, tiers=kept.tiers)).items():
        if value != getattr(kept, key):
            yield key
    yield from (f"tiers.{rule}" for rule in given.tiers if rule not in kept.tiers)
    if policy.start:
        whole, defaults = policy.document.read(Settings), Settings()
        for ours, usual in ((whole, defaults), (whole.hooks, defaults.hooks)):
            for key, value in asdict(ours).items():
                if key not in KEY and value != getattr(usual, key):
                    yield key
