"""What the guard answers."""

from collections.abc import Sequence

from msgspec import Struct, field

from hookd.events import Tier
from hookd.guard.effects import Effects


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
    commands: Sequence[Sequence[str]] = ()
    """What it would run, with `marks` for what only running would tell."""
    effects: Effects = field(default_factory=Effects)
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
