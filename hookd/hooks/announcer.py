"""Tells of each change in a chat's state: plugins always, and the user if `notify` is on."""

import contextlib
from collections.abc import Callable

from msgspec.structs import asdict

from hookd import hosts
from hookd.config.schema import NotifySettings
from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook, Severity
from hookd.dispatch.record import CallRecord
from hookd.events import FROM_AGENTS, Event, EventKind
from hookd.store.chats import Chat, Chats, Transition
from hookd.support import system, timestamps
from hookd.titles import notification
from hookd.titles.terminal import Terminal, device_of
from hookd.titles.wording import folder_name


class Announcer(Hook):
    name = "announcer"
    severity = Severity.INFO
    events = FROM_AGENTS

    def __init__(self, chats: Chats, tell_plugins: Callable[[Chat, Event], None]) -> None:
        self._chats = chats
        self._tell_plugins = tell_plugins
        self._behind: dict[str, Terminal] = {}
        """By chat: a terminal that has yet to take a notification, as after Ctrl-S."""

    def configure(self, configuration: Configuration) -> None:
        notify = configuration.settings.notify
        self._notify = NotifySettings(enabled=notify) if isinstance(notify, bool) else notify

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        self._announce(call.chat)

    async def tick(self) -> None:
        for chat_id in list(self._behind):
            self._send(chat_id, b"")
        for chat in self._chats.changed_in_silence():
            self._announce(chat)

    def _announce(self, chat: Chat) -> None:
        for change in self._chats.changes.pop(chat.id, ()):
            if not chat.nested:
                self._tell_plugins(chat, _event(chat, change))
                if self._notify.enabled and change.is_news and change.status in self._notify.states:
                    self._ring(chat, change)

    def _ring(self, chat: Chat, change: Transition) -> None:
        if chat.id in self._behind or not (chat.agent and system.is_running(*chat.agent)):
            return
        dialect = hosts.DIALECTS.get(chat.host)
        if device := device_of(chat.agent[0], dialect.shared_server if dialect else ""):
            method = chat.notified_by if self._notify.method == "auto" else self._notify.method
            sequence = notification.sequence(method, *_words(chat, change), in_tmux=bool(chat.pane))
            with contextlib.suppress(OSError):
                self._behind[chat.id] = Terminal(device)
                self._send(chat.id, sequence)

    def _send(self, chat_id: str, sequence: bytes) -> None:
        terminal = self._behind[chat_id]
        with contextlib.suppress(OSError):  # it was closed
            terminal.send(sequence)
            if terminal.is_behind() and chat_id in self._chats:
                return
        self._behind.pop(chat_id).close()


def _words(chat: Chat, change: Transition) -> tuple[str, str]:
    state = change.status.capitalize()
    if chat.private:
        return state, "A private chat"
    project = folder_name(chat.project)
    heading = f"{state}: {chat.title}" + ("" if project in chat.title else f" ({project})")
    return heading, (change.pending and change.pending.command) or change.reason


def _event(chat: Chat, change: Transition) -> Event:
    """Such hooks pass what they get to other services, so a private chat has no words."""
    words = {
        "title": chat.title,
        "reason": change.reason,
        "pending": change.pending and asdict(change.pending),
    }
    payload = {
        "state": change.status,
        "previous_state": change.previous,
        **({"title": "", "reason": "", "pending": None} if chat.private else words),
        "pane": chat.pane or None,
        "private": chat.private,
        "timestamp": timestamps.now(),
    }
    return Event(
        kind=EventKind.STATE_CHANGE,
        host=chat.host,
        session_id=chat.id,
        cwd=chat.cwd,
        project=chat.project,
        turn_count=chat.turns,
        payload=payload,
    )
