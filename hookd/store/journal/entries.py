"""What the journal holds. Every text in it has been redacted."""

from collections.abc import Callable
from functools import cache
from itertools import repeat
from operator import attrgetter

import msgspec
from msgspec import Struct

from hookd.events import ANSWER_WORDS, UsersAnswer


class CommandRun(Struct, frozen=True):
    command: str
    exit_status: int | None = None
    """None where the host does not say."""
    duration_ms: int | None = None
    error: str | None = None
    """The end of its output, if it failed."""
    call_id: str = ""

    @property
    def failed(self) -> bool:
        return bool(self.exit_status) or self.error is not None


class Intervention(Struct, frozen=True):
    decision: str
    """ask, block, alert or approved; `not inspected` if that never reached the agent."""
    rule: str
    command: str
    call_id: str = ""
    answer: UsersAnswer = ""
    """The user's, to an ask."""

    @property
    def outcome(self) -> str:
        return f"{self.decision}, {ANSWER_WORDS[self.answer]}" if self.answer else self.decision


class _Entry(Struct, frozen=True, kw_only=True, tag_field="type"):
    v: int = 1
    id: str
    timestamp: str
    """When it ended. The journal is in this order."""
    started: str
    session_id: str
    host: str
    project: str
    summary: str


class Turn(_Entry, frozen=True, kw_only=True, tag="turn"):
    """A prompt, and what the agent did about it."""

    turn: int
    prompt: str
    commands: tuple[CommandRun, ...] = ()
    files_changed: tuple[str, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    complete: bool = True
    """False if no Stop was seen: it was interrupted, is still going, or continues in the next."""


class ChatEnd(_Entry, frozen=True, kw_only=True, tag="session"):
    turn_count: int
    reason: str = ""


Entry = Turn | ChatEnd
decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


def mentions(record: object, text: str) -> bool:
    """Whether any text in an entry or a step holds `text`, in any letter case."""
    return _holds(record, text.lower())


def _holds(value: object, wanted: str) -> bool:
    if isinstance(value, str):
        return wanted in value.lower()
    if isinstance(value, Struct):
        value = _texts_of(type(value))(value)
    return isinstance(value, tuple) and any(map(_holds, value, repeat(wanted)))


@cache
def _texts_of(kind: type[Struct]) -> Callable[[Struct], object]:
    bookkeeping = {"v", "id", "call_id", "timestamp", "started", "kind", "host", "answer"}
    return attrgetter(*(name for name in kind.__struct_fields__ if name not in bookkeeping))
