"""File locks, and waiting for what other processes do."""

import fcntl
import time
from collections.abc import Callable
from typing import IO


def try_lock(file: int | IO[bytes], *, shared: bool = False) -> bool:
    """False if another process holds it. Closing the file frees it, and so does any death."""
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    """Whether `condition` came true in time."""
    give_up_at = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < give_up_at:
        time.sleep(0.01)
    return bool(met)
