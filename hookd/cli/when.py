"""Times as people type them."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AGO = re.compile(r"(\d{1,5})\s*(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_EXAMPLES = "today, yesterday, monday, 2h, 3d, 2026-01-31 or '2026-01-31 14:00'"


def stored_time(text: str | None) -> str | None:
    """The stored form of a local time."""
    if text is None:
        return None
    word, now = text.strip().lower(), datetime.now()
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    days_back = {"today": 0, "yesterday": 1}
    days_back |= {name: (now.weekday() - number) % 7 for number, name in enumerate(_WEEKDAYS)}
    try:
        if word in days_back:
            moment = midnight - timedelta(days=days_back[word])
        elif ago := _AGO.fullmatch(word):
            moment = datetime.now(UTC) - timedelta(**{_UNITS[ago[2][0]]: int(ago[1])})
        else:
            moment = datetime.fromisoformat(word.upper())
        return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"cannot read the time {text!r}; try {_EXAMPLES}") from None


Since = Annotated[str | None, typer.Option(metavar="WHEN", help=f"From this time: {_EXAMPLES}.")]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="Before this time.")]
