"""What the stores have in common: a change, its cause, its diff and its expiry."""

import time
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple, TypeVar

from hookd.paths import Paths
from hookd.store import clock
from hookd.support import timestamps
from hookd.support.text import decode_text

T = TypeVar("T", bound=Hashable)
Kind = Literal["added", "changed", "deleted", "restored", "saved"]
PRUNE_SECONDS = 3600


class Cause(NamedTuple):
    session_id: str | None = None
    tool: str | None = None
    change: Kind | None = None


def kind_of(*, existed: bool, exists: bool) -> Kind:
    return "deleted" if not exists else "changed" if existed else "added"


def likeliest(suspects: Iterable[tuple[int, T]]) -> set[T]:
    """Those with the strongest claim on a change. If they are several, its cause is uncertain."""
    claims = list(suspects)
    strongest = max((strength for strength, _ in claims), default=0)
    return {suspect for strength, suspect in claims if strength == strongest}


def diff(old: bytes, new: bytes, old_name: str, new_name: str) -> list[str]:
    """The lines of a unified diff. There are none for binary data."""
    import difflib  # only hookctl needs it

    try:
        before, after = (_lines(decode_text(data)) for data in (old, new))
    except ValueError:
        return []
    return list(difflib.unified_diff(before, after, old_name, new_name, lineterm=""))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def kept_since(days: int, paths: Paths) -> float:
    """The time before which history has expired, even if the clock is wrong. With 0, none does."""
    retention = days * timestamps.DAY
    return max(clock.believed(paths, retention) - retention, 0) if days else 0


class Pruning:
    """Says when it is time to look for what has expired: at first, and then hourly."""

    def __init__(self) -> None:
        self._next = 0.0

    def is_due(self) -> bool:
        if is_due := time.monotonic() >= self._next:
            self._next = time.monotonic() + PRUNE_SECONDS
        return is_due
