"""Keeping a long inspection, which runs in a thread, out of the way of other chats' checks.

The event loop gives up the interpreter's lock at each system call, and then queues for it behind
any thread that computes. A check makes dozens of such calls.
"""

import time

# Shorter work cannot hold a check up for long, and its own agent is waiting too.
_BEGINS_AFTER = 0.005
_BETWEEN_LOOKS = 0.0001  # A thread's own clock costs a system call.
_NOTICEABLE = 0.00005
_REST = 0.001
_MAX_RESTS = 2000  # Constant traffic must not use up the time that an inspection has.


class Courtesy:
    """For the thread that makes it."""

    def __init__(self) -> None:
        self._begins = time.thread_time() + _BEGINS_AFTER
        self._rests, self._looks_again = 0, time.monotonic() + _BEGINS_AFTER
        self._waited = _time_not_running()

    def give_way(self) -> None:
        """Rests if this thread has had to wait since the last time, as another then has work."""
        if (now := time.monotonic()) < self._looks_again:
            return
        self._looks_again, waited = now + _BETWEEN_LOOKS, _time_not_running()
        is_wanted = waited - self._waited > _NOTICEABLE and self._rests < _MAX_RESTS
        if is_wanted and time.thread_time() > self._begins:
            self._rests += 1
            time.sleep(_REST)
            waited = _time_not_running()
        self._waited = waited


def _time_not_running() -> float:
    return time.monotonic() - time.thread_time()
