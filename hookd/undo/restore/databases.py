"""A SQLite database and its side files are one, and must not be swapped under a program."""

from hookd.errors import HookdError
from hookd.support import system
from hookd.undo.restore.actions import Action, Actions
from hookd.undo.state import State, on_disk
from hookd.undo.storage.store import Store
from hookd.undo.tracking.targets import SIDE_FILES

_HEADER = b"SQLite format 3\0"
_SMALLEST_PAGE = 512


def hold_databases(store: Store, actions: Actions) -> None:
    groups: dict[str, list[Action]] = {}
    for path, action in actions.items():
        main = next((path.removesuffix(end) for end in SIDE_FILES if path.endswith(end)), path)
        groups.setdefault(main, []).append(action)
    databases = {main: group for main, group in groups.items() if _is_database(store, main, group)}
    in_use = system.open_files() if databases else set()
    for main, group in databases.items():
        others = {main, f"{main}-wal", f"{main}-journal"} - actions.keys()
        first = min(action.source.id for action in group if action.source)
        if on_disk(store.root, main) in in_use:
            why = "a program has the database open"
        elif any(action.left for action in group):
            why = "another part of the database is left alone"
        elif any(_has_changed_since(store, path, first) for path in others):
            why = "the database has changed since"
        else:
            continue
        for action in group:
            action.leave(why)


def _is_database(store: Store, main: str, group: list[Action]) -> bool:
    states = [store.files.state(main), *(each.target for each in group if each.path == main)]
    has_side_file = any(action.path != main for action in group)
    # One that is not saved cannot show its header.
    return any((has_side_file and state.omitted) or _has_header(store, state) for state in states)


def _has_header(store: Store, state: State) -> bool:
    if not state.is_saved_file or state.size % _SMALLEST_PAGE:  # which spares reading most files
        return False
    try:
        return next(store.contents.chunks(state), b"").startswith(_HEADER)
    except (HookdError, OSError):
        return False


def _has_changed_since(store: Store, path: str, change: int) -> bool:
    then, now = store.state_after(path, change), store.files.state(path)
    return then != now and bool(then.size or now.size)
