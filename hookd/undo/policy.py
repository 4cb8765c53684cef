"""The settings as undo needs them."""

import os
from collections.abc import Callable

from msgspec import Struct

from hookd.config.schema import Settings, UndoSettings
from hookd.errors import SettingError
from hookd.paths import Paths
from hookd.support.spelling import folded


class Policy(Struct, frozen=True):
    settings: UndoSettings
    barred: frozenset[bytes]
    """Never copied, wherever a project lies: hookd's own files, and private folders."""


def policy_of(settings: Settings, paths: Paths) -> Policy:
    own = settings.backup_folder(paths), settings.journal_file(paths), settings.log_file(paths)
    barred = [*paths.records, *own, *map(paths.setting, settings.private_folders)]
    return Policy(settings.hooks.undo, frozenset(os.fsencode(os.path.realpath(p)) for p in barred))


def exclusion(settings: UndoSettings, *, any_case: bool = False) -> Callable[[str], bool]:
    """`exclude` as a test of paths, in which a folder ends with a slash. Raises SettingError."""
    if not settings.exclude:
        return lambda _: False
    from pathspec import GitIgnoreSpec

    spell = folded if any_case else str
    try:
        spec = GitIgnoreSpec.from_lines(map(spell, settings.exclude))
    except ValueError as error:
        key = "hooks", "undo", "exclude"
        raise SettingError(key, f"{error}; write it as a line of .gitignore") from None
    return lambda path: spec.match_file(spell(path))
