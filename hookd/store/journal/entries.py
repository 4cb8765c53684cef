"""What the journal holds. Every text in it has been redacted."""

from collections.abc import Callable
from functools import cache
from itertools import repeat
from operator import attrgetter
from typing import Literal

import msgspec
from msgspec import Struct

from hookd.events import ANSWER_WORDS, UsersAnswer

Unfinished = Literal["", "interrupted", "unclear", "unreported", "open"]
"""Why a call that hookd let pass did not run to its end, as far as is known.

`unclear`: the host asked the user's permission, or may have. `unreported`: the agent went on
without a word of it. `open`: the entry was made while it could still end.
"""
UNFINISHED_WORDS: dict[Unfinished, str] = {
    "": "",
    "interrupted": "interrupted",
    "unclear": "interrupted or declined",
    "unreported": "not reported back",
    "open": "running or interrupted",
}


class CommandRun(Struct, frozen=True):
    command: str
    exit_status: int | None = None
    """None where the host does not say."""
    duration_ms: int | None = None
    error: str | None = None
    """The end of its output, if it failed."""
    call_id: str = ""
    unfinished: Unfinished = ""

    @property
    def failed(self) -> bool:
        return (bool(self.exit_status) or self.error is not None) and not self.unfinished

    @property
    def state(self) -> str:
        """In words; none if all went well."""
        return "failed" if self.failed else UNFINISHED_WORDS[self.unfinished]


class ToolUse(Struct, frozen=True):
    """A turn's calls of one tool that runs no command."""

    name: str
    """As the host spells it."""
    calls: int = 1
    failed: int = 0
    unfinished: Unfinished = ""
    """Of the last call that was."""
    routine: bool = False
    """It is one of the host's own, for reading, searching, planning or editing."""


class Intervention(Struct, frozen=True):
    decision: str
    """ask, block, alert, approved or paused; `not inspected` if that never reached the agent."""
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
    repository: str = ""
    """The main work tree of the project's repository. Empty outside git, and in older entries."""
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
    continued: bool = False
    """It carries on the turn of the chat's entry before."""
    tools: tuple[ToolUse, ...] = ()
    commits: tuple[str, ...] = ()
    """Their subjects."""
    pull_requests: tuple[str, ...] = ()
    """The links to those that it opened."""
    lines_added: int | None = None
    lines_removed: int | None = None
    """None where they could not all be counted."""
    reply: str = ""
    """The start of the agent's last words, where the host sends them."""

    @property
    def did_something(self) -> bool:
        return bool(self.commands or self.tools or self.files_changed or self.interventions)


class ChatEnd(_Entry, frozen=True, kw_only=True, tag="session"):
    turn_count: int
    reason: str = ""


Entry = Turn | ChatEnd
decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


def mentions(record: object, text: str) -> bool:
    """Whether any text in an entry or a step holds `text`, in any letter case."""
    return _holds(record, text.lower())


def _holds(value: object, wanted: str) -> bool:
    if isinstance(value, Struct):
        value = _texts_of(type(value))(value)
    if isinstance(value, str):
        return wanted in value.lower()
    return isinstance(value, tuple) and any(map(_holds, value, repeat(wanted)))


@cache
def _texts_of(kind: type[Struct]) -> Callable[[Struct], object]:
    bookkeeping = {"v", "id", "call_id", "timestamp", "started", "kind", "host", "answer"}
    bookkeeping |= {"unfinished", "begins", "ends", "asked", "amends"}
    return attrgetter(*(name for name in kind.__struct_fields__ if name not in bookkeeping))
