"""The settings that a command goes by."""

import contextlib
import os
from typing import TYPE_CHECKING

from hookd.cli.output import complain
from hookd.config import Settings
from hookd.config.source import MAX_SETTINGS_BYTES, settings_document
from hookd.errors import DocumentError
from hookd.paths import Paths
from hookd.support import files

if TYPE_CHECKING:
    from hookd.dispatch.configuration import Configuration


def in_force(paths: Paths) -> "Configuration":
    """What the daemon would use, with a warning if that is not what the file says."""
    from hookd.dispatch.configuration import load_configuration

    source = load_configuration(paths)
    if source.refusal:
        complain(f"hookctl: using the {source.origin} settings, because of {source.refusal}")
    for each in (*source.current.policies.errors, *source.current.policies.ignored):
        complain(f"hookctl: {each}")
    return source.current


def settings_of(paths: Paths) -> Settings:
    """Those `in_force`, for a command that needs no guard.

    Only a guard can tell whether their rules are sound, and it is slow to load. So it is not asked
    again about a file that the daemon has accepted.
    """
    if not os.path.lexists(paths.settings):
        return Settings()
    with contextlib.suppress(OSError, DocumentError):
        data = files.read_regular(paths.settings, MAX_SETTINGS_BYTES)
        if data == files.read_regular(paths.last_good_settings, MAX_SETTINGS_BYTES):
            settings = settings_document(data, paths.settings).read(Settings)
            if not settings.hooks.security_validator.include:
                return settings
    return in_force(paths).settings
