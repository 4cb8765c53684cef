"""Model-labelled prompts. A title must hold one of the wanted words and none of the others."""

import json
from pathlib import Path

import pytest

from hookd.titles.summary import summarise

EXAMPLES = [
    json.loads(line)
    for line in Path(__file__).with_name("examples.jsonl").read_text("utf-8").splitlines()
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: ascii(example["prompt"][:30]))
def test_example(example):
    title = summarise(example["prompt"])
    if example["good_title"] is None:
        assert title is None
    else:
        assert any(word in title.lower() for word in example["must_contain_any"]), title
        assert not any(word in title.lower() for word in example["must_not_contain"]), title
