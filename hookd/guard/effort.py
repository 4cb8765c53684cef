"""The bound on one inspection's work.

Loops, functions and `eval` let a short script stand for a very long one. Work is counted in steps,
about one per command, and not in time, so that the same input always gets the same verdict.
"""

import contextlib
import sys
from collections.abc import Iterable, Iterator

from hookd.guard.courtesy import Courtesy
from hookd.guard.marks import UNKNOWN

# The allowance grows with the text, so that a short command is always judged quickly.
_BASE_STEPS = 10_000
_STEPS_PER_CHARACTER = 4
_MAX_STEPS = 150_000
# Wrappers, nested scripts and function calls inside one another.
MAX_NESTING = 32
_CHARACTERS_PER_STEP = 256
_EARLY_STEPS = 500
_MAX_STEPS_OF_A_FILE = 20_000


class ExhaustedError(Exception):
    """The inspection has used all its steps."""


class OverQuotaError(Exception):
    """The inspection is more work than its caller has time for."""


class Effort:
    def __init__(self, quota: int | None) -> None:
        """A `quota` changes no verdict: past it there is none."""
        self.quota, self._has_quota = quota or sys.maxsize, bool(quota)
        self._courtesy = None if quota else Courtesy()
        self._floor = 0
        self.limit = sys.maxsize  # File tools are bounded by their input.
        self.steps = self.nesting = 0
        self.cut_short = False

    def begin(self, script: str) -> None:
        self.limit = min(_BASE_STEPS + _STEPS_PER_CHARACTER * len(script), _MAX_STEPS)
        self.quota -= self.steps + len(script) // 64
        self.steps = self.nesting = 0
        self.spend(0)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.quota:
            raise OverQuotaError
        if self.steps > self.limit:
            raise ExhaustedError
        if self._courtesy:
            self._courtesy.give_way()

    def give_way(self) -> None:
        """Within long work that spends no steps."""
        if self._courtesy:
            self._courtesy.give_way()

    def take_time(self) -> None:
        """Before work that no quota covers, such as running git."""
        if self._has_quota:
            raise OverQuotaError

    @contextlib.contextmanager
    def apart(self, text: str) -> Iterator[None]:
        """A file has steps of its own, so that a long one hides nothing that follows it."""
        allowed = min(_BASE_STEPS + len(text) // 4, _MAX_STEPS_OF_A_FILE, _MAX_STEPS - self.steps)
        left, self.limit = self.limit - self.steps, self.steps + allowed
        floor, self._floor = self._floor, self.steps
        try:
            yield
        finally:
            self.limit, self._floor = self.steps + left, floor

    def spend_on(self, text: str) -> None:
        if len(text) >= _CHARACTERS_PER_STEP:
            self.spend(len(text) // _CHARACTERS_PER_STEP)

    @property
    def is_early_in_a_file(self) -> bool:
        return self.steps - self._floor < _EARLY_STEPS

    def allows_repeat(self) -> bool:
        """Loops, braces and functions get half the steps, so that the rest is still followed."""
        allowed = self.steps < (self._floor + self.limit) // 2
        self.cut_short |= not allowed
        return allowed

    def each(self, values: Iterable[str]) -> Iterator[str]:
        """The distinct values of a loop. One unknown value stands for those that are too many."""
        for number, value in enumerate(dict.fromkeys(values)):
            if number and not self.allows_repeat():
                yield UNKNOWN
                return
            yield value
