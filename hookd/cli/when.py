"""Times as people type them."""

import contextlib
import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

import typer

from hookd.support import timestamps

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AGO = re.compile(r"(\d{1,5})\s*(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?")
_AT_A_TIME = re.compile(r"(?:(.+) )?(\d\d?):(\d\d)")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = "today, yesterday, thu, 'last thursday' or 2026-01-31"
_EXAMPLES = "today, yesterday, monday, 2h, 3d, 2026-01-31 or '2026-01-31 14:00'"
_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)

Since = Annotated[str | None, typer.Option(metavar="WHEN", help=f"From this time: {_EXAMPLES}.")]
Until = Annotated[
    str | None, typer.Option(metavar="WHEN", help="To the end of this day, or before this time.")
]
On = Annotated[str | None, typer.Option(metavar="DAY", help=f"Only this day: {_DAYS}.")]


def stored_time(text: str | None) -> str | None:
    """The stored form of a local time. A day stands for its start."""
    return None if text is None else _stored(_read(text))


def span(since: str | None, until: str | None, on: str | None) -> tuple[str, str]:
    """The stored times of a period's start and of the first moment after it. "" is an open end."""
    if on is not None:
        if since is not None or until is not None:
            raise typer.BadParameter("--on is one whole day; leave out --since and --until")
        if not (day := day_named(on)):
            raise typer.BadParameter(f"--on takes a day, not {on!r}; try {_DAYS}")
        return _stored(day), _end(day)
    if since is None or until is None:
        return stored_time(since) or "", "" if until is None else _end(_read(until))
    first, last = _read(since), _read(until)
    # Each weekday is the latest of its name, unless that puts the end before the start.
    if _end(last) <= _stored(first):
        if _weekday(_plain(until)) is not None:
            last += _WEEK
        elif _weekday(_plain(since).removeprefix("last ")) is not None:
            first -= _WEEK
    if _end(last) < _stored(first):
        raise typer.BadParameter(f"--since {since} is later than --until {until}; swap them")
    return _stored(first), _end(last)


def day_named(text: str) -> date | None:
    """None for what is not a whole day."""
    words, today = _plain(text), date.today()
    if words in ("today", "yesterday"):
        return today - _DAY * (words == "yesterday")
    if (weekday := _weekday(words.removeprefix("last "))) is not None:
        latest = today - _DAY * words.startswith("last ")
        return latest - _DAY * ((latest.weekday() - weekday) % 7)
    with contextlib.suppress(ValueError):
        return date.fromisoformat(words.upper())
    return None


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _weekday(word: str) -> int | None:
    fitting = (n for n, name in enumerate(_WEEKDAYS) if len(word) > 2 and name.startswith(word))
    return next(fitting, None)


def _read(text: str) -> date:
    """A day, or else a `datetime`."""
    words = _plain(text)
    try:
        if day := day_named(words):
            return day
        if ago := _AGO.fullmatch(words):
            return datetime.now(UTC) - timedelta(**{_UNITS[ago[2][0]]: int(ago[1])})
        if (at := _AT_A_TIME.fullmatch(words)) and (day := day_named(at[1] or "today")):
            return datetime.combine(day, time(int(at[2]), int(at[3])))
        return datetime.fromisoformat(words.upper())
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"cannot read the time {text!r}; try {_EXAMPLES}") from None


def _end(when: date) -> str:
    """By the calendar, since a day on which the clocks change has not 24 hours."""
    return _stored(when if isinstance(when, datetime) else min(when, date.max - _DAY) + _DAY)


def _stored(when: date) -> str:
    moment = when if isinstance(when, datetime) else datetime.combine(when, time.min)
    # Years at the calendar's ends overflow in some time zones, and sort wrongly as text.
    return timestamps.iso(moment.replace(year=min(max(moment.year, 1972), 9996)).timestamp())
