"""The daemon's events as they happen, across its restarts."""

import contextlib
import time
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.service import control

_RETRY_SECONDS = 0.25
_REPLAY = 100


class Link(Enum):
    UP = auto()
    DOWN = auto()


def follow(paths: Paths) -> Iterator[dict[str, Any] | Link]:
    """The state of the link first, and again whenever it changes. It never starts a daemon."""
    link = None
    while True:
        # A line that a dying daemon cut short is a ValueError.
        with contextlib.suppress(HookdError, OSError, ValueError):
            # The event that starts a new daemon comes before anyone can subscribe to it.
            params = {"replay": _REPLAY if link else 0}
            messages = control.messages(paths, "subscribe", params, seconds=None)
            next(messages)
            yield (link := Link.UP)
            yield from (each["params"] for each in messages)
        if link is not Link.DOWN:
            yield (link := Link.DOWN)
        time.sleep(_RETRY_SECONDS)
