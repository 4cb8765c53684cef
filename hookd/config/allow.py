"""The settings under `hooks.security_validator.allow`."""

from msgspec import Struct


class Allow(Struct, frozen=True):
    """What the user has said is fine."""

    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
