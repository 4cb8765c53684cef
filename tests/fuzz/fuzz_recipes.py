"""Fuzzes the readers of a Makefile, a justfile and a package.json."""

import json

import atheris

with atheris.instrument_imports(include=["hookd.guard", "hookd.shell"]):
    import hookd.guard  # noqa: F401

from tests.fuzz.engine import TESTS
from tests.fuzz.on_disk import fuzz_files
from tests.guard.test_scripts import FILES, ORDINARY, PASSED, STOPPED, listed

# The arguments name the program, so that every package manager meets the same file.
READERS = {"Makefile": "make", "justfile": "just", "package.json": ""}
CONDITIONS = """.ONESHELL:
.DEFAULT_GOAL := a
export A += $(shell pwd)/${B}
B != date
define C
  text
endef
ifdef A
a b:: c | d ; cd $A && ls $@
else ifneq ($(B),)
-include more.mk
endif
"""
NEEDS = """set shell := ["bash", "-c"]
export top := 'build' # a note
@a +words="x y" $other=top: b (c "it's (so)" words) && d
    -ls {{words}} \\
      {{ justfile_directory() }}
[private]
c first *rest:
    echo {{first}}
"""
STAGES = {"preinstall": "npm t", "test": "run-p 'l*'", "lint": "sh run.sh $npm_config_x", "n": 1}


def seeds():
    files = {"make": "Makefile", "just": "justfile"}
    for program, *words in map(str.split, listed(STOPPED) + listed(PASSED)):
        if program in files:
            yield files[program], " ".join(words), FILES[files[program]]
        elif program in ("npm", "npx", "pnpm", "yarn", "bun"):
            yield "package.json", " ".join([program, *words]), FILES["package.json"]
    yield "Makefile", "install lint", (TESTS.parent / "Makefile").read_text()
    yield "Makefile", "clean", ORDINARY["Makefile"]
    yield "Makefile", "B=1", CONDITIONS
    yield "justfile", "top=dist a 1 2", NEEDS
    yield "package.json", "npm install", json.dumps({"scripts": STAGES})


if __name__ == "__main__":
    beside = {name: text for name, text in FILES.items() if name not in READERS}
    fuzz_files("recipes", READERS, seeds(), beside)
