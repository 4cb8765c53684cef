"""What `hookctl rules ID` says about one rule."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from msgspec.structs import asdict

from hookd.cli.output import say
from hookd.config.security import Layer, Rule
from hookd.errors import HookdError
from hookd.events import Tier
from hookd.guard.paths.own_files import INCLUDED
from hookd.guard.paths.protected import PROTECTED
from hookd.guard.rules.allowance import may_be_lifted
from hookd.guard.rules.rulebook import Rulebook
from hookd.paths import Paths

_MAX_SUGGESTED = 6
_EFFECTS = {
    "pass": "switched off",
    "alert": "the call runs, and is logged",
    "confirm": "you are asked",
    "block": "the call is refused",
}
_ORIGINS = {
    "shipped": "shipped with hookd",
    "user": "your settings, {path}",
    "include": "the included {path}",
    "project": "this project's {path}",
}
_CONDITIONS = {
    "tool": ("the tool", " or "),
    "program": ("the program", " or "),
    "subcommand": ("with the words", " or "),
    "flags": ("with the options", " and "),
    "unless_flags": ("but without", " or "),
    "matches": ("with arguments that match", ""),
    "unless_matches": ("unless they match", ""),
    "patterns": ("a call that matches", " or "),
    "paths": ("a change to", " or "),
}


def explanation(
    rule_id: str, rulebook: Rulebook, layers: Sequence[Layer], paths: Paths
) -> dict[str, Any]:
    """`layers` are in the order in which they apply. Raises HookdError for an unknown id."""
    rule = _find(rule_id, rulebook)
    tier = rulebook.tier(rule)
    defining = [layer for layer in layers if _defines(layer, rule)]
    choosing = [layer for layer in layers if layer.settings.tiers.get(rule.id) == tier]
    defined_in = _origin(defining)
    return {
        "id": rule.id,
        "tier": str(tier),
        "tier_from": _origin(choosing) if choosing and rulebook.has_set_tier(rule) else defined_in,
        "default_tier": str(rule.tier),
        "defined_in": defined_in,
        "shipped": rulebook.is_shipped(rule),
        "reason": "It matches one of these patterns." if _patterns(rule, layers) else rule.reason,
        "safer": rule.safer,
        "conditions": _conditions(rule, layers),
        "examples": asdict(rule.examples),
        "to_change": list(_advice(rule, tier, (choosing or defining)[-1:], paths)),
    }


def _find(rule_id: str, rulebook: Rulebook) -> Rule:
    rules = {it.id: it for it in [*rulebook.every_rule(), *(it for it, _ in rulebook.patterns)]}
    word = rule_id.strip(" :`").lower()
    if found := rules.get(rule_id) or rules.get(word):
        return found
    holding = [each for each in rules if word and word in each.lower()]
    near = holding or get_close_matches(word, rules, n=3)
    more = ", …" * (len(near) > _MAX_SUGGESTED)
    hint = f"did you mean {', '.join(near[:_MAX_SUGGESTED])}{more}? " if near else ""
    raise HookdError(f"no rule here has the id {rule_id!r}; {hint}`hookctl rules` lists them")


def _defines(layer: Layer, rule: Rule) -> bool:
    return rule in layer.settings.rules or bool(_patterns(rule, [layer]))


def _patterns(rule: Rule, layers: Sequence[Layer]) -> list[str]:
    """All the patterns of one tier share an id."""
    entries = (
        entry
        for layer in layers
        for name, of_a_tier in asdict(layer.settings.patterns).items()
        for entry in of_a_tier
        if rule.id == f"patterns.{name}"
    )
    return [
        it if isinstance(it, str) else f"{it.pattern} (in {', '.join(it.tool)})" for it in entries
    ]


def _origin(layers: Sequence[Layer]) -> dict[str, str | None]:
    if not layers:
        return {"kind": "shipped", "path": None}
    return {"kind": layers[-1].kind, "path": layers[-1].path}


def _conditions(rule: Rule, layers: Sequence[Layer]) -> dict[str, Any]:
    if patterns := _patterns(rule, layers):
        return {"patterns": patterns}
    if rule.id == PROTECTED:
        return {"paths": [each for layer in layers for each in layer.settings.protect]}
    if rule.id == INCLUDED:
        return {"paths": [layer.path for layer in layers if layer.kind == "include"]}
    return {key: value for key, value in asdict(rule).items() if value and key in _CONDITIONS}


def _advice(rule: Rule, tier: Tier, deciding: Sequence[Layer], paths: Paths) -> Iterator[str]:
    if tier is Tier.CONFIRM and may_be_lifted(rule.id):
        yield "After a false alarm, run `hookctl allow --last`."
    if _patterns(rule, deciding):
        yield "For another tier, move the pattern to another list under `patterns` in its file."
    elif deciding and deciding[0].kind == "project":
        yield f"For another tier, edit {deciding[0].path}, which your settings cannot loosen."
    else:
        other = Tier.ALERT if tier >= Tier.CONFIRM else Tier.CONFIRM
        yield (
            f"For another tier, set `tiers: {{{rule.id}: {other}}}` (pass, alert, confirm or block)"
            f" under hooks.security_validator in {paths.settings}."
        )


def print_explanation(report: dict[str, Any]) -> None:
    tier, origin = report["tier"], report["tier_from"]
    say(f"{report['id']}: {tier} ({_EFFECTS[tier]})")
    is_set = origin != report["defined_in"] or tier != report["default_tier"]
    was = f", as {report['default_tier']}" if is_set else ""
    details = {
        "from": [_ORIGINS[report["defined_in"]["kind"]].format(**report["defined_in"]) + was],
        "tier from": [_ORIGINS[origin["kind"]].format(**origin)] * is_set,
        "why": [report["reason"]],
        "safer": [report["safer"]],
        "matches": list(_in_words(report["conditions"])),
        "fires on": report["examples"]["match"],
        "not on": report["examples"]["no_match"],
        "to change": report["to_change"],
    }
    for label, texts in details.items():
        for number, text in enumerate(filter(None, texts)):
            say(text.strip().replace("\n", " "), f"  {'' if number else label + ':':<11}")


def _in_words(conditions: dict[str, Any]) -> Iterator[str]:
    if not conditions:
        yield "what a call would do, however it is spelt"
    for key, (words, joint) in _CONDITIONS.items():
        if (value := conditions.get(key)) is not None:
            values = [value] if isinstance(value, str) else value
            listed = joint.join(f"`{each}`" for each in values)
            yield f"{words} {listed}" if values else "nothing, as the settings name no such path"
