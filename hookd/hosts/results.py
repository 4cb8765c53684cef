"""Finding the text in a tool's result and in a turn's end, however the host has wrapped it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from hookd.events import Event, EventKind, Tool
from hookd.hosts.dialect import Payload, text
from hookd.protocol import piecewise

_READ_AT_EACH_END = 8000
_MAX_TEXTS = piecewise.MEMBERS_READ


def streams(response: object, depth: int = 4) -> dict[str, Any] | None:
    """The object that holds a command's `stdout`."""
    if isinstance(response, dict):
        if "stdout" in response:
            return response
        response = list(response.values())
    if not isinstance(response, list) or not depth:
        return None
    return next(filter(None, (streams(inner, depth - 1) for inner in response[:8])), None)


def plain(response: object) -> str:
    if isinstance(response, str):
        return response
    return text(response, "llmContent", "output", "content")


def output(tool: Tool) -> str:
    """The texts of a result of any shape, one after another, without the middle of a long one."""
    found = dict.fromkeys(
        map(_ends, [*islice(_texts(tool.response), _MAX_TEXTS), tool.failure or ""])
    )
    return _ends("\n".join(found))


def _texts(value: object, depth: int = 5) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and depth:
        for each in value[:_MAX_TEXTS]:
            yield from _texts(each, depth - 1)
    elif isinstance(value, dict) and depth:
        for key, each in islice(value.items(), _MAX_TEXTS):
            is_link = isinstance(each, str) and key.lower().endswith("url")
            yield from [f"{key}: {_ends(each)}"] if is_link else _texts(each, depth - 1)


def _ends(whole: str) -> str:
    """Cut between lines where there are any, so that no half of one is taken for a whole."""
    if len(whole) <= 2 * _READ_AT_EACH_END:
        return whole
    first, last = whole[:_READ_AT_EACH_END], whole[-_READ_AT_EACH_END:]
    return (first.rpartition("\n")[0] or first) + "\n" + last.partition("\n")[2]


def was_interrupted(event: Event) -> bool:
    """Whether the host says that this tool call or this turn was cut short, as by Esc."""
    payload, response = event.payload, event.payload.get("tool_response")
    if event.kind is EventKind.STOP:
        return text(payload, "status") in ("aborted", "error")
    said = payload.get("is_interrupt"), isinstance(response, dict) and response.get("interrupted")
    return True in said


def last_reply(payload: Payload) -> str:
    spellings = "last_assistant_message", "assistant_response", "prompt_response", "response"
    return text(payload, *spellings)
