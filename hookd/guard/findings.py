"""What one inspection has seen so far, and the strictest rule that has fired."""

import contextlib
from collections.abc import Iterator

from msgspec.structs import replace

from hookd.config.security import Rule
from hookd.events import Tier
from hookd.guard.effects import Access, Effect, Effects
from hookd.guard.marks import UNKNOWN, legible
from hookd.guard.remedies import FindRemedy
from hookd.guard.rules.allowance import Allowance, may_be_lifted
from hookd.guard.rules.matching import Search
from hookd.guard.rules.packs import shipped_rule
from hookd.guard.rules.rulebook import Rulebook
from hookd.guard.stakes import NO_HIT, Hit, Stake
from hookd.guard.tool_names import ToolName
from hookd.guard.verdict import MAX_REMEDIES, Verdict

_MAX_EFFECTS = 500  # They stay in memory while the call runs.


class Findings:
    def __init__(self, rulebook: Rulebook, allowance: Allowance) -> None:
        self.rulebook = rulebook
        """That of the folder which is being acted on."""
        self._is_strict = rulebook.strict
        self._firm = NO_HIT
        """The strictest of those that no weighing can lower."""
        self._allowance = allowance
        self._asks: dict[object, Hit] = {}
        self._matched: list[tuple[Rule, str]] = []
        """The commands in which a pattern that asks was found."""
        self._uninspected = ""
        self.stakes: list[Stake] = []
        self.fired: set[str] = set()
        self.commands: list[list[str]] = []
        self.effects: dict[Effect, None] = {}
        self.tool_names: tuple[ToolName, ...] = ()
        self.guessed = False
        """A word or a folder is a likely stand-in, so the paths that follow from it may be off."""
        self.unknown_tool = False
        self.no_rule_applies = False
        self.lingers = False

    def hit(
        self,
        rule: Rule | str,
        subject: str,
        lifted: Tier,
        script: str,
        on: FindRemedy | None,
        stands: bool = False,
    ) -> Hit:
        """What it comes to if a rule fires. The user has allowed its subject up to `lifted`."""
        found = shipped_rule(rule) if isinstance(rule, str) else rule
        if found is None:
            raise LookupError(f"no pack has the rule {rule}")
        tier = self.rulebook.tier(found)
        if not may_be_lifted(found.id):
            lifted, stands = Tier.PASS, True
        if tier <= lifted:
            return NO_HIT
        has_remedy = not stands and tier is Tier.CONFIRM and len(self._asks) <= MAX_REMEDIES
        remedy = on(found.id) if on and has_remedy else None
        if remedy and self._allowance.lifts(remedy, found):
            return NO_HIT
        return Hit(found, tier, subject, script=script, remedy=remedy, stands=stands)

    def report(
        self,
        rule: Rule | str,
        subject: str,
        on: FindRemedy | None = None,
        lifted: Tier = Tier.PASS,
        script: str = "",
        stands: bool = False,
    ) -> None:
        if not (isinstance(rule, str) or self.is_for_this_tool(rule)):
            return
        self.fired.add(rule if isinstance(rule, str) else rule.id)
        if (hit := self.hit(rule, subject, lifted, script, on, stands)).tier > self._firm.tier:
            self._firm = hit
        if hit.tier is Tier.CONFIRM:
            self._asks.setdefault(hit.remedy or (hit.rule.id, hit.stands), hit)

    def is_for_this_tool(self, rule: Rule) -> bool:
        return not rule.tool or any(name.fits(rule.tool) for name in self.tool_names)

    @contextlib.contextmanager
    def under(self, rulebook: Rulebook) -> Iterator[None]:
        outer, self.rulebook = self.rulebook, rulebook
        try:
            yield
        finally:
            self.rulebook = outer

    def skip(self, why: str) -> None:
        """Notes that part of the input was not inspected."""
        self._uninspected = self._uninspected or why
        self._is_strict |= self.rulebook.strict

    def match_command(self, text: str, on: FindRemedy, lifted: Tier) -> None:
        """Searches one command for the user's patterns."""
        for rule, search in self._patterns():
            if search(text):
                self.report(rule, text, on, lifted)
                asks = rule.tier is Tier.CONFIRM and lifted < Tier.CONFIRM
                if asks and len(self._matched) < MAX_REMEDIES:
                    self._matched.append((rule, text))

    def match_text(self, text: str, on: FindRemedy) -> None:
        """Searches a call's raw text, but for the commands that have answered for themselves."""
        for rule, search in self._patterns():
            rest = text
            for command in (each for matched, each in self._matched if matched is rule):
                rest = rest.replace(command, "")
            if search(text) and (rest is text or search(rest)):
                self.report(rule, text, on)

    def _patterns(self) -> Iterator[tuple[Rule, Search]]:
        for rule, search in self.rulebook.patterns:
            if rule.tier > self._firm.tier or rule.tier is self._firm.tier is Tier.CONFIRM:
                yield rule, search

    def verdict(self, project: str, project_problem: str) -> Verdict:
        if self._uninspected and self._is_strict:  # All that `strict_mode` means.
            self.report("shell.uninspected", "")
        firm = self._firm
        if firm.rule.id == "shell.uninspected":
            reason = f"{firm.rule.reason} Here, {self._uninspected}."
            firm = replace(firm, rule=replace(firm.rule, reason=reason))
        seen = Verdict(
            uninspected=self._uninspected,
            commands=self.commands,
            effects=Effects(self._kept_effects(), self._is_complete(), self.lingers),
            project=legible(project),
            project_problem=project_problem,
            no_rule_applies=self.no_rule_applies,
            firm=firm,
            stakes=() if firm.tier is Tier.BLOCK else self.stakes,
            settled=tuple(self._asks.values()),
        )
        if not (firm.tier or self.stakes):
            return seen
        return seen.ruled_by([firm, *(stake.hit for stake in self.stakes)])

    def _kept_effects(self) -> tuple[Effect, ...]:
        """Of too many, the changes go first, since undo saves what they name."""
        effects = list(self.effects)
        if len(effects) > _MAX_EFFECTS:
            effects.sort(key=lambda each: each.access is Access.READ)
        return tuple(effects[:_MAX_EFFECTS])

    def _is_complete(self) -> bool:
        if self._uninspected or self.unknown_tool or len(self.effects) > _MAX_EFFECTS:
            return False
        for access, path in self.effects:
            if access is Access.UNKNOWN:
                return False
            if access is not Access.READ and (self.guessed or UNKNOWN in path):
                return False
        return True
