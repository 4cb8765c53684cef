"""The settings of the guard: `hooks.security_validator`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from hookd.config.allow import Allow
from hookd.events import Tier

KEY = ("hooks", "security_validator")
"""Where these settings stand in the file: the start of a SettingError's key."""


class ToolPattern(Struct, frozen=True):
    """One that is searched for in the arguments of these tools, and nowhere else."""

    pattern: str
    tool: tuple[str, ...]


class Patterns(Struct, frozen=True):
    """The user's regular expressions, by tier."""

    blocked: tuple[str | ToolPattern, ...] = ()
    confirm: tuple[str | ToolPattern, ...] = ()
    alert: tuple[str | ToolPattern, ...] = ()


class Examples(Struct, frozen=True):
    """Commands on which a rule must fire, and commands on which it must not."""

    match: tuple[str, ...] = ()
    no_match: tuple[str, ...] = ()


class Rule(Struct, frozen=True):
    """One rule, shipped or the user's. It fires when every condition that it gives holds."""

    id: str
    tier: Tier
    reason: str
    safer: str = ""
    program: tuple[str, ...] = ()
    """Any of these. A shipped rule without one is fired by Python code."""
    subcommand: tuple[str, ...] = ()
    """Any of these runs of leading words. A word may be a glob or `a|b`; `**` is any words."""
    flags: tuple[str, ...] = ()
    """All of these. `-f|--force` is either spelling."""
    unless_flags: tuple[str, ...] = ()
    matches: str = ""
    """A regular expression to find in the arguments, or in text known to be piped in."""
    unless_matches: str = ""
    examples: Examples = Examples()
    tool: tuple[str, ...] = ()
    """Any of these names or globs. Without `program`, the rule is on the tool's arguments."""


class SecuritySettings(Struct, frozen=True):
    enabled: bool = True
    strict_mode: bool = False
    patterns: Patterns = Patterns()
    rules: tuple[Rule, ...] = ()
    tiers: dict[str, Tier] = field(default_factory=dict)
    """Another tier for a rule, by id. `pass` switches the rule off."""
    allow: Allow = Allow()
    always_use_codes: bool = False
    """Confirm with a one-time code even where the agent could ask."""
    native_prompt: bool = False
    """Let the agent ask even if one of its flags, such as --trust-all-tools, would answer."""
    audit_retention: Annotated[int, Meta(ge=0)] = 90
    """Days; 0 keeps everything."""
    weigh_losses: bool = True
    """False judges by the rules alone, whatever would be lost."""
    include: tuple[str, ...] = ()
    """Policy files, whose rules apply beneath these."""
    protect: tuple[str, ...] = ()
    """Paths that are changed only with the user's consent, as lines of `.gitignore`."""


class Layer(Struct, frozen=True):
    """What one file says, for telling where a rule or a tier comes from."""

    kind: Literal["user", "include", "project"]
    path: str
    settings: SecuritySettings
