import pytest

from hookd.support.consent import codes_in, looks_like_approval

BOTH = ["K7M2Q3", "A2B3C4"]


@pytest.mark.parametrize(
    "reply",
    [
        "approve K7M2Q3 A2B3C4",
        "Please approve k7m2q3, a2b3c4.",
        "yes, approve `K7M2Q3` and `A2B3C4` please!",
        "approve K7M2Q3\napprove A2B3C4\n",
        "Approved: “K7M2Q3” & “A2B3C4”, thanks",
        "ok approve both codes K7M2Q3 A2B3C4 K7M2Q3",
    ],
)
def test_a_reply_may_be_polite_and_hold_several_codes(reply):
    assert codes_in(reply) == BOTH


@pytest.mark.parametrize(
    "reply",
    [
        "do not approve K7M2Q3",
        "approve K7M2Q3?",
        "approve K7M2Q3 but not A2B3C4",
        "disapprove K7M2Q3",
        "K7M2Q3",
        "approve",
        "yes please",
    ],
)
def test_anything_else_approves_nothing_and_is_noticed(reply):
    assert codes_in(reply) == [] and looks_like_approval(reply)


@pytest.mark.parametrize("prompt", ["", "no", "yes, but use a branch", "fix the approve button"])
def test_ordinary_prompts_are_not_taken_for_a_slip(prompt):
    assert not looks_like_approval(prompt)
