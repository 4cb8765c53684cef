"""Included policies beneath the user's own settings, as one set of settings.

The user chose to include a policy, but somebody else edits it. So it may quieten a rule that asks,
and nothing more.
"""

from collections.abc import Sequence

from msgspec.structs import astuple, replace

from hookd.config.security import Layer, Patterns, SecuritySettings
from hookd.events import Tier
from hookd.guard.paths.protected import PROTECTED
from hookd.guard.rules.allowance import may_be_lifted
from hookd.guard.rules.packs import shipped_rule

_OF_A_POLICY = "rules", "patterns", "tiers", "protect", "strict_mode", "include"


def permitted(policy: SecuritySettings) -> SecuritySettings:
    """Without what only the user may set."""
    kept = SecuritySettings(**{key: getattr(policy, key) for key in _OF_A_POLICY})
    tiers = {rule: tier for rule, tier in policy.tiers.items() if tier >= _lowest(rule)}
    return replace(kept, tiers=tiers)


def _lowest(rule_id: str) -> Tier:
    rule = shipped_rule(rule_id)
    if rule and (rule.tier is Tier.BLOCK or rule_id == PROTECTED or not may_be_lifted(rule_id)):
        return rule.tier
    return Tier.PASS


def stray_tiers(settings: SecuritySettings, beneath: Sequence[Layer]) -> list[str]:
    """The ids under `tiers` that no rule has."""
    known = {
        rule.id for each in (settings, *(it.settings for it in beneath)) for rule in each.rules
    }
    return [each for each in settings.tiers if each not in known and not shipped_rule(each)]


def merged(layers: Sequence[Layer]) -> SecuritySettings:
    """The last one wins. Its rules and patterns come first, so that an error's index is its own."""
    result = layers[0].settings
    for above in (layer.settings for layer in layers[1:]):
        ids = {rule.id for rule in above.rules}
        patterns = zip(astuple(above.patterns), astuple(result.patterns), strict=True)
        result = replace(
            above,
            strict_mode=above.strict_mode or result.strict_mode,
            rules=(*above.rules, *(rule for rule in result.rules if rule.id not in ids)),
            patterns=Patterns(*(upper + lower for upper, lower in patterns)),
            tiers={id: tier for id, tier in result.tiers.items() if id not in ids} | above.tiers,
            protect=result.protect + above.protect,
        )
    return result
