"""The bound on one inspection's work.

Loops, functions and `eval` let a short script stand for a very long one. Work is counted in steps,
about one per command, and not in time, so that the same input always gets the same verdict.
"""

# After this, loops and braces are followed once, with unknown values.
_REPEAT_STEPS = 5_000
# After this, functions and nested scripts are left out, but the script itself is still followed.
_NESTING_STEPS = 50_000
MAX_STEPS = 150_000
# Wrappers, nested scripts and function calls inside one another.
MAX_NESTING = 32
_CHARACTERS_PER_STEP = 256


class ExhaustedError(Exception):
    """The inspection has used all its steps."""


class Effort:
    __slots__ = ("nesting", "steps")

    def __init__(self) -> None:
        self.steps = 0
        self.nesting = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise ExhaustedError

    def spend_on(self, text: str) -> None:
        self.spend(len(text) // _CHARACTERS_PER_STEP)

    @property
    def may_repeat(self) -> bool:
        return self.steps < _REPEAT_STEPS

    @property
    def may_nest(self) -> bool:
        return self.nesting < MAX_NESTING and self.steps < _NESTING_STEPS
