"""Users' patterns share one budget of memory, which never changes what they match."""

import weakref

import pytest

from hookd.guard.effort import OverQuotaError
from hookd.guard.rules import patterns
from hookd.guard.rules.patterns import Pattern


@pytest.fixture
def room_for_four(monkeypatch):
    budget = 4 * Pattern("small").room
    monkeypatch.setattr(patterns, "BUDGET", budget)
    monkeypatch.setattr("hookd.guard.rules.rulebook.BUDGET", budget)
    monkeypatch.setattr(patterns, "_kept", patterns._Kept())


@pytest.mark.parametrize("padding", [0, 100, 200_000])
@pytest.mark.parametrize("source", [r"\bdrop (é|x)+$", r"(?i)[a-m].{0,30}Éx", r"\pL{4} \pLx"])
def test_a_text_of_any_length_is_searched_to_its_end(source, padding):
    pattern = Pattern(source)
    assert pattern("1" * padding + " drop éx")
    assert not pattern("1" * padding + " drop 12")


@pytest.mark.usefixtures("room_for_four")
def test_no_more_stay_compiled_than_the_budget_holds(monkeypatch):
    import re2

    alive = weakref.WeakSet()

    class Counted(re2._Regexp):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            alive.add(self)

    monkeypatch.setattr(re2, "_Regexp", Counted)
    many = [Pattern(f"^job{number}$") for number in range(20)]
    for text in ("job7", "job7" * 1000, "job7"):
        assert [bool(each(text)) for each in many].count(True) == (text == "job7")
        assert len(alive) == 4


@pytest.mark.usefixtures("room_for_four")
def test_patterns_that_cannot_all_be_kept_still_apply_but_not_on_the_event_loop(world):
    world.configure("patterns: {blocked: [a1, a2, a3, a4]}")
    assert world.tier("echo a4", quota=250) == "block"
    world.configure("patterns: {blocked: [a1, a2, a3, a4, a5]}")
    with pytest.raises(OverQuotaError):
        world.judge("echo a5", quota=250)
    assert world.tier("echo a5") == "block"
