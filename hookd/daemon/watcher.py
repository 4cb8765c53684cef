"""Hears of changes to files early. Only a hint: whoever uses a file checks it with `stat`."""

import os
import threading
from collections.abc import Callable, Iterable

from hookd.paths import is_within
from hookd.support.log import log
from hookd.support.text import encodable

_STEP_MS = 450  # each step wakes the thread, and a change is reported within two


class Watcher:
    def __init__(self, changed: Callable[[], object]) -> None:
        """`changed` is called from another thread."""
        self._changed = changed
        self._folders: dict[str, tuple[str, int]] = {}
        self._stop = threading.Event()
        self._failing = False

    def watch(self, wanted: Iterable[str]) -> None:
        """Watch these folders, without their sub-folders, instead of the earlier ones."""
        # A watch goes deaf when its folder is replaced, so inodes count as well as names.
        folders = {each: _nearest_existing(each) for each in map(os.path.realpath, set(wanted))}
        if folders != self._folders or self._stop.is_set():
            self.close()
            self._folders, self._stop = folders, threading.Event()
            arguments = {each: nearest for each, (nearest, _) in folders.items()}, self._stop
            threading.Thread(target=self._run, args=arguments, name="watcher", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _run(self, folders: dict[str, str], stop: threading.Event) -> None:
        """`folders` has each wanted one, with itself or the ancestor that stands in for it."""
        import watchfiles  # here, so that the daemon's first answer does not wait for it

        stand_ins = set(folders.values()) - folders.keys()
        watchable = {each for each in folders.values() if encodable(each) == each}

        def matters(_: object, path: str) -> bool:
            """A stand-in may be hookd's own busy folder, and a refresh lists all of TELOS."""
            in_stand_in = os.path.dirname(path) in stand_ins
            return not in_stand_in or any(is_within(wanted, path) for wanted in folders)

        try:
            changes = watchfiles.watch(
                *watchable,
                watch_filter=matters,
                recursive=False,
                step=_STEP_MS,
                debounce=_STEP_MS,
                rust_timeout=_STEP_MS,
                yield_on_timeout=True,
                stop_event=stop,
                ignore_permission_denied=True,
            )
            for count, changed in enumerate(changes):
                self._failing = False
                if changed or count == 0:  # something may have changed before the watch began
                    self._changed()
        except Exception as error:  # such as running out of descriptors or inotify watches
            stop.set()  # so that the next `watch` tries again
            if not self._failing:
                log.warning("cannot watch files; checking them periodically", reason=str(error))
                self._changed()  # a change to a name that is not UTF-8 ends a watch too
            self._failing = True


def _nearest_existing(folder: str) -> tuple[str, int]:
    while True:
        try:
            return folder, os.stat(folder).st_ino
        except OSError:
            folder = os.path.dirname(folder)
