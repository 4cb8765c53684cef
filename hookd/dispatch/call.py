"""An event on its way through the hooks, and the ruling on it."""

import time

from msgspec import Struct, field
from msgspec.structs import replace

from hookd.config.allow import Allowed
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.tool_calls import ToolCall
from hookd.events import NO_OBJECTION, Decision, Event, Outcome, Tier, Tool, combine
from hookd.hosts.dialect import Dialect
from hookd.store.approvals import Question
from hookd.store.chats import INSIDE_HOOK_VARIABLE, Caller, Chat
from hookd.store.inbox import Note

TIERS = {Decision.ASK: Tier.CONFIRM, Decision.BLOCK: Tier.BLOCK}
DECISIONS = {tier: decision for decision, tier in TIERS.items()}


class Call(Struct, frozen=True):
    id: str
    """The request's, which is the same in the daemon and in the fallback."""
    event: Event
    dialect: Dialect
    caller: Caller
    chat: Chat
    configuration: Configuration
    tool_call: ToolCall | None
    is_task: bool = False
    """It is a prompt, and neither the host's own nor an approval."""
    is_approval: bool = False
    """It is a prompt that is meant as one, whether or not it works."""
    received: float = field(default_factory=time.monotonic)
    waited: int = 0
    """Seconds that the agent had waited before that, as for a daemon that then died."""
    size: int = 0
    """Of the payload, in bytes."""
    changed: list[str] = []
    """The files that undo saw the tool call or the turn change, for the record."""
    lines: list[tuple[int, int]] = []
    """At a stop, if undo could count them: how many lines the turn added, and removed."""
    is_derived: bool = False
    """The daemon made the event up, so nobody waits for the answer."""
    original: Tool | None = None
    """The call that the agent made, once a plugin's rewrite has taken its place in the event."""

    @property
    def is_nested(self) -> bool:
        """From an agent that a hook started. Running hooks for it could go on for ever."""
        return self.chat.nested or self.caller.env.get(INSIDE_HOOK_VARIABLE) is not None

    def rewritten(self, tool: Tool) -> "Call":
        if self.tool_call:
            self.tool_call.goes_by(tool)
        dialect, event = self.dialect, replace(self.event, tool=tool)
        if dialect.ask_voids_rewrite:
            dialect = replace(dialect, can_ask=False)
        return replace(self, event=event, dialect=dialect, original=self.event.tool)


class Ruling(Struct, frozen=True):
    outcome: Outcome = NO_OBJECTION
    tier: Tier = Tier.PASS
    why: str = ""
    """The reason, without the guard's quote of the command, in which variables are filled in."""
    uninspected: str = ""
    """Why the call was not checked in full."""
    offered_code: bool = False
    approved: bool = False
    """The call passes because the user gave its code."""
    granted: tuple[Question, ...] = ()
    """What this prompt approved."""
    no_rule_applies: bool = False
    hand_over: bool = False
    """A check was left out that a fresh process may be able to make."""
    notice: str = ""
    """For the user, if the call runs: what it destroys."""
    rewritten: Tool | None = None
    """The call that runs, if the host takes up the outcome's `updated_input`."""
    notes: tuple[Note, ...] = ()
    """What plugins have said that is not yet in the outcome."""
    topics: frozenset[str] = frozenset()
    """What they have just looked at, so that their earlier notes on it are outdated."""
    remedies: tuple[Allowed, ...] = ()
    """The allowances that would together keep the guard from asking."""
    paused: bool = False
    """The guard would have asked, but for `hookctl pause`."""

    @property
    def blocked(self) -> bool:
        return self.outcome.decision is Decision.BLOCK

    def joined(self, outcome: Outcome) -> "Ruling":
        tier = max(self.tier, TIERS.get(outcome.decision, Tier.PASS))
        why = outcome.reason if tier > self.tier else self.why
        return replace(self, outcome=combine(self.outcome, outcome), tier=tier, why=why)
