"""Lists and objects with so many members that Python's own housekeeping would stall the daemon.

To free a million values, or to search them for cycles, is one step that no other thread can
interrupt. So a thread empties these bit by bit once nobody holds them, and the collector of cycles
rests until then.
"""

import contextlib
import functools
import gc
import queue
import threading
import time
from typing import Any

_AT_ONCE = 200
_LONGEST_REST = 30  # seconds; one that is caught in a cycle is freed only by the collector

_dropped: queue.SimpleQueue["_List | _Object | None"] = queue.SimpleQueue()
_alive: set[int] = set()


class _List(list[Any]):
    def __del__(self) -> None:
        _dropped.put(self)


class _Object(dict[str, Any]):
    def __del__(self) -> None:
        _dropped.put(self)


def copy(container: list[Any] | dict[str, Any]) -> list[Any] | dict[str, Any]:
    """An equal one, which may grow to any size."""
    _start_thread()
    bulky = _List(container) if isinstance(container, list) else _Object(container)
    _alive.add(id(bulky))
    gc.disable()
    _dropped.put(None)  # so that the thread starts its clock
    return bulky


def give_way() -> None:
    """The event loop needs the lock back after each system call, and would queue every time."""
    time.sleep(0.0001)


@functools.cache
def _start_thread() -> None:
    threading.Thread(target=_free_for_ever, name="freeing", daemon=True).start()


def _free_for_ever() -> None:
    while True:
        _empty(_dropped.get())
        until = time.monotonic() + _LONGEST_REST
        with contextlib.suppress(queue.Empty):
            while _alive and (left := until - time.monotonic()) > 0:
                _empty(_dropped.get(timeout=left))
        gc.enable()


def _empty(container: _List | _Object | None) -> None:
    rest_at = 0.0
    while container:
        if isinstance(container, list):
            del container[-_AT_ONCE:]
        else:
            for _ in range(min(len(container), _AT_ONCE)):
                container.popitem()
        if time.monotonic() > rest_at:
            give_way()
            rest_at = time.monotonic() + 0.0003
    _alive.discard(id(container))
