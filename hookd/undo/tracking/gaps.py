"""Saying what is not covered in a project."""

from collections.abc import Iterator
from itertools import islice

from hookd.undo.notes import some_of
from hookd.undo.state import Omitted
from hookd.undo.storage.store import Store

_UNEXPECTED = (
    Omitted.TOO_MANY,
    Omitted.NO_ROOM,
    Omitted.TOO_LARGE,
    Omitted.UNREADABLE,
    Omitted.MOUNT,
)
_COUNTED = 1000


def gaps(store: Store) -> Iterator[str]:
    for why in _UNEXPECTED:
        rows = islice(store.files.omitted(why), _COUNTED)
        if names := [(path or ".") + "/" * state.is_folder for path, state in rows]:
            is_all = len(names) < _COUNTED
            listed = some_of(names, 3) if is_all else f"{some_of(names[:3], 3)} and many more"
            yield f"not saved ({why.reason}): {listed}"
