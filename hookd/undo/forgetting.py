"""Erasing things from undo's history for good."""

import contextlib

from hookd.config.schema import UndoSettings
from hookd.paths import Paths
from hookd.store.journal.selection import Selection
from hookd.support import timestamps
from hookd.undo.records import Turn
from hookd.undo.state import Omitted, State, folders_above
from hookd.undo.storage.files import Row
from hookd.undo.storage.store import Damaged, Store
from hookd.undo.storage.stores import Stores

_LOCK_SECONDS = 30


def forget_paths(stores: Stores, store: Store, paths: list[str]) -> int:
    """Every version of them, and of what they hold. Returns how many of the paths had any."""
    with store.transaction(_LOCK_SECONDS):
        store.erase_what_is_deleted()
        known = 0
        for path in paths:
            changes = sum(map(store.log.forget, store.names_of(path)))
            known += bool(changes or store.files.get(path))
            store.files.drop_below(path)
            store.files.drop(path)
            # Else whatever is there now would count as newly made.
            for folder in folders_above(path)[-1:]:
                if (state := store.files.state(folder)).is_listed:
                    store.files.put(folder, Row(0, State(state.mode, omitted=Omitted.UNREAD)))
        stores.sweep(store)
    return known


def forget_words(paths: Paths, settings: UndoSettings, selection: Selection) -> None:
    """The prompts and commands of the turns that the journal is told to forget."""
    stores = Stores(paths, settings)
    for root in stores.roots():

        def is_meant(turn: Turn, commands: list[str], root: str = root) -> bool:
            text = "\n".join([turn.prompt, *commands])
            return selection.covers(text, timestamps.iso(turn.started / 1e9), turn.chat, root)

        with (
            contextlib.suppress(Damaged),
            contextlib.closing(stores.open(root, timeout=_LOCK_SECONDS)) as store,
            store.transaction(_LOCK_SECONDS),
        ):
            store.erase_what_is_deleted()
            store.timeline.forget_words(is_meant)
            stores.sweep(store)
