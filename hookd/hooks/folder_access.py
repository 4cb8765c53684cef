"""Tells the user when the daemon may not read a project that the agent may.

macOS grants folders such as Documents to an app and to what it starts, and the daemon may have
been started by another app, or by launchd. A project's rules would then simply seem to be absent.
"""

from collections import deque
from typing import Any

import msgspec

from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook, Severity
from hookd.events import EventKind, paragraphs
from hookd.paths import Paths
from hookd.protocol.rpc import Method
from hookd.service.managers import how_to_gain_access
from hookd.store.problems import Problems
from hookd.support import system
from hookd.support.threads import ThreadPool
from hookd.undo.notes import some_of

_TOPIC = "denied-folders"


class FolderAccess(Hook):
    name = "folder_access"
    severity = Severity.INFO
    events = frozenset({EventKind.SESSION_START, EventKind.USER_PROMPT_SUBMIT})

    def __init__(self, paths: Paths, problems: Problems) -> None:
        self._paths, self._problems = paths, problems
        # Opening a folder waits for as long as macOS shows its question.
        self._pool = ThreadPool("opening the folder", timeout=1)
        self._opened: deque[str] = deque(maxlen=64)
        """macOS asks only once for a folder, so opening these again needs no thread."""

    def configure(self, configuration: Configuration) -> None:
        """The guard remembers what it could not read, so a denial lasts until a reload."""
        self._denied: dict[str, str] = {}
        """By chat that has been told: what to call its project."""
        self._problems.resolve(_TOPIC)

    async def prepare(self, call: Call, context: str) -> str:
        chat = call.chat
        if not chat.root or chat.id in self._denied:
            return context
        if not await self._is_denied(chat.root):
            return context
        self._denied[chat.id] = "a private chat's project" if chat.private else chat.root
        self._problems.report(_TOPIC, self._message(sorted(set(self._denied.values()))))
        if call.event.kind is EventKind.SESSION_START:
            return context  # the notices, which come next, tell every problem
        return paragraphs(f"Tell the user: {self._message([chat.root])}.", context)

    def methods(self) -> dict[str, Method]:
        async def is_denied(params: dict[str, Any]) -> bool:
            return await self._pool.run(system.is_denied, msgspec.convert(params.get("path"), str))

        return {"folder.denied": is_denied}

    async def _is_denied(self, root: str) -> bool:
        if root in self._opened:
            return system.is_denied(root)
        is_denied = await self._pool.run(system.is_denied, root)
        self._opened.append(root)
        return is_denied

    def _message(self, folders: list[str]) -> str:
        return (
            f"hookd's daemon may not read {some_of(folders, 2)}, so undo and project rules are off"
            f" there; {how_to_gain_access(self._paths)}"
        )
