"""Hears of changes to files early. Only a hint: whoever uses a file checks it with `stat`."""

import os
import threading
from collections.abc import Callable, Iterable

from hookd.support.log import log
from hookd.support.text import encodable

_STEP_MS = 450  # each step wakes the thread, and a change is reported within two


class Watcher:
    def __init__(self, changed: Callable[[], object]) -> None:
        """`changed` is called from another thread."""
        self._changed = changed
        self._folders: dict[str, int] = {}
        self._stop = threading.Event()
        self._failing = False

    def watch(self, wanted: Iterable[str]) -> None:
        """Watch these folders, without their sub-folders, instead of the earlier ones."""
        # A watch goes deaf when its folder is replaced, so inodes count as well as names.
        folders = dict(map(_nearest_existing, set(wanted)))
        if folders != self._folders or self._stop.is_set():
            self.close()
            self._folders, self._stop = folders, threading.Event()
            arguments = list(folders), self._stop
            threading.Thread(target=self._run, args=arguments, name="watcher", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _run(self, folders: list[str], stop: threading.Event) -> None:
        import watchfiles  # here, so that the daemon's first answer does not wait for it

        try:
            changes = watchfiles.watch(
                *(folder for folder in folders if encodable(folder) == folder),  # it refuses others
                watch_filter=None,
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
    folder = os.path.realpath(folder)
    while True:
        try:
            return folder, os.stat(folder).st_ino
        except OSError:
            folder = os.path.dirname(folder)
