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
from hookd.telos.delivery import Telos

_GAP = "\n\n"


class LoadContext(Hook):
    name = "load_context"
    job = "loading TELOS"
    sees_probes = True

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._pool = ThreadPool("reading TELOS", timeout=3)

    def configure(self, configuration: Configuration) -> None:
        enabled = configuration.settings.hooks.load_context.enabled
        self.events = frozenset({EventKind.SESSION_START} if enabled else ())
        self._telos = Telos(self._paths, configuration.settings)

    async def prepare(self, call: Call, context: str) -> str:
        if call.chat.private:
            return context
        return await self._pool.run(self._add_telos, call.dialect, context)

    def watched(self) -> Iterable[str]:
        telos = self._telos
        registrations = (str(each.needs.parent) for each in telos.steering.values())
        return [telos.root, *registrations, *telos.reader.folders] if self.events else ()

    async def refresh(self) -> None:
        await self._pool.run(self._telos.update_steering)

    def _add_telos(self, dialect: Dialect, others: str) -> str:
        """TELOS, then what other hooks had to say. When room is short, they get a third of it."""
        telos, cap = self._telos, dialect.context_cap
        room = cap.size - (min(cap.measure(others) + len(_GAP), cap.size // 3) if others else 0)
        delivery = None
        if steering := telos.steering_for(dialect):
            try:
                telos.write(steering.path, (split := telos.split(steering)).steering)
                delivery = split
            except OSError as error:
                log.warning("cannot write the steering file", error=error)
        text = (delivery or telos.whole(cap, room)).hook.text
        others = cap.cut(others, cap.size - cap.measure(text + _GAP)) if others and text else others
        return paragraphs(text, others)
