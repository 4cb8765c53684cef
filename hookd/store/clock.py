"""What the clock has shown, so that a wrong one makes nothing expire.

The machine's uptime cannot be set, so against it a jump of the clock shows. Each clock that was
left by a jump is carried on in a file, and for a while the slowest of them is believed. Time spent
switched off looks like a jump ahead, and is believed as late as any other.
"""

import contextlib
import sys
import time

import msgspec
from msgspec import Struct

from hookd.paths import Paths
from hookd.support import files
from hookd.support.timestamps import DAY

JUMP_SECONDS = 3600
"""A smaller correction is taken as it comes."""
DOUBT_SECONDS = 7 * DAY
"""Of uptime, for which a jump ahead must stand."""
_MAX_FORMER = 200


class _Former(Struct, frozen=True):
    shows: float
    """Now, had it gone on."""
    left_for: float = 0
    was_behind: bool = False
    """It had been set back, so what was recorded under it looks older than it is."""


class _Reading(Struct, frozen=True):
    shows: float
    uptime: float
    is_behind: bool = False
    former: tuple[_Former, ...] = ()
    v: int = 1


def believed(paths: Paths, retention: float) -> float:
    """The time by which to judge what is older than `retention` seconds. It is never ahead."""
    now = read(paths)
    in_doubt = (
        each.shows
        for each in now.former
        if each.left_for < DOUBT_SECONDS or (each.was_behind and each.left_for < retention)
    )
    return min([now.shows, *in_doubt])


def read(paths: Paths) -> _Reading:
    """Look at the clock, and note a jump."""
    try:
        last, is_kept = msgspec.json.decode(paths.clock.read_bytes(), type=_Reading), True
    except (OSError, msgspec.DecodeError):
        last, is_kept = _Reading(_earliest_trace(paths), uptime()), False
    now = _after(last)
    moved = max(abs(now.shows - last.shows), abs(now.uptime - last.uptime))
    if (moved > JUMP_SECONDS or not is_kept) and paths.state.exists():
        with contextlib.suppress(OSError):  # the old reading stays, and the doubt with it
            files.write_atomic(paths.clock, msgspec.json.encode(now), durable=False)
    return now


def uptime() -> float:
    """With the time spent asleep, which `time.monotonic` leaves out."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def _after(last: _Reading) -> _Reading:
    shows, up = time.time(), uptime()
    # The least that has passed, with or without a boot between. The clock bounds it, because
    # the last uptime may be that of another machine with the same home.
    passed = min(up - last.uptime if up >= last.uptime else up, max(shows - last.shows, 0))
    former = [
        _Former(each.shows + passed, each.left_for + passed, each.was_behind)
        for each in last.former
        if each.was_behind or each.left_for + passed < DOUBT_SECONDS
    ]
    expected, is_behind = last.shows + passed, last.is_behind
    if abs(shows - expected) > JUMP_SECONDS:
        former.append(_Former(expected, was_behind=is_behind))
        sound = (each.shows for each in former if not each.was_behind)
        is_behind = shows < min(sound, default=expected) - DAY
    return _Reading(shows, up, is_behind, tuple(former[-_MAX_FORMER:]))


def _earliest_trace(paths: Paths) -> float:
    """For want of a last reading: the very first one may be of a wrong clock."""
    found = filter(None, map(files.stamp, paths.records))
    return min((stamp[2] / 1e9 for stamp in found), default=time.time())
