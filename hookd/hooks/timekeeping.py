"""Has each jump of the clock noted, however soon the clock comes back."""

import time

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook, Severity
from hookd.dispatch.record import CallRecord
from hookd.events import EventKind
from hookd.paths import Paths
from hookd.store import clock
from hookd.support.threads import ThreadPool


class Timekeeping(Hook):
    name = "timekeeping"
    severity = Severity.INFO
    events = frozenset({EventKind.USER_PROMPT_SUBMIT, EventKind.STOP, EventKind.SESSION_END})
    """Those that date a turn. Between them, the refreshes look often enough."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool("noting the time", timeout=1)
        self._offset = 0.0

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        if abs(time.time() - time.monotonic() - self._offset) > clock.JUMP_SECONDS:
            await self.refresh()

    async def refresh(self) -> None:
        self._offset = time.time() - time.monotonic()
        await self._pool.run(clock.read, self._paths)
