import json
import os
import string
import subprocess
import sys
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.titles.summary import english, summarise

# Random characters rarely form a sentence, so most prompts are built from words that rules know.
WORDS = [
    sorted(english.VERBS),
    sorted(english.GRAMMAR),
    sorted(english.LEAD_INS | english.VAGUE),
    sorted(english.FAULTS | english.GENERIC),
    ["cart", "Redis", "src/app.py", "#12", "`a b`", "https://example.invalid/a", "long" * 9],
    [",", ".", "?", "\n", "```", "/plan", "not", "to", "it", "KeyError: 'a'", "\x1b[31m", "\x07"],
]
words = st.one_of(*map(st.sampled_from, WORDS))
sentences = st.lists(words, max_size=14).map(" ".join)
other_words = st.sampled_from(
    ["修复", "ください", "el", "für", "ошибку", "버그를", "ช่วย", "\ud800"]
)
prompts = st.lists(words | other_words | st.text(max_size=8), max_size=14).map(" ".join)


@settings(max_examples=200)
@given(prompts | st.text())
def test_a_title_is_short_and_safe_to_print(prompt):
    title = summarise(prompt)
    if title is not None:
        assert 0 < len(title) <= 48
        assert title == " ".join(title.split())
        assert not any(unicodedata.category(character)[0] == "C" for character in title)


@settings(max_examples=200)
@given(st.sampled_from(["fix", "add", "why is", "please explain"]), sentences)
def test_an_english_title_has_three_to_five_words(opening, rest):
    title = summarise(f"{opening} the {rest}")
    assert title is None or 3 <= len(title.split()) <= 5


@settings(max_examples=3)
@given(st.lists(prompts, min_size=40, max_size=40))
def test_another_process_gives_the_same_titles(batch):
    """Sets are ordered by a hash that differs between processes."""
    script = (
        "import json, sys; from hookd.titles.summary import summarise;"
        "json.dump([summarise(prompt) for prompt in json.load(sys.stdin)], sys.stdout)"
    )
    answer = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps(batch[::-1]).encode(),
        env={**os.environ, "PYTHONHASHSEED": "7"},
    )
    assert json.loads(answer)[::-1] == [summarise(prompt) for prompt in batch]


@settings(max_examples=30)
@given(sentences, st.text(), sentences)
def test_the_middle_of_a_huge_prompt_is_never_read(start, middle, end):
    paste = "\n    at run (app.js:1:1)" * 100
    assert summarise(f"{start}{paste}{middle * 1000}{paste}\n{end}") == summarise(
        f"{start}{paste}{paste}\n{end}"
    )


@given(
    sentences,
    st.sampled_from(["ghp" + "_§§§", "password=§", "my password is §", "--token §", "db://a:§@b"]),
    st.text(string.ascii_lowercase, min_size=4, max_size=8),
    sentences,
)
def test_a_secret_never_reaches_a_title(before, place, letters, after):
    secret = place.replace("§", f"zqx{letters}q")
    title = (summarise(f"{before} {secret} {after}") or "").lower()
    assert "zqx" not in title and "redacted" not in title
