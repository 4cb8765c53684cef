"""One way of finding secrets.

Time is linear in the length of the text as long as every rule keeps to this: whatever it reads
without a bound, it either consumes or cannot read again from a later start.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hookd.support.redact.values import Span, compiled, inside_quotes, value_at

LONG_WORD = "\0long word"
"""Stands among the hints for a run of letters and digits that is long enough to be a token."""
_LONG_RUN = b"x" * 16
_RUNS = bytes(ord("x" if chr(byte).isalnum() or chr(byte) in "_-" else " ") for byte in range(256))


def has_long_word(text: str) -> bool:
    return _LONG_RUN in text.encode("ascii", "ignore").translate(_RUNS)


class Rule(NamedTuple):
    hints: str
    """Separated by `|`. The rule runs only on text that holds one, and most text holds none."""
    finder: str | Callable[[str], Iterator[Span]]
    """A pattern's group, if it has one, is the secret. If not, it is the value that follows."""
    needs: tuple[str, ...] = ("",)
    """The text must hold one of these too."""

    def find(self, text: str) -> Iterator[Span]:
        if not isinstance(self.finder, str):
            yield from self.finder(text)
            return
        search = compiled(self.finder).search
        position = 0
        while found := search(text, position):
            position = found.end()
            if found.lastindex:
                yield found.span(found.lastindex)
            elif value := value_at(text, position):
                position = value.end()
                yield inside_quotes(value)
