import pytest

from hookd.support.consent import codes_in, holds_approval, is_attempt


@pytest.mark.parametrize(
    "reply",
    [
        "approve K7M2Q3 A2B3C4",
        "Please approve k7m2q3, a2b3c4.",
        "yes, approve `K7M2Q3` and `A2B3C4` please!",
        "- approve K7M2Q3\n- approve A2B3C4\n",
        "Approved: “K7M2Q3” & “A2B3C4” - thx",
        "ok approve both codes K7M2Q3 A2B3C4 K7M2Q3",
    ],
)
def test_a_reply_may_be_polite_and_hold_several_codes(reply):
    assert codes_in(reply) == ["K7M2Q3", "A2B3C4"] and is_attempt(reply, is_awaited=False)


@pytest.mark.parametrize("code", ["Y2Y3Y4", "I2B3C4"])
def test_a_code_may_begin_like_a_courtesy(code):
    assert codes_in(f"approve {code} {code}") == [code]


@pytest.mark.parametrize(
    "reply", ["approve K7M2Q3?", "k7m2q3", "aprove K7M2Q3", "K7M2Q3 approved", "/approve K7M2Q3"]
)
def test_a_slip_approves_nothing_and_is_noticed(reply):
    assert codes_in(reply) == [] and is_attempt(reply, is_awaited=False)


@pytest.mark.parametrize("reply", ["y", "yes, do it", "ok", "approve", "approve v2beta"])
def test_some_are_attempts_only_while_one_is_due(reply):
    assert is_attempt(reply, is_awaited=True) and not is_attempt(reply, is_awaited=False)


@pytest.mark.parametrize(
    ("prompt", "holds_one"),
    [
        ("approve K7M2Q3 but not A2B3C4", True),
        ("approve K7M2Q3 and then update the changelog", True),
        ("do not approve K7M2Q3", False),
        ("disapprove K7M2Q3", False),
        ("approval needs tests", False),
        ("revert commit a2b3c4", False),
        ("yes, but use a branch", False),
        ("thanks", False),
        ("", False),
    ],
)
def test_with_other_words_it_is_a_task(prompt, holds_one):
    assert not codes_in(prompt) and not is_attempt(prompt, is_awaited=True)
    assert holds_approval(prompt) == holds_one
