"""The agents that call hookd: the only code that knows their payloads, limits and files."""

import re
from collections.abc import Iterable
from importlib import import_module
from itertools import islice

from hookd.events import EventKind
from hookd.hosts import api
from hookd.hosts.dialect import Dialect, UnknownEvent
from hookd.hosts.host import Host, Reading
from hookd.paths import Paths
from hookd.protocol import frame, piecewise
from hookd.protocol.frame import Request

_ADAPTERS = ("kiro", "claude", "codex", "gemini", "cursor", "copilot", "opencode")
HOSTS: dict[str, Host] = {
    name: import_module(f"hookd.hosts.adapters.{name}").HOST for name in _ADAPTERS
}
DEFAULT = HOSTS[_ADAPTERS[0]]
DIALECTS = {dialect.name: dialect for host in HOSTS.values() for dialect in host.dialects}

_TOOL_KEY = re.compile(r"(?i)tool_?(?:name|input|args|call)?|command")
_AFTERWARDS = re.compile(r"(?i)post|after")
_EVENT_NAME = re.compile(rb'"(?:hook_event_name|trigger)"\s{0,9}:\s{0,9}"(\w{1,40})"')


class Unreadable(Exception):
    """A payload that could not be made into an event. The message quotes none of it."""

    def __init__(self, why: str, host: Host, event_name: str, keys: Iterable[str] = ()) -> None:
        super().__init__(why)
        self.dialect: Dialect = host.dialects[-1]
        own = [each.events[event_name] for each in host.dialects if event_name in each.events]
        kinds = own or [each.events.get(event_name) for each in (*DIALECTS.values(), api.API)]
        self.looks_like_tool_call = EventKind.PRE_TOOL_USE in kinds or (
            any(map(_TOOL_KEY.fullmatch, islice(keys, 100))) and not _AFTERWARDS.match(event_name)
        )
        # Only a tool call may be refused: on other events, the model takes a refusal for an order.
        self.may_be_tool_call = self.looks_like_tool_call or not event_name


def read(request: Request, paths: Paths) -> Reading:
    """The event in a request, or None if it is of no interest. Raises Unreadable."""
    wanted = request.option("--host") or DEFAULT.name
    host = api.HOST if request.option("--via") == "client" else HOSTS.get(wanted, DEFAULT)
    if wanted not in HOSTS:
        raise _unreadable(host, request, f"--host must be one of: {', '.join(HOSTS)}")
    if request.truncated:
        raise _unreadable(host, request, f"the payload is over {frame.MAX_PAYLOAD >> 20} MiB")
    try:
        payload = piecewise.decode(request.payload)
    except ValueError as error:
        raise _unreadable(host, request, f"the payload is {error}") from None
    if isinstance(payload, dict) and api.is_hook_input(payload):
        host = api.HOST
    elif isinstance(payload, dict) and host is not api.HOST:
        host = next((each for each in HOSTS.values() if each.claims(payload, request)), host)
    if not isinstance(payload, dict) or not (name := host.event_name(payload, request)):
        keys = payload if isinstance(payload, dict) else ()
        raise _unreadable(host, request, "the payload names no event", keys)
    try:
        return host.read(name, payload, request, paths)
    except UnknownEvent:
        shown = re.sub(r"\W.*", "", name[:40], flags=re.DOTALL)
        raise Unreadable(f"unknown event {shown!r}", host, name, payload) from None


def _unreadable(host: Host, request: Request, why: str, keys: Iterable[str] = ()) -> Unreadable:
    named = _EVENT_NAME.search(request.payload[: frame.TRUNCATED_PAYLOAD])
    return Unreadable(why, host, named[1].decode() if named else host.event_name({}, request), keys)
