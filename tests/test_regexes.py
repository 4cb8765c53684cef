"""Before Python 3.11.5, and so on Debian 12, a possessive repeat of a plain group can overshoot.

`(?:[a-z]|&(?!&))++` takes `ab&&` of `ab&&c`. The atomic `(?>...)++` means the same, and works.
"""

import re

from tests.harness.home import REPOSITORY

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:[^\]\\]|\\.)*\]|[()]", re.DOTALL)
_POSSESSIVE = re.compile(r"(?:[*+?]|\{+[\d,]+\}+)\+")


def possessive_plain_groups(source):
    """Where each starts."""
    for start in re.finditer(r"\(\?:", source):
        depth = 0
        for token in _TOKEN.finditer(source, start.start()):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if not depth:
                if _POSSESSIVE.match(source, token.end()):
                    yield start.start()
                break


def test_no_plain_group_is_repeated_possessively():
    assert list(possessive_plain_groups(r"(?:a)+(?:[)]|\)(b)){1,2}+(?>c)*+")) == [6]
    sources = [path for end in ("py", "yaml") for path in REPOSITORY.glob(f"hookd/**/*.{end}")]
    assert [path for path in sources if list(possessive_plain_groups(path.read_text()))] == []
