"""What the fuzz targets share. Their inputs are only judged, never run.

    python -m tests.fuzz.fuzz_guard -max_total_time=600
    python -m tests.fuzz.fuzz_guard build/fuzz/guard-crash-...    # tries one finding again

A finding is an exception, a failure that the guard caught itself, or an input that takes seconds.
Findings, and each target's corpus, are kept in build/fuzz/.
"""

import json
import random
import re
import sys
from pathlib import Path

import atheris

TESTS = Path(__file__).parents[1]
WORK = TESTS.parent / "build" / "fuzz"
SURPRISES = (None, True, 0, -1, 2**64, 1.5, "", " ", "\0", "\ud83d", "/", "{}", [], [[]], {})
ODD_WORDS = (*map(str.encode, "()[]{}\"'\\$*=,\n\r\0²\ufdd0"), rb"\ud800", rb"$'\ud800'", rb"\0")


def fuzz(name, attempt, seeds, *, of_json=False):
    corpus = WORK / name
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = list(seeds)
    for number, seed in enumerate(seeds):
        Path(corpus, str(number)).write_bytes(seed)
    is_replay = any(not word.startswith("-") for word in sys.argv[1:])
    options = ["-timeout=10", f"-artifact_prefix={WORK}/{name}-", *sys.argv[1:]]
    options += [] if is_replay else [str(corpus)]
    mutator = (JsonMutator if of_json else WordMutator)(seeds)
    atheris.Setup([sys.argv[0], *options], attempt, custom_mutator=mutator)
    atheris.Fuzz()


def check(verdict):
    # Not at the top, where the guard would be loaded before a target can instrument it.
    from hookd.guard.follow.walker import INTERNAL_ERROR

    assert INTERNAL_ERROR not in verdict.uninspected
    verdict.message.encode()


def commands():
    """The guard's cases."""
    paths = sorted((TESTS / "guard/cases").rglob("*.txt"))
    return [line.replace("⏎", "\n") for path in paths for line in path.read_text().splitlines()]


def as_json(value):
    return json.dumps(value).encode()


def records(path):
    return map(json.loads, path.read_bytes().splitlines())


class WordMutator:
    """Half of the time it changes whole words, which keeps more of a text's grammar."""

    def __init__(self, seeds):
        self._seeds = seeds

    def __call__(self, data, limit, seed):
        chance = random.Random(seed)
        if chance.random() < 0.5:
            return atheris.Mutate(data, limit)
        words, others = (re.findall(rb"\w+|\W", it) for it in (data, chance.choice(self._seeds)))
        at, start = chance.randint(0, len(words)), chance.randint(0, len(others))
        choices = [], [chance.choice(ODD_WORDS)], others[start : start + chance.randint(1, 8)]
        words[at : at + chance.randrange(3)] = chance.choice(choices)
        return b"".join(words)[:limit]


class JsonMutator:
    """Changes one value at a time, since most changes of bytes would not get past the parser."""

    def __init__(self, seeds):
        found = (place for seed in seeds for place in _places(_parsed(seed)))
        self._known = sorted({json.dumps([key, holder[key]]) for holder, key in found})

    def __call__(self, data, limit, seed):
        chance, document = random.Random(seed), _parsed(data)
        if not (places := _places(document)) or chance.random() < 0.05:
            return atheris.Mutate(data, limit)
        holder, key = chance.choice(places)
        other_key, other_value = json.loads(chance.choice(self._known))
        match chance.randrange(8):
            case 0:
                del holder[key]
            case 1:
                holder[key] = chance.choice([[holder[key]], json.dumps(holder[key]), other_value])
            case 2 | 3 if isinstance(holder, dict):
                holder[str(other_key)] = other_value
            case 4 | 5 | 6 if isinstance(holder[key], str):
                changed = atheris.Mutate(holder[key].encode(errors="replace"), limit)
                holder[key] = changed.decode(errors="surrogateescape")
            case _:
                holder[key] = chance.choice(SURPRISES)
        return as_json(document)[:limit]


def _parsed(data):
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def _places(document):
    """Each list or object, with each of its indexes or keys."""
    found, pending = [], [document]
    while pending:
        if isinstance(holder := pending.pop(), dict | list):
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                found.append((holder, key))
                pending.append(holder[key])
    return found
