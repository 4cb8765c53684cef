"""What the guard answers."""

from collections.abc import Iterable, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from hookd.config.allow import Allowed
from hookd.events import Tier
from hookd.guard.effects import Effects
from hookd.guard.marks import legible
from hookd.guard.stakes import NO_HIT, Hit, Stake
from hookd.support.text import printable

MAX_REMEDIES = 20
_MAX_SUBJECT = 160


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
    no_rule_applies: bool = False
    """It is a tool of which the guard knows nothing to judge."""
    script: str = ""
    """The file in which the rule fired, if it was not on the command line."""
    stake: str = ""
    """What would be lost, such as "would discard your uncommitted changes in a.py"."""
    notice: str = ""
    """For the user, when the call passes because undo has a copy of what it destroys."""
    firm: Hit = NO_HIT
    stakes: Sequence[Stake] = ()
    """What is left to weigh. No outcome of that is milder than `firm`."""
    settled: Sequence[Hit] = ()
    """The hits of the confirm tier that are not left to weigh."""

    @property
    def asks(self) -> list[Hit]:
        """Every hit that asks, and not only the one that is named."""
        hits = *self.settled, *(stake.hit for stake in self.stakes)
        return [hit for hit in hits if hit.tier is Tier.CONFIRM]

    def remedies(self) -> tuple[Allowed, ...]:
        """The allowances that would together let it pass. None if there are no such."""
        found = dict.fromkeys(hit.remedy for hit in self.asks)
        if self.tier is not Tier.CONFIRM or None in found or len(found) > MAX_REMEDIES:
            return ()
        stored = dict.fromkeys(each.stored() for each in found if each)
        return () if None in stored else tuple(filter(None, stored))

    def while_paused(self) -> "Verdict":
        """What a pause lifts comes down to an alert."""
        if self.tier is not Tier.CONFIRM:
            return self
        standing = [hit for hit in self.asks if hit.stands]
        return self.ruled_by(standing) if standing else replace(self, tier=Tier.ALERT)

    def ruled_by(self, hits: Iterable[Hit]) -> "Verdict":
        """The strictest decides. Of equals it is the first, unless another names a stake."""
        hit = max(hits, key=lambda each: (each.tier, bool(each.stake)))
        if not (hit.tier or self.tier):
            return self
        subject = " ".join(legible(hit.subject[:_MAX_SUBJECT]).split())
        return replace(
            self,
            tier=hit.tier,
            rule=hit.rule.id,
            reason=hit.rule.reason,
            safer=hit.rule.safer,
            subject=subject + ("…" if len(hit.subject) > _MAX_SUBJECT else ""),
            stake=hit.stake,
            script=printable(hit.script.removeprefix(f"{self.project}/")),
        )

    @property
    def message(self) -> str:
        """Which rule fired, on what, why, and a safer way.

        A question puts what is at stake first, as Kiro shows only its first 200 characters.
        """
        if not self.rule:
            return ""
        subject = f" on `{self.subject}`" if self.subject else ""
        safer = f" Safer: {self.safer}" if self.safer else ""
        subject += f" in {self.script}" if self.script else ""
        stake = f" It {self.stake}." if self.stake else ""
        if self.tier is Tier.CONFIRM:
            return f"hookd rule {self.rule}:{stake} {self.reason} It fired{subject}.{safer}"
        return f"hookd rule {self.rule} fired{subject}.{stake} {self.reason}{safer}"
