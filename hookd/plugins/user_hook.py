"""One of the user's hooks, checked and ready to run, and what came of running it."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hookd.config.document import suggest
from hookd.config.plugins import Declaration
from hookd.errors import HookdError
from hookd.events import NO_OBJECTION, EventKind, Outcome
from hookd.hosts import DIALECTS
from hookd.hosts.hook_formats import FILE_TRIGGERS
from hookd.plugins.matching import Filter
from hookd.plugins.warm import WarmPlugin
from hookd.support import redact

D = TypeVar("D", bound=Declaration)

MAX_TIMEOUT = 3600
_MAX_DETAIL = 400


def _spelling(event: str) -> str:
    return re.sub("[_ -]", "", event).lower()


_EVENTS = {_spelling(kind): kind for kind in EventKind} | {"agentspawn": EventKind.SESSION_START}
# Other agents' events, which a plugin written for them may well declare.
_ARAWNS = "SubagentStarted", "SubagentCompleted", "PromptInjectionVerdict"
_UNUSED = (name for each in DIALECTS.values() for name, kind in each.events.items() if not kind)
_FOREIGN = frozenset(map(_spelling, (*_ARAWNS, *_UNUSED))) - _EVENTS.keys()


class Unsupported(HookdError):
    """A hook that is right for another agent, and that hookd does not run."""


class UserHook(Struct, frozen=True, kw_only=True, eq=False):
    plugin: str
    root: Path
    name: str
    event: EventKind
    declared: Declaration
    filter: Filter
    argv: tuple[str, ...] = ()
    """Empty for a Python function."""
    worker: WarmPlugin | None = None
    function: int = 0
    """Which of the worker's functions."""
    any_exit_blocks: bool = False
    """Arawn's rule before a tool, where `on_failure` is not given."""
    dialect: str = ""
    """The payload that it gets, as `kiro-v3`. Empty for the common one."""
    mentions: frozenset[str] = frozenset()
    """Which of the keys that hold paths its code names."""
    parses_transcript: bool = False
    """Its code looks for the lines of a transcript of Claude Code's."""

    def hears(self, kind: EventKind) -> bool:
        return kind in self.filter.kinds

    @property
    def key(self) -> object:
        """The same after the plugins are read again, unless this hook has changed."""
        return self.plugin, self.name, self.declared, self.worker

    @property
    def timeout(self) -> float:
        return min(self.declared.timeout, MAX_TIMEOUT)


class Result(Struct, frozen=True):
    outcome: Outcome = NO_OBJECTION
    failure: str = ""
    """How it failed, in hookd's words: safe for the log."""
    detail: str = ""
    """What it said about that, which may quote the event."""
    exit_code: int | None = None
    title: str | None = None
    was_skipped: bool = False
    """It did not run, through no fault of its own."""
    is_plain: bool = False
    """Its context is whatever it printed, which on most events is only a tool's chatter."""
    ignored: tuple[str, ...] = ()
    """What it asked for that hookd does on no host, in words for the user."""

    @property
    def complaint(self) -> str:
        detail = " ".join(redact.tail(self.detail, _MAX_DETAIL).split())
        return f"{self.failure}: {detail}" if detail else self.failure


def declared_as(kind: type[D], keys: dict[str, Any], *, strict: bool) -> D:
    """Raises HookdError, which names the key."""
    try:
        return msgspec.convert(keys, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise HookdError(str(error).replace("`$.", "`")) from None


def prepare(
    plugin: str,
    root: Path,
    name: str,
    declared: Declaration,
    dialect: str = "",
    file_dialect: str = "",
) -> UserHook:
    """A hook that lacks only what it runs. Raises HookdError, which says what to mend."""
    is_about_files = dialect and declared.event in FILE_TRIGGERS
    event = EventKind.POST_TOOL_USE if is_about_files else _event_named(declared.event)
    if event is EventKind.STATE_CHANGE:  # there is no agent to wait for it, or to wake
        declared = replace(declared, background=True, rewake=False)
    wanted = Filter(event, declared, dialect, file_dialect)
    return UserHook(
        plugin=plugin,
        root=root,
        name=name,
        event=event,
        declared=declared,
        filter=wanted,
        dialect=dialect,
    )


def _event_named(name: str) -> EventKind:
    if _spelling(name) in _FOREIGN:
        raise Unsupported(f"the event {name} is unsupported")
    if (kind := _EVENTS.get(_spelling(name))) is None:
        raise HookdError(f"unknown event {name!r}; {suggest(name, map(str, EventKind))}")
    return kind
