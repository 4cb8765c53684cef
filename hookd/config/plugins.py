"""How a hook is declared, in `hooks.yaml` or in a plugin's `hooks.json`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field


class Declaration(Struct, frozen=True, kw_only=True):
    """When a hook runs and how it is treated."""

    event: str
    matcher: str = ""
    tool_match: str = ""
    match_pattern: str = ""
    condition: str = field(default="", name="if")
    timeout: Annotated[float, Meta(gt=0)] = 600
    """As in Claude Code, which published hooks count on."""
    on_failure: Literal["allow", "block"] | None = None
    background: bool = field(default=False, name="async")
    rewake: bool = field(default=False, name="asyncRewake")
    """It runs in the background, and its objection reaches the model later."""
    rewake_message: str = field(default="", name="rewakeMessage")
    """What the model reads before that objection."""

    @property
    def is_awaited(self) -> bool:
        return not (self.background or self.rewake)


class CommandDeclaration(Declaration, frozen=True, kw_only=True):
    command: str
    args: tuple[str, ...] | None = None
    """With these, `command` is a program and no shell is involved."""
    name: str = ""
    dialect: str = ""
    """Whose payload it expects, where hookd should not work that out."""


class PluginSettings(Struct, frozen=True):
    enabled: bool = True
    disabled: tuple[str, ...] = ()
    """Names of plugins to leave out."""
    hooks: tuple[CommandDeclaration, ...] = ()
