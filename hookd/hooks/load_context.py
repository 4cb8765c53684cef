"""Gives each new chat its owner's TELOS: at once, or else in parts, as its events have room."""

import time
from collections.abc import Iterable

from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.events import AFTER_TOOL, TAKES_CONTEXT, EventKind, paragraphs
from hookd.hosts.dialect import Cap, subagent
from hookd.paths import Paths
from hookd.store.history import Pruning
from hookd.support.log import log
from hookd.support.threads import ThreadPool
from hookd.telos.bookmarks import Bookmarks
from hookd.telos.delivery import Telos

_GAP = "\n\n"
_SECONDS = 3
# Not before a tool, where a command check would wait for it.
_EVENTS = TAKES_CONTEXT | AFTER_TOOL | {EventKind.PRE_COMPACT}


class LoadContext(Hook):
    name = "load_context"
    job = "loading TELOS"

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool("reading TELOS", timeout=_SECONDS)
        self._bookmarks = Bookmarks(paths)
        self._pruning = Pruning()

    def configure(self, configuration: Configuration) -> None:
        self.events = _EVENTS if configuration.settings.hooks.load_context.enabled else frozenset()
        self._telos = Telos(self._paths, configuration.settings)

    async def prepare(self, call: Call, context: str) -> str:
        """TELOS, then what other hooks had to say."""
        kind, chat, bookmarks = call.event.kind, call.chat.id, self._bookmarks
        if subagent(call.event) or (call.is_nested and not call.chat.nested):
            return context  # it goes by its parent's chat, whose parts it must not take
        if call.chat.private:
            if bookmarks.has(chat):
                await self._pool.run(bookmarks.remove, chat)
        elif kind is EventKind.SESSION_START:
            return await self._start(call, context)
        elif kind is EventKind.PRE_COMPACT:
            if bookmarks.has(chat):  # the parts are in the history, which becomes a summary
                await self._pool.run(bookmarks.write, chat, {})
        elif kind in call.dialect.context_events and bookmarks.is_midway(chat):
            return await self._carry_on(call, context)
        return context

    def watched(self) -> Iterable[str]:
        telos = self._telos
        registrations = (str(each.needs.parent) for each in telos.steering.values())
        return [telos.root, *registrations, *telos.reader.folders] if self.events else ()

    async def refresh(self) -> None:
        if self._pruning.is_due():
            await self._pool.run(self._bookmarks.expire)
        await self._pool.run(self._telos.update_steering)

    async def _start(self, call: Call, context: str) -> str:
        """When room is short, the others' words are cut, but only to leave TELOS a third."""
        cap = call.dialect.context_cap
        room = max(_room_beside(context, cap), cap.size // 3)
        text = await self._pool.run(self._opening, call, room)
        if context and text:
            context = cap.cut(context, cap.size - cap.measure(text + _GAP))
        return paragraphs(text, context)

    async def _carry_on(self, call: Call, context: str) -> str:
        """A part takes the room that the others have left, or waits."""
        cap, deadline = call.dialect.context_cap, time.monotonic() + _SECONDS
        if (room := _room_beside(context, cap)) < cap.size // 3 or call.caller.has_left():
            return context
        return paragraphs(await self._pool.run(self._next_part, call, room, deadline), context)

    def _opening(self, call: Call, room: int) -> str:
        telos, chat, cap = self._telos, call.chat.id, call.dialect.context_cap
        self._bookmarks.remove(chat)  # a chat that is resumed or cleared begins again
        if steering := telos.steering_for(call.dialect):
            try:
                telos.write(steering.path, (split := telos.split(steering)).steering)
                if not steering.skipped_by(call.event.cwd):
                    return split.hook.text
            except OSError as error:
                log.warning("cannot write the steering file", error=error)
        if (whole := telos.whole(cap, room)).series:
            try:
                first = whole.series.first(cap, room)
                self._bookmarks.write(chat, {call.id: first.marks})
                return first.page.text
            except OSError as error:
                log.warning("cannot send TELOS in parts", error=error)
        return whole.hook.text

    def _next_part(self, call: Call, room: int, deadline: float) -> str:
        series, chat, bookmarks = self._telos.series(), call.chat.id, self._bookmarks
        with bookmarks.locked():
            if (sent := bookmarks.read(chat)) is None or time.monotonic() > deadline:
                return ""
            sent.pop(call.id, None)  # a daemon made this part, and died before it had answered
            if not (part := series.part_after([*sent.values()], call.dialect.context_cap, room)):
                bookmarks.write(chat, None)  # only now is the last part known to have arrived
            elif part.page.text:
                bookmarks.write(chat, sent | {call.id: part.marks})
        return part.page.text if part else ""


def _room_beside(context: str, cap: Cap) -> int:
    return cap.size - cap.measure(context + _GAP) if context else cap.size
