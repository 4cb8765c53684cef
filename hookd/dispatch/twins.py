"""Where a host runs two of hookd's registrations for one event, it is judged and recorded once."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from hookd.events import Event, EventKind
from hookd.hosts.dialect import Dialect
from hookd.protocol.frame import Reply
from hookd.store.chats import MAX_OPEN_CHATS, PROBE_CHAT

_MAX_BATCH = 32


class _Heard(NamedTuple):
    likeness: int
    spares_reply: asyncio.Future[Reply] | None
    """None if it came through the main registration."""


class Twins:
    """Which registrations load cannot be told from the files, so only a repeat is left out."""

    def __init__(self) -> None:
        self._unpaired: dict[str, deque[_Heard]] = {}

    async def answer_once(
        self, event: Event, dialect: Dialect, answer: Callable[[], Awaitable[Reply]]
    ) -> Reply:
        if event.session_id in ("", PROBE_CHAT):
            return await answer()
        tool = event.tool
        likeness = hash((event.kind, event.prompt, tool and (tool.name, tool.subject)))
        unpaired = self._of_this_turn(event, likeness)
        for first in unpaired:
            if first.likeness == likeness and dialect.is_spare == (first.spares_reply is None):
                unpaired.remove(first)
                # A refusal through the main one is the one that the host is known to obey.
                if first.spares_reply and event.kind is EventKind.PRE_TOOL_USE:
                    return await first.spares_reply
                return dialect.silence
        reply = asyncio.ensure_future(answer()) if dialect.is_spare else None
        unpaired.append(_Heard(likeness, reply))
        return await (reply or answer())

    def _of_this_turn(self, event: Event, likeness: int) -> deque[_Heard]:
        """A chat may be resumed in a process that loads the other registration alone."""
        unpaired = self._unpaired.pop(event.session_id, None) or deque(maxlen=_MAX_BATCH)
        if event.kind is EventKind.USER_PROMPT_SUBMIT:
            last = [unpaired[-1]] if unpaired and unpaired[-1].likeness == likeness else []
            unpaired = deque(last, _MAX_BATCH)
        self._unpaired[event.session_id] = unpaired
        if len(self._unpaired) > MAX_OPEN_CHATS:
            del self._unpaired[next(iter(self._unpaired))]
        return unpaired
