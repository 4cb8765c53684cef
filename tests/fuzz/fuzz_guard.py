"""Fuzzes the shell reader and the guard with command lines."""

import atheris

with atheris.instrument_imports(include=["hookd.guard", "hookd.shell"]):
    from hookd.config.security import SecuritySettings
    from hookd.guard import Guard
    from hookd.guard.effects import Access
    from hookd.paths import Paths

from tests.fuzz.engine import check, commands, fuzz
from tests.harness.guard import judge, judge_file

PROJECT = "/home/example/project"
GUARD = Guard(SecuritySettings(protect=("db/",)), Paths({"HOME": "/home/example"}))


def attempt(data):
    text = data.decode(errors="surrogateescape")
    check(judge(GUARD, text, PROJECT))
    if len(text) < 40:
        check(judge_file(GUARD, Access.DELETE, text, PROJECT))


if __name__ == "__main__":
    fuzz("guard", attempt, map(str.encode, commands()))
