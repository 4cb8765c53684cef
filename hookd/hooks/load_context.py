"""Gives each new chat its owner's TELOS."""

from collections.abc import Iterable

from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.events import EventKind, paragraphs
from hookd.hosts.dialect import Dialect
from hookd.paths import Paths
from hookd.support.log import log
from hookd.support.threads import ThreadPool
from hookd.telos.delivery import Telos, instalment

_GAP = "\n\n"
_EVENTS = EventKind.SESSION_START, EventKind.USER_PROMPT_SUBMIT, EventKind.SESSION_END


class LoadContext(Hook):
    name = "load_context"
    job = "loading TELOS"
    sees_probes = True

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool("reading TELOS", timeout=3)
        self._owed: dict[str, str] = {}
        """By chat: what is still to come with its prompts, in place of a steering file."""

    def configure(self, configuration: Configuration) -> None:
        enabled = configuration.settings.hooks.load_context.enabled
        self.events = frozenset(_EVENTS if enabled else ())
        self._telos = Telos(self._paths, configuration.settings)

    async def prepare(self, call: Call, context: str) -> str:
        """TELOS, then what other hooks had to say. When room is short, they get a third of it."""
        kind, cap = call.event.kind, call.dialect.context_cap
        owed = self._owed.pop(call.chat.id, "")
        is_start = kind is EventKind.SESSION_START
        if call.chat.private or kind is EventKind.SESSION_END or not (is_start or owed):
            return context
        room = cap.size - (min(cap.measure(context) + len(_GAP), cap.size // 3) if context else 0)
        text = ""
        if is_start:
            text, owed = await self._pool.run(self._read, call.dialect, call.event.cwd, room)
        if owed:
            part, self._owed[call.chat.id] = instalment(owed, cap, room - cap.measure(text + _GAP))
            text = paragraphs(text, part)
        if context and text:
            context = cap.cut(context, cap.size - cap.measure(text + _GAP))
        return paragraphs(text, context)

    def watched(self) -> Iterable[str]:
        telos = self._telos
        registrations = (str(each.needs.parent) for each in telos.steering.values())
        return [telos.root, *registrations, *telos.reader.folders] if self.events else ()

    async def refresh(self) -> None:
        await self._pool.run(self._telos.update_steering)

    def _read(self, dialect: Dialect, cwd: str, room: int) -> tuple[str, str]:
        """The text for the hook, and any that the chat may not get from the steering file."""
        telos = self._telos
        if steering := telos.steering_for(dialect):
            try:
                telos.write(steering.path, (split := telos.split(steering)).steering)
                return split.hook.text, split.rest if steering.skipped_by(cwd) else ""
            except OSError as error:
                log.warning("cannot write the steering file", error=error)
        return telos.whole(dialect.context_cap, room).hook.text, ""
