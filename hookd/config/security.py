"""The settings of the guard: `hooks.security_validator`."""

from msgspec import Struct

KEY = ("hooks", "security_validator")
"""Where these settings stand in the file: the start of a SettingError's key."""


class Patterns(Struct, frozen=True):
    """The user's regular expressions, by tier."""

    blocked: tuple[str, ...] = ()
    confirm: tuple[str, ...] = ()
    alert: tuple[str, ...] = ()


class SecuritySettings(Struct, frozen=True):
    enabled: bool = True
    strict_mode: bool = False
    patterns: Patterns = Patterns()
    always_use_codes: bool = False
    """Confirm with a one-time code even where the agent could ask."""
    audit_retention: int = 90
    """Days; 0 keeps everything."""
