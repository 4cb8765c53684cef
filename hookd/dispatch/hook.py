"""The one interface that built-in hooks and plugins share."""

from collections.abc import Iterable
from enum import StrEnum
from typing import ClassVar

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.record import CallRecord
from hookd.errors import explain
from hookd.events import EventKind
from hookd.protocol.rpc import Method
from hookd.store.problems import Problems
from hookd.support.log import log


class Severity(StrEnum):
    """What it means when a hook fails. In every case the hooks after it still run."""

    FATAL = "fatal"
    """The call went unchecked: the user is told, and `strict_mode` blocks it."""
    WARNING = "warning"
    """Something may have been lost: the user is told, and the agent carries on."""
    INFO = "info"
    """Only the log hears of it."""


class Hook:
    """Has the method of its phase. Every method runs on the event loop, and bounds its waits."""

    name: ClassVar[str]
    job: ClassVar[str] = ""
    """What it does, to go before "failed" in a message to the user."""
    severity: Severity = Severity.WARNING
    sees_probes: ClassVar[bool] = False
    """It leaves no trace, so the doctor's made-up events may reach it."""
    events: frozenset[EventKind] = frozenset()
    """What it is called for. A hook that is switched off leaves it empty."""

    def configure(self, configuration: Configuration) -> None:
        """Take up the settings: once before any event, and again whenever they change."""

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        raise NotImplementedError

    async def prepare(self, call: Call, context: str) -> str:
        """Get ready for what is about to happen. Returns the context for the model."""
        raise NotImplementedError

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        raise NotImplementedError

    def watched(self) -> Iterable[str]:
        """The folders in which a change calls for `refresh`."""
        return ()

    async def refresh(self) -> None:
        """Catch up with the disk. The daemon calls it at its start, on changes and periodically."""

    async def tick(self) -> None:
        """Notice what no event tells. Every second or two, so it must cost next to nothing."""

    def methods(self) -> dict[str, Method]:
        """What it adds to the socket API. Asked once, at the start."""
        return {}

    async def finish(self) -> None:
        """Before a stop, while events are still answered: let work in progress end."""

    async def close(self) -> None:
        """Finish up before the process exits."""

    def failed(self, error: Exception, problems: Problems) -> None:
        """The one error boundary: whatever a hook raises ends here."""
        write = {Severity.FATAL: log.error, Severity.WARNING: log.warning, Severity.INFO: log.info}
        write[self.severity]("hook failed", hook=self.name, severity=self.severity, error=error)
        if self.severity is Severity.WARNING:
            problems.report(self.name, f"{self.job} failed: {explain(error)}")
