"""Finding the text in a tool's result and in a turn's end, however the host has wrapped it."""

from typing import Any

from hookd.hosts.dialect import Payload, text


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


def last_reply(payload: Payload) -> str:
    spellings = "last_assistant_message", "assistant_response", "prompt_response", "response"
    return text(payload, *spellings)
