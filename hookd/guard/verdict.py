"""What the guard is asked about, and what it answers."""

from enum import StrEnum

from msgspec import Struct

from hookd.events import Tier


class Access(StrEnum):
    """What is done to a path. File tools read, write and delete; commands do the rest too."""

    READ = "read"
    WRITE = "write"
    APPEND = "append"
    MOVE = "move"
    DELETE = "delete"
    DELETE_TREE = "delete recursively"
    CHMOD = "change permissions"
    CHMOD_TREE = "change permissions recursively"


class Verdict(Struct, frozen=True):
    """The strictest rule that fired, and what the guard saw on the way."""

    tier: Tier = Tier.PASS
    rule: str = ""
    reason: str = ""
    safer: str = ""
    subject: str = ""
    """The command or path on which the rule fired."""
    uninspected: str = ""
    """Why part of the input could not be inspected."""
    commands: tuple[tuple[str, ...], ...] = ()
    paths: tuple[tuple[Access, str], ...] = ()
    project: str = ""
    project_problem: str = ""
    """What is wrong with the project's own settings file."""

    @property
    def message(self) -> str:
        """For the agent: which rule fired, on what, why, and a safer way."""
        if not self.rule:
            return ""
        subject = f" on `{self.subject}`" if self.subject else ""
        safer = f" Safer: {self.safer}" if self.safer else ""
        return f"hookd rule {self.rule} fired{subject}. {self.reason}{safer}"
