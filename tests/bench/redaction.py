"""What the filter misses, what it hides needlessly, and what it costs."""

import random
import statistics
import string
import timeit
from functools import partial
from pathlib import Path

from hookd.support import redact
from tests.harness.home import REPOSITORY

_ALPHANUMERIC = string.ascii_letters + string.digits
_WORDS = "maple", "otter", "quartz", "violet", "harbor", "tundra", "pepper", "falcon"


def lines(path):
    found = path.read_text().splitlines()
    return [line.replace("⏎", "\n") for line in found if line and not line.startswith("# ")]


def made_up(chance):
    """Five passwords and five tokens."""

    def some(letters, count):
        return "".join(chance.choices(letters, k=count))

    one, other = chance.sample(_WORDS, 2)
    passwords = [
        some(_ALPHANUMERIC, 16),
        some(_ALPHANUMERIC + "#%+_@", 12),
        f"{one.title()}{some(string.digits, 4)}!",
        f"{one}-{other}-{some(string.digits, 2)}",
        one + other,
    ]
    tokens = [
        some("0123456789abcdef", 32),
        "-".join(some("0123456789abcdef", count) for count in (8, 4, 4, 4, 12)),
        some(_ALPHANUMERIC, 40),
        some(_ALPHANUMERIC + "+/", 43) + "=",
        some(_ALPHANUMERIC + "_-", 28),
    ]
    return passwords, tokens


def run():
    chance, misses = random.Random(0), []
    for place in lines(Path(__file__).with_name("unseen_secrets.txt")):
        passwords, tokens = made_up(chance)
        for secret in passwords if "§" in place else tokens:
            shown = redact.redact(place.replace("§", secret).replace("¶", secret))
            misses.append(secret[:5] in shown or secret[-5:] in shown)
    print(f"missed {sum(misses)} of {len(misses)} made-up secrets")

    commands = lines(REPOSITORY / "tests/guard/cases/agent/everyday.txt")
    changed = sum(redact.redact(command) != command for command in commands)
    seconds = [timeit.timeit(partial(redact.redact, it), number=20) / 20 for it in commands]
    median = statistics.median(seconds) * 1e6
    print(f"changed {changed} of {len(commands)} everyday commands; median {median:.1f} µs")
