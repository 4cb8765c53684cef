"""Which TELOS files a tool call changes, under whatever name it knows them."""

import asyncio
import os
import time
from collections.abc import Callable

from hookd.guard.effects import ON_FILES, Effects
from hookd.guard.globs import above_picks, normal
from hookd.paths import is_within
from hookd.support import files
from hookd.support.threads import ThreadPool
from hookd.telos.walk import Listing, walk

_MAX_STATS = 64
_FINDING_SECONDS = 0.25


class Reach:
    """The folder and its files may be links, and each sweep says where they lead.

    Before the first sweep, and so always in the fallback, a call finds out what it needs itself.
    Calls wait for that only briefly, and only once between them, since most are not about TELOS.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._roots: set[str] = set()
        self._inodes: dict[int, str] | None = None
        self._pool = ThreadPool("finding TELOS", timeout=_FINDING_SECONDS)
        self._finding: dict[Callable[[], None], tuple[asyncio.Future[None], float]] = {}

    def learn(self, listing: Listing) -> None:
        """Reads the disk, so keep it off the event loop."""
        self._find_roots()
        self._inodes = {stamp[0]: name for name, stamp in listing.files.items()}

    async def of(self, effects: Effects) -> set[str]:
        """The names of the TELOS files that a call changes, or of their folders. Globs stay."""
        if not self._roots:
            await self._briefly(self._find_roots)
        names, inodes = set(), set()
        for number, effect in enumerate(effects.changes):
            roots = list(filter(effect.reaches, self._roots or [normal(self._root)]))
            names |= {_name_in(root, above_picks(effect.path)) for root in roots}
            may_be_linked = not roots and number < _MAX_STATS and effect.access in ON_FILES
            if may_be_linked and (found := files.stamp(effect.path)):
                inodes.add(found[0])
        if inodes and self._inodes is None:
            await self._briefly(self._find_files)
        linked = self._inodes or {}
        return names | {linked[inode] for inode in inodes if inode in linked}

    def _find_roots(self) -> None:
        self._roots = {normal(self._root), normal(os.path.realpath(self._root))}

    def _find_files(self) -> None:
        self.learn(walk(self._root))

    async def _briefly(self, find: Callable[[], None]) -> None:
        if find not in self._finding:
            self._finding[find] = self._pool.start(find), time.monotonic() + _FINDING_SECONDS
        job, deadline = self._finding[find]
        await asyncio.wait([job], timeout=max(deadline - time.monotonic(), 0))


def _name_in(root: str, path: str) -> str:
    return os.path.relpath(path, root) if is_within(path, root) else "."
