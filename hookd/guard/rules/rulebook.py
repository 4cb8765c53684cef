"""The rules in force: the shipped packs, the user's own, and a project's on top."""

import copy
import re
from collections.abc import Iterator

from msgspec.structs import astuple

from hookd.config.document import KeyPath, suggest
from hookd.config.security import KEY, Rule, SecuritySettings
from hookd.errors import SettingError
from hookd.events import Tier
from hookd.guard.naming import name_of
from hookd.guard.paths.protected import Protection
from hookd.guard.rules import packs
from hookd.guard.rules.matching import Index, Matcher, Search
from hookd.guard.rules.patterns import BUDGET, Pattern

_PATTERN_TIERS = {"blocked": Tier.BLOCK, "confirm": Tier.CONFIRM, "alert": Tier.ALERT}


class Rulebook:
    """Compiles `settings`, raising SettingError. With a `base`, they can only tighten it.

    `folder` is where a project's relative `protect` patterns start.
    """

    def __init__(
        self, settings: SecuritySettings, base: "Rulebook | None" = None, folder: str = ""
    ) -> None:
        self.strict: bool = settings.strict_mode or bool(base and base.strict)
        self.weighs_losses: bool = base.weighs_losses if base else settings.weigh_losses
        self.own_rules: dict[str, Rule] = dict(base.own_rules) if base else {}
        self.patterns: list[tuple[Rule, Search]] = list(base.patterns) if base else []
        self.protections: list[Protection] = list(base.protections) if base else []
        if settings.protect:
            self.protections.append(Protection(settings.protect, folder))
        self._room: int = base._room if base else 0
        self._tiers: dict[str, Tier] = dict(base._tiers) if base else {}
        self._indexes: list[Index] = [*(base._indexes if base else ()), Index()]
        self._packs = packs.packs_by_program()
        self._programs: set[str] = set(base._programs) if base else set()
        self.on_tools: list[Matcher] = list(base.on_tools) if base else []
        """The rules that are on a tool's arguments, and not on a command."""
        ids: set[str] = set()
        for number, rule in enumerate(settings.rules):
            key = *KEY, "rules", number
            if rule.id in ids or packs.shipped_rule(rule.id):
                fix = "to re-tier it use `tiers`"
                raise SettingError((*key, "id"), f"another rule has this id; {fix}")
            ids.add(rule.id)
            if self.own_rules.get(rule.id) != rule:  # The user may have included this very file.
                self._add_rule(rule, key)
        for name, tier in _PATTERN_TIERS.items():
            for number, entry in enumerate(getattr(settings.patterns, name)):
                pattern, tool = (entry, ()) if isinstance(entry, str) else astuple(entry)
                reason = f"It matches the pattern `{pattern}`."
                rule = Rule(f"patterns.{name}", tier, reason, tool=tool)
                search = self._compile(pattern, (*KEY, "patterns", name, number))
                self.patterns.append((rule, search))
        for rule_id, tier in settings.tiers.items():
            current = self.tier(self.named(rule_id))
            self._tiers[rule_id] = max(tier, current) if base else tier

    def joined(self, other: "Rulebook") -> "Rulebook":
        """The rules of two projects at once, each at its stricter tier."""
        if other is self:
            return self
        both = copy.copy(self)
        both.strict = self.strict or other.strict
        both.own_rules = other.own_rules | self.own_rules
        both.patterns = list({each[1]: each for each in (*self.patterns, *other.patterns)}.values())
        both.protections = list(dict.fromkeys([*self.protections, *other.protections]))
        both._indexes = list(dict.fromkeys([*self._indexes, *other._indexes]))
        both._programs = self._programs | other._programs
        both.on_tools = list(dict.fromkeys([*self.on_tools, *other.on_tools]))
        raised = {key: max(tier, self._tiers.get(key, tier)) for key, tier in other._tiers.items()}
        both._tiers = self._tiers | raised
        return both

    @property
    def is_slow(self) -> bool:
        """Whether its patterns are too large to be kept, so that some are compiled for each use."""
        return self._room > BUDGET

    def tier(self, rule: Rule) -> Tier:
        tier = self._tiers.get(rule.id, rule.tier)
        # Lowering a rule leaves a project's namesake of it as it is.
        is_namesake = tier < rule.tier and self.own_rules.get(rule.id, rule) != rule
        return rule.tier if is_namesake else tier

    def has_set_tier(self, rule: Rule) -> bool:
        """Whether the user or a project has chosen it."""
        return rule.id in self._tiers

    def is_shipped(self, rule: Rule) -> bool:
        return packs.shipped_rule(rule.id) is not None

    def ships_rules_for(self, program: str) -> bool:
        return program in self._packs

    def knows(self, program: str) -> bool:
        return program in self._packs or program in self._programs

    def fitting(self, program: str, words: list[str], stdin: str) -> Iterator[Rule]:
        """The declarative rules that fire on a command."""
        for index in (*self._indexes, *map(packs.pack_index, self._packs.get(program, ()))):
            yield from index.fitting(program, words, stdin)

    def every_rule(self) -> list[Rule]:
        """Shipped rules, then the user's, with their examples."""
        shipped = [rule for name in packs.PROGRAMS for rule in packs.read_pack(name).rules]
        return [*shipped, *self.own_rules.values()]

    def named(self, rule_id: str) -> Rule:
        if rule := self.own_rules.get(rule_id) or packs.shipped_rule(rule_id):
            return rule
        hint = suggest(rule_id, (rule.id for rule in self.every_rule()))
        hint = hint if hint.endswith("?") else "`hookctl rules` lists them"
        raise SettingError((*KEY, "tiers", rule_id), f"no rule has this id; {hint}")

    def _add_rule(self, rule: Rule, key: KeyPath) -> None:
        _check_shape(rule, key)
        searches = {
            pattern: self._compile(pattern, (*key, field))
            for field in ("matches", "unless_matches")
            if (pattern := getattr(rule, field))
        }
        self.own_rules.setdefault(rule.id, rule)  # If the base has the id too, both rules apply.
        self._indexes[-1].add(matcher := Matcher(rule, searches.__getitem__))
        self._programs.update(map(name_of, rule.program))
        if not rule.program:
            self.on_tools.append(matcher)

    def _compile(self, source: str, key: KeyPath) -> Search:
        if not source:
            raise SettingError(key, "an empty pattern would match every command; remove it")
        try:
            pattern = Pattern(source)
        except ValueError as error:
            raise SettingError(key, str(error)) from None
        self._room += pattern.room
        return pattern


def _check_shape(rule: Rule, key: KeyPath) -> None:
    if not re.fullmatch(r"[\w.-]+", rule.id):
        raise SettingError((*key, "id"), "use letters, digits, dots and dashes, like `team.deploy`")
    if not rule.program and not (
        rule.tool and not rule.subcommand + rule.flags + rule.unless_flags
    ):
        fix = "give it, or only `tool` and `matches`; to match any command, use `patterns`"
        raise SettingError(key, f"`program` is missing; {fix}")
    flag = r"-[^\s|=,]+(\|-[^\s|=,]+)*"
    for field, shape, fix in (
        ("program", r"[^\s/|*,]+", "give a bare name, or a list such as [npm, yarn]"),
        ("subcommand", r"[^\s,-][^\s,]*( +[^\s,-][^\s,]*)*", "give words; options go in `flags`"),
        ("flags", flag, "write an option as `--force` or `-f|--force`; values go in `matches`"),
        ("unless_flags", flag, "write an option as `--check` or `-n|--check`"),
    ):
        for number, value in enumerate(getattr(rule, field)):
            if not re.fullmatch(shape, value):
                raise SettingError((*key, field, number), f"{value!r} can never match; {fix}")
