"""Titles the tab that each chat runs in."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from msgspec import Struct, field

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook, Severity
from hookd.dispatch.record import CallRecord
from hookd.events import EventKind
from hookd.paths import Paths
from hookd.store.chats import Chat, Chats
from hookd.support import system
from hookd.titles.terminal import Terminal, device_of
from hookd.titles.wording import MARKERS, fitted, folder_name, title_of

_RETITLING = {EventKind.SESSION_START, EventKind.USER_PROMPT_SUBMIT, EventKind.CONTEXT_CHANGE}


def _summarise(prompt: str) -> str | None:
    from hookd.titles.summary import summarise  # the daemon's first answer does not wait for it

    return summarise(prompt)


class _Tab(Struct):
    """A terminal, and the chats in it. One agent process can hold several."""

    terminal: Terminal
    agent: tuple[int, int] | None
    chats: dict[str, Chat] = field(default_factory=dict)


class UpdateTabTitle(Hook):
    name = "update_tab_title"
    severity = Severity.INFO
    events = frozenset(EventKind)

    def __init__(
        self, paths: Paths, chats: Chats, plugins_title: Callable[[Call], Awaitable[str | None]]
    ) -> None:
        self._paths = paths
        self._chats = chats
        self._plugins_title = plugins_title
        self._tabs: dict[str, _Tab] = {}
        self._devices: dict[str, str] = {}
        """For each chat that has been seen, its terminal or ""."""
        self._drawn: dict[str, tuple[str, str]] = {}
        self._is_warm = False
        chats.on_title_forgotten = self._retitle

    def configure(self, configuration: Configuration) -> None:
        self._settings = configuration.settings.hooks.update_tab_title

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        chat, kind = call.chat, call.event.kind
        if ruling.blocked and kind is EventKind.USER_PROMPT_SUBMIT:
            return
        if kind is EventKind.SESSION_END:
            self._leave(chat)
        elif chat.id in self._chats and (
            kind in _RETITLING or self._drawn.get(chat.id) != (chat.cwd, chat.status)
        ):
            before = chat.title, chat.titled
            if call.is_task and (summary := await self._summary(call)):
                chat.summary, chat.summary_project = summary, chat.project
            if kind in _RETITLING or self._drawn.get(chat.id, ("",))[0] != chat.cwd:
                chat.title = title_of(chat, self._settings)
            self._drawn[chat.id] = chat.cwd, chat.status
            if kind in _RETITLING or chat.id not in self._devices:
                self._move(chat, self._device_for(call))
            self._draw(chat)
            if before != (chat.title, chat.titled):
                self._chats.save(chat)

    async def refresh(self) -> None:
        for chat in self._chats:
            self._hold_again(chat)
        for device, tab in list(self._tabs.items()):
            for chat in list(tab.chats.values()) if not self._settings.enabled else ():
                self._leave(chat)
            if device in self._tabs:
                with contextlib.suppress(OSError):
                    tab.terminal.flush()

    async def tick(self) -> None:
        if not self._is_warm:  # the first summary compiles its patterns
            self._is_warm = True
            await asyncio.to_thread(_summarise, "fix the auth bug")
        for chat in self._chats.changed_in_silence():
            self._hold_again(chat)
            tab = self._tabs.get(self._devices.get(chat.id, ""))
            # An abandoned chat does not take the tab back from the one that followed it.
            if tab and chat is max(tab.chats.values(), key=lambda each: each.last_seen):
                chat.title = chat.title or title_of(chat, self._settings)
                self._drawn[chat.id] = chat.cwd, chat.status
                self._draw(chat)

    def _hold_again(self, chat: Chat) -> None:
        """After a restart: the terminal whose title is owed back."""
        if chat.titled and chat.id not in self._devices and chat.agent:
            self._move(chat, device_of(chat.agent[0]) if system.is_running(*chat.agent) else "")

    async def _summary(self, call: Call) -> str | None:
        if self._settings.strategy == "plugin" and (own := await self._plugins_title(call)):
            return fitted(own)
        return _summarise(call.event.prompt)

    def _device_for(self, call: Call) -> str:
        dialect = call.dialect
        if not self._settings.enabled:
            return ""
        agent = call.chat.agent
        held = self._devices.get(call.chat.id, "")
        if held and self._tabs[held].agent == agent:  # a process never changes its terminal
            device = held
        else:
            device = device_of(agent[0], dialect.shared_server) if agent else ""
        return "" if device and dialect.sets_own_title(self._paths) else device

    def _move(self, chat: Chat, device: str) -> None:
        if chat.id in self._devices and self._devices[chat.id] != device:
            self._leave(chat)
        self._devices[chat.id] = ""  # if it cannot be opened, the next prompt tries again
        if device:
            if device not in self._tabs:
                self._tabs[device] = _Tab(Terminal(device), chat.agent)
                if not chat.titled:
                    self._tabs[device].terminal.save_title()
            self._tabs[device].chats[chat.id] = chat
            self._devices[chat.id], chat.titled = device, True

    def _retitle(self, chat: Chat) -> None:
        chat.title = title_of(chat, self._settings)
        self._draw(chat)

    def _draw(self, chat: Chat) -> None:
        if tab := self._tabs.get(self._devices.get(chat.id, "")):
            marked = self._settings.markers and (chat.turns or chat.state != "done")
            with contextlib.suppress(OSError):  # closed, and the chat will end soon
                tab.terminal.show((f"{MARKERS[chat.status]} " if marked else "") + chat.title)

    def _leave(self, chat: Chat) -> None:
        self._drawn.pop(chat.id, None)
        device = self._devices.pop(chat.id, "")
        if not (tab := self._tabs.get(device)):
            return
        del tab.chats[chat.id]
        chat.titled = False
        if tab.chats:
            self._draw(next(reversed(tab.chats.values())))
            return
        del self._tabs[device]
        with contextlib.suppress(OSError), contextlib.closing(tab.terminal):
            tab.terminal.restore_title(folder_name(chat.cwd))
