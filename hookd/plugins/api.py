"""What a `plugin.py` is written with. `hookd` exports all of it but `registered`.

The decorators return the function unchanged, so a test can simply call it.
"""

import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from hookd.events import Decision, Event, EventKind, Outcome

HookFunction = TypeVar(
    "HookFunction", bound=Callable[[Event], Outcome | Awaitable[Outcome | None] | None]
)
Titler = TypeVar("Titler", bound=Callable[[Event], str | Awaitable[str | None] | None])
Writer = TypeVar("Writer", bound=Callable[[dict[str, Any]], object])

Role = Literal["hook", "title", "journal"]


class Registered(NamedTuple):
    function: Callable[[Any], Any]
    role: Role
    declaration: dict[str, Any]


registered: list[Registered] = []


def on(
    *events: EventKind | str,
    matcher: str = "",
    tool_match: str = "",
    match_pattern: str = "",
    timeout: float | None = None,
    on_failure: Literal["allow", "block"] = "allow",
    background: bool = False,
    rewake: bool = False,
) -> Callable[[HookFunction], HookFunction]:
    """Call the function on these events. It returns an Outcome, such as `block()`'s, or None.

    The options mean what they do for a command hook; `background` is its `async`, and `rewake` its
    `asyncRewake`.
    """
    if not events or not all(isinstance(event, str) for event in events):
        raise TypeError('name the events, as in @hookd.on("PreToolUse")')
    if set(events) >= set(EventKind):  # `on(*EventKind)` means whatever an agent sends
        events = tuple(event for event in events if event != EventKind.STATE_CHANGE)
    options = {
        "matcher": matcher,
        "tool_match": tool_match,
        "match_pattern": match_pattern,
        "on_failure": on_failure,
        "async": background,
        "asyncRewake": rewake,
    } | ({} if timeout is None else {"timeout": timeout})

    def register(function: HookFunction) -> HookFunction:
        for event in events:
            registered.append(Registered(function, "hook", {"event": str(event), **options}))
        return function

    return register


def title_strategy(function: Titler) -> Titler:
    """Word the tab title for a prompt event, where the title's `strategy` is `plugin`.

    None leaves that prompt to hookd's own summary.
    """
    registered.append(Registered(function, "title", {}))
    return function


def journal_writer(function: Writer) -> Writer:
    """Receive each finished journal entry, in order, as it stands in `work.jsonl`."""
    registered.append(Registered(function, "journal", {}))
    return function


def block(reason: str) -> Outcome:
    """Refuse, and tell the model why."""
    return Outcome(Decision.BLOCK, reason)


def ask(reason: str) -> Outcome:
    """Let the tool run only if the user agrees."""
    return Outcome(Decision.ASK, reason)


def add_context(text: str) -> Outcome:
    """Give the model some text."""
    return Outcome(context=text)


def tell_user(text: str) -> Outcome:
    """Show the user some text."""
    return Outcome(notice=text)


def update_input(arguments: Mapping[str, Any]) -> Outcome:
    """Run the tool with these arguments, which have the keys of `event.tool.input`."""
    return Outcome(updated_input=arguments)


def update_output(output: object) -> Outcome:
    """Have the model read this in place of the tool's result."""
    return Outcome(updated_output=output)


def make_event(trigger: EventKind | str, **fields: Any) -> Event:
    """An event for a test, from the keys of the socket's `dispatch`.

    For example: `make_event("PreToolUse", command="npm install")`.
    """
    from hookd.hosts import api  # a worker never needs the adapters
    from hookd.protocol.frame import Environment, Request

    api.check_trigger(trigger)
    request = Request("", (), os.getcwd(), Environment(), b"")
    _, event = api.read({**fields, "trigger": str(trigger)}, request)
    assert event
    return replace(event, project=event.cwd, turn_count=fields.get("turn_count", 0))
