"""One adapter per agent: the only code that knows its payloads and its limits."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from hookd.events import Event, EventKind
from hookd.hosts import api, claude, codex, gemini, kiro
from hookd.hosts.dialect import Dialect, Payload, UnknownEvent, text
from hookd.hosts.registration import Registration
from hookd.paths import Paths
from hookd.protocol import frame, piecewise
from hookd.protocol.frame import Request


class Host(Protocol):
    """What each adapter module provides."""

    NAME: str
    TITLE: str
    PROGRAM: str
    AFTER_INSTALL: str
    """A step that only the user can take, or ""."""

    @property
    def DIALECTS(self) -> Sequence[Dialect]:
        """The one in commonest use first."""

    def read(
        self, payload: Payload, request: Request, paths: Paths
    ) -> tuple[Dialect, Event | None]: ...

    def registrations(
        self, paths: Paths, env: Mapping[str, str], shim: Path
    ) -> list[Registration]: ...

    def sample_payload(self, dialect: str, command: str) -> dict[str, Any]: ...


_ADAPTERS: list[Host] = [kiro, claude, codex, gemini]
HOSTS = {host.NAME: host for host in _ADAPTERS}
DIALECTS = {dialect.name: dialect for host in _ADAPTERS for dialect in host.DIALECTS}

_EVENT_NAME = re.compile(rb'"(?:hook_event_name|trigger)"\s{0,9}:\s{0,9}"(\w{1,40})"')


class Unreadable(Exception):
    """A payload that could not be made into an event. The message quotes none of it."""

    def __init__(self, why: str, *, may_be_tool_call: bool) -> None:
        super().__init__(why)
        self.may_be_tool_call = may_be_tool_call


def read(request: Request, paths: Paths) -> tuple[Dialect, Event | None]:
    """The event in a request, or None if it is of no interest. Raises Unreadable."""
    if request.truncated:
        raise _unreadable(request, f"the payload is over {frame.MAX_PAYLOAD >> 20} MiB")
    try:
        payload = piecewise.decode(request.payload)
    except ValueError as error:
        raise _unreadable(request, f"the payload is {error}") from None
    if not isinstance(payload, dict) or not text(payload, "hook_event_name", "trigger"):
        raise _unreadable(request, "the payload names no event")
    host = HOSTS.get(request.option("--host") or "kiro")
    if host is None:
        raise _unreadable(request, f"--host must be one of: {', '.join(HOSTS)}")
    try:
        if api.is_hook_input(payload):
            return api.read(payload, request)
        return host.read(payload, request, paths)
    except UnknownEvent as error:
        name = re.sub(r"\W.*", "", str(error)[:40], flags=re.DOTALL)
        raise Unreadable(f"unknown event {name!r}", may_be_tool_call=False) from None


def _unreadable(request: Request, why: str) -> Unreadable:
    """Only a tool call may be refused: on other events, a refusal reaches the model as an order."""
    named = _EVENT_NAME.search(request.payload[: frame.TRUNCATED_PAYLOAD])
    may_be_tool_call = named is None or any(
        dialect.events.get(named[1].decode()) is EventKind.PRE_TOOL_USE
        for dialect in (*DIALECTS.values(), api.API)
    )
    return Unreadable(why, may_be_tool_call=may_be_tool_call)
