"""The one interface that built-in hooks and plugins share."""

import time
from collections.abc import Iterable
from enum import StrEnum
from typing import ClassVar

from msgspec import Struct, field

from hookd.dispatch.configuration import Configuration
from hookd.events import NO_OBJECTION, Event, EventKind, Outcome, Tier, combine
from hookd.hosts.dialect import Dialect
from hookd.protocol.rpc import Method
from hookd.store.approvals import Question
from hookd.store.chats import Caller, Chat
from hookd.store.journal.entries import Entry


class Severity(StrEnum):
    """What it means when a hook fails. In every case the hooks after it still run."""

    FATAL = "fatal"
    """The call went unchecked: the user is told, and `strict_mode` blocks it."""
    WARNING = "warning"
    """Something may have been lost: the user is told, and the agent carries on."""
    INFO = "info"
    """Only the log hears of it."""


class Call(Struct, kw_only=True):
    """One event on its way through the hooks."""

    id: str
    event: Event
    dialect: Dialect
    caller: Caller
    chat: Chat
    received: float = field(default_factory=time.monotonic)
    outcome: Outcome = NO_OBJECTION
    """The answer so far."""
    tier: Tier = Tier.PASS
    uninspected: str = ""
    """Why the guard could not see all of the call."""
    approved: bool = False
    """The call passes because the user gave its code."""
    offered_code: bool = False
    granted: Question | None = None
    """What this prompt approved."""

    def add(self, outcome: Outcome) -> None:
        self.outcome = combine(self.outcome, outcome)


class Extensions:
    """Where the built-in hooks turn to plugins. As it stands here, there are none."""

    async def title(self, call: Call) -> str | None:
        return None

    def journal_entry(self, entry: Entry) -> None:
        pass


class Hook:
    """Every method runs on the event loop. What one raises, the daemon reports and survives."""

    name: ClassVar[str]
    job: ClassVar[str] = ""
    """What it does, to go before "failed" in a message to the user."""
    severity: ClassVar[Severity] = Severity.WARNING
    sees_probes: ClassVar[bool] = False
    """It leaves no trace, so the doctor's made-up events may reach it."""
    events: frozenset[EventKind] = frozenset()
    """What `handle` is called for. A hook that is switched off leaves it empty."""

    def configure(self, configuration: Configuration) -> None:
        """Take up the settings: once before any event, and again whenever they change."""

    async def handle(self, call: Call) -> None:
        """Answer with `call.add`. Every wait must be bounded."""

    def watched(self) -> Iterable[str]:
        """The folders in which a change calls for `refresh`."""
        return ()

    async def refresh(self) -> None:
        """Catch up with the disk. The daemon calls it at its start, on changes and periodically."""

    def methods(self) -> dict[str, Method]:
        """What it adds to the socket API. Asked once, at the start."""
        return {}

    async def finish(self) -> None:
        """Before a stop, while events are still answered: let work in progress end."""

    async def close(self) -> None:
        """Finish up before the process exits."""
