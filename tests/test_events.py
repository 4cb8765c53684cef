import pytest

from hookd.events import Decision, Outcome, combine

ALLOW, ASK, BLOCK = Decision


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        (ALLOW, ALLOW, "first"),
        (ALLOW, ASK, "second"),
        (ALLOW, BLOCK, "second"),
        (ASK, ALLOW, "first"),
        (ASK, ASK, "first"),
        (ASK, BLOCK, "second"),
        (BLOCK, ALLOW, "first"),
        (BLOCK, ASK, "first"),
        (BLOCK, BLOCK, "first"),
    ],
)
def test_the_strictest_outcome_wins_and_all_context_is_kept(first, second, winner):
    combined = combine(Outcome(first, "first", "a"), Outcome(second, "second", "b"))
    assert combined == Outcome(first if winner == "first" else second, winner, "a\n\nb")
