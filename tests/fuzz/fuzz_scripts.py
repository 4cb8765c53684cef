"""Fuzzes the readers of the scripts that a command runs, in every language that the guard knows."""

import atheris

with atheris.instrument_imports(include=["hookd.guard", "hookd.shell"]):
    from hookd.config.security import SecuritySettings
    from hookd.guard import Guard
    from hookd.paths import Paths

from tests.fuzz.engine import commands
from tests.fuzz.on_disk import fuzz_files
from tests.guard.test_scripts import FILES, ORDINARY
from tests.harness.guard import judge

READERS = {
    "a.sh": "bash a.sh",
    "a.py": "python a.py",
    "a.js": "node a.js",
    "a.rb": "ruby a.rb",
    "a.pl": "perl a.pl",
    "a.php": "php a.php",
    "a.scpt": "osascript a.scpt",
    "a.sql": "psql -f a.sql",
    "a.sqlite": "sqlite3 shop.db < a.sqlite",
    "a.mongo": "mongosh shop a.mongo",
    "a.diff": "git apply a.diff",
    "a.patch": "patch < a.patch",
    "a": "./a",
}
DIFF = (
    "diff --git a/x b/db/x\nrename from x\nrename to db/x\n--- a/x\t2020\n+++ b/db/x\n@@ -1 +1 @@\n"
)
BY_PROGRAM = {
    **{command.split()[0]: name for name, command in READERS.items()},
    "python3": "a.py",
    "sh": "a.sh",
    "mysql": "a.sql",
}


def seeds():
    for name, text in (FILES | ORDINARY).items():
        file = f"a.{name.partition('.')[2]}".rstrip(".")
        if file in READERS:
            yield from ((file, words, text) for words in ("", "reset --clean", "-vc $TASK"))
    yield from ((file, "-p1", DIFF) for file in ("a.diff", "a.patch"))
    # The code that the cases give inline, and their longest command lines.
    guard, cases = Guard(SecuritySettings(), Paths({"HOME": "/home/example"})), commands()
    yield from (("a.sh", "", each) for each in sorted(cases, key=len)[-100:])
    inline = tuple(f"{program} " for program in BY_PROGRAM if program != "git")
    for case in (each for each in cases if each.startswith(inline)):
        program, *words = judge(guard, case, "/home/example/shop").commands[0]
        code = case.partition("\n")[2] or max(words, key=len, default="")
        if program in BY_PROGRAM and len(code) > 12:
            yield BY_PROGRAM[program], "", code


if __name__ == "__main__":
    fuzz_files("scripts", READERS, seeds(), FILES)
