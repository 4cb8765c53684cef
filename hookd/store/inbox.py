"""What users' hooks have said to a chat and it has yet to hear: one small file for each chat.

They are files so that neither a restart nor an answer by the fallback loses any.
"""

import contextlib
import os
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.store.approvals import fingerprint
from hookd.store.chats import Chat
from hookd.store.history import kept_since
from hookd.support import files, redact
from hookd.support.text import encodable
from hookd.support.threads import ThreadPool

T = TypeVar("T")

MAX_NOTES = 50
_MAX_TEXT = 10_000
_KEPT_DAYS = 7


class Note(Struct, frozen=True, kw_only=True):
    text: str
    plugin: str
    occasion: str
    """When it was said, such as "after a change to a.py"."""
    is_for_user: bool = False
    is_urgent: bool = False
    """It is worth keeping the turn going for."""
    topic: str = ""
    """Of an objection to a tool's work: stands for the hook and what it looked at."""
    is_outdated: bool = False
    """The hook has looked at that again, and did not say this."""


class Mail(Struct):
    """All that is kept for one chat."""

    notes: list[Note] = []
    left_out: int = 0
    """How many notes gave way to later ones."""
    continuations: dict[str, int] = {}
    """How often hooks have kept this turn going: for each subagent, and as "" for the agent."""
    sent_back: str = ""
    """A fingerprint of the last reason for that, which some hosts pass on as a prompt."""
    private_chat: str = ""
    """The chat's id if it is private, since then nothing may outlast it."""
    v: int = 1

    def add(self, notes: Iterable[Note]) -> None:
        said = (replace(note, text=redact.head(encodable(note.text), _MAX_TEXT)) for note in notes)
        distinct = {(n.plugin, n.text, n.topic, n.is_for_user): n for n in (*self.notes, *said)}
        self.notes = list(distinct.values())
        by_worth = sorted(self.notes, key=lambda note: bool(note.topic) and not note.is_outdated)
        for note in by_worth[:-MAX_NOTES]:
            self.notes.remove(note)
            self.left_out += 1

    def outdate(self, topics: Container[str]) -> None:
        self.notes = [
            replace(note, is_outdated=True, is_urgent=False) if note.topic in topics else note
            for note in self.notes
        ]


class Inbox:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool("keeping hooks' feedback", timeout=3)

    def has_mail(self, chat: Chat) -> bool:
        return os.access(self._path(chat), os.F_OK)

    async def is_continued(self, chat: Chat, subagent: str) -> bool:
        """Whether a hook has kept the present turn going."""
        return self.has_mail(chat) and subagent in (await self._read(chat)).continuations

    async def edit(self, chat: Chat, change: Callable[[Mail], T]) -> T:
        """Call `change` in a thread, and keep what it leaves."""
        return await self._pool.run(self._edit, chat, change)

    async def expire(self, open_chats: Container[str]) -> None:
        await self._pool.run(self._expire, open_chats)

    async def _read(self, chat: Chat) -> Mail:
        try:
            return await self._pool.run(_load, self._path(chat))
        except (HookdError, OSError):  # which is reported when the event is answered
            return Mail()

    def _edit(self, chat: Chat, change: Callable[[Mail], T]) -> T:
        mail = _load(path := self._path(chat))
        before, result = msgspec.json.encode(mail), change(mail)
        mail.private_chat = chat.id if chat.private else ""
        if not (mail.notes or mail.continuations) or (chat.private and chat.ended):
            path.unlink(missing_ok=True)
        elif (after := msgspec.json.encode(mail)) != before:
            files.write_atomic(path, after, durable=False)
        return result

    def _expire(self, open_chats: Container[str]) -> None:
        for path in self._paths.inbox.glob("*"):
            with contextlib.suppress(OSError):
                is_over = (chat := _load(path).private_chat) and chat not in open_chats
                if is_over or path.stat().st_mtime < kept_since(_KEPT_DAYS, self._paths):
                    path.unlink()

    def _path(self, chat: Chat) -> Path:
        return _file_for(self._paths.inbox, chat.id)


@lru_cache(64)  # nearly every event asks
def _file_for(folder: Path, chat: str) -> Path:
    return folder / fingerprint(ascii(chat))


def _load(path: Path) -> Mail:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Mail)
    except (*files.MISSING, msgspec.DecodeError, UnicodeError):  # a crash may have torn it
        return Mail()
