"""The settings under `hooks.security_validator.allow`."""

from msgspec import Struct


class Allowed(Struct, frozen=True, omit_defaults=True):
    """One rule's question that is not to be asked, on one command, path or tool call.

    With none of the three, it is the whole rule.
    """

    rule: str
    command: str = ""
    path: str = ""
    """A relative one starts at the project."""
    access: str = ""
    """What is done to the path, such as read, write or delete. Without it, anything."""
    tool: str = ""
    input: str = ""
    """What the command is fed or finds in a script, or the tool's arguments."""
    branch: str = ""
    """That which is checked out, for a push that names none."""
    folder: str = ""
    """Where the command runs, if not at the top of the project."""
    project: str = ""
    """Without it, every project."""
    digest: str = ""
    """Of a command, path or input that cannot be shown whole. It counts in their place."""


class Allow(Struct, frozen=True):
    """What the user has said is fine."""

    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    rules: tuple[Allowed, ...] = ()
