"""Atheris harness for the reader and the guard. Inputs are only judged, never run.

    python -m tests.fuzz.fuzz_guard -max_total_time=600

A finding is an exception, a failure that the guard caught itself, or an input that takes seconds.
Findings and the corpus are kept in build/fuzz/.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hookd.guard", "hookd.shell"]):
    from hookd.config.security import SecuritySettings
    from hookd.guard import Guard
    from hookd.guard.effects import Access
    from hookd.guard.follow.walker import INTERNAL_ERROR
    from hookd.paths import Paths
    from tests.harness.guard import judge, judge_file

CASES = Path(__file__).parents[1] / "guard" / "cases"
WORK = Path(__file__).parents[2] / "build" / "fuzz"
PROJECT = "/home/example/project"
GUARD = Guard(SecuritySettings(), Paths({"HOME": "/home/example"}))


def attempt(data):
    text = data.decode(errors="surrogateescape")
    verdict = judge(GUARD, text, PROJECT)
    assert INTERNAL_ERROR not in verdict.uninspected
    verdict.message.encode()
    if len(text) < 40:
        judge_file(GUARD, Access.DELETE, text, PROJECT).message.encode()


def main():
    corpus = WORK / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    lines = [line for path in CASES.rglob("*.txt") for line in path.read_text().splitlines()]
    for number, line in enumerate(lines):
        Path(corpus, str(number)).write_text(line.replace("⏎", "\n"))
    findings = f"-artifact_prefix={WORK}/"
    atheris.Setup([sys.argv[0], str(corpus), "-timeout=5", findings, *sys.argv[1:]], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
