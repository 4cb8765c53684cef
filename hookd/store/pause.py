"""The pause in which the guard does not ask. A file, so that it holds with no daemon too."""

import contextlib
import math
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.paths import Paths
from hookd.store.clock import uptime
from hookd.support import files

MAX_SECONDS = 8 * 3600


class _Pause(Struct, frozen=True):
    """It ends by the clock or by the uptime, which cannot be set back, or else with the boot."""

    seconds: float
    began: float
    uptime: float
    boot: str
    v: int = 1


def begin(paths: Paths, seconds: float) -> None:
    pause = _Pause(seconds, time.time(), uptime(), _boot())
    files.write_atomic(paths.pause, msgspec.json.encode(pause))


def end(paths: Paths) -> None:
    paths.pause.unlink(missing_ok=True)


def seconds_left(paths: Paths) -> float:
    """0 if there is no pause, or its file cannot be read."""
    try:
        pause = msgspec.json.decode(files.read_regular(paths.pause, 4096), type=_Pause)
    except (OSError, ValueError, msgspec.DecodeError):
        return 0
    if (passed := uptime() - pause.uptime) < 0 or pause.boot != _boot():
        return 0
    return max(min(pause.seconds, MAX_SECONDS) - max(passed, time.time() - pause.began), 0)


def in_words(seconds: float) -> str:
    """As `hookctl pause` takes it: 1h30m, 9m59s."""
    minutes, rest = divmod(math.ceil(seconds), 60)
    parts = {"h": minutes // 60, "m": minutes % 60, "s": rest}
    return "".join(f"{count}{unit}" for unit, count in parts.items() if count) or "0s"


def _boot() -> str:
    """Empty on macOS, where a boot shows only in a smaller uptime."""
    with contextlib.suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""
