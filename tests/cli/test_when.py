import datetime
import time

import pytest
import typer

from hookd.cli import when


@pytest.fixture(autouse=True)
def wednesday_in_berlin(monkeypatch):
    """1 April 2026. The clocks went forward on the Sunday before."""

    class Date(datetime.date):
        @classmethod
        def today(cls):
            return cls(2026, 4, 1)

    with monkeypatch.context() as patch:
        patch.setattr(when, "date", Date)
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("since", "until", "on", "start", "end"),
    [
        (None, None, "thursday", "03-25T23", "03-26T23"),
        ("thursday", "Thursday", None, "03-25T23", "03-26T23"),
        (None, None, "THU", "03-25T23", "03-26T23"),
        (None, None, "last  thursday", "03-25T23", "03-26T23"),
        (None, None, "2026-03-26", "03-25T23", "03-26T23"),
        (None, None, "sunday", "03-28T23", "03-29T22"),
        (None, None, "wed", "03-31T22", "04-01T22"),
        (None, None, "last wed", "03-24T23", "03-25T23"),
        ("monday", "friday", None, "03-29T22", "04-03T22"),
        ("friday", "monday", None, "03-26T23", "03-30T22"),
        ("last monday", "last friday", None, "03-22T23", "03-27T23"),
        ("yesterday 9:00", "2026-03-31 14:00", None, "03-31T07", "03-31T12"),
        (None, "2026-03-31 00:00", None, "", "03-30T22"),
        (None, "yesterday", None, "", "03-31T22"),
        ("today", None, None, "03-31T22", ""),
    ],
)
def test_spans(since, until, on, start, end):
    assert [each[5:13] for each in when.span(since, until, on)] == [start, end]


def test_the_ends_of_the_calendar_sort_as_they_should():
    start, end = when.span("0001-01-01", "9999-12-31", None)
    assert start < when.stored_time("today") < end


@pytest.mark.parametrize(
    ("since", "until", "on", "said"),
    [
        (None, None, "2h", "takes a day"),
        ("today", None, "today", "leave out"),
        ("2026-03-30", "2026-03-20", None, "swap"),
        ("25:00", None, None, "cannot read"),
        (None, "", None, "cannot read"),
    ],
)
def test_a_mistake_is_explained(since, until, on, said):
    with pytest.raises(typer.BadParameter, match=said):
        when.span(since, until, on)
