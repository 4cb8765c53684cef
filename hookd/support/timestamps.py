"""Times and durations. A stored time is UTC, to the millisecond, in a form that sorts as text."""

import time
from datetime import datetime

from hookd.support.text import counted

DAY = 86_400


def iso(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{milliseconds:03}Z"


def now() -> str:
    return iso(time.time())


def days_ago(days: float) -> str:
    return iso(max(time.time() - days * DAY, 0))


def local(timestamp: str) -> datetime:
    return datetime.fromisoformat(timestamp).astimezone()


def duration(seconds: float) -> str:
    for unit, size in (("days", DAY), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def age(timestamp: str) -> str:
    """As `40s`, `3m` or `2d`, for a column."""
    seconds = max(time.time() - local(timestamp).timestamp(), 0)
    for unit, size in (("d", DAY), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{int(seconds)}s"


def ago(seconds: float) -> str:
    for unit, size in (("day", DAY), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"
