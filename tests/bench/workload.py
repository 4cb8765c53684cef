"""Made-up work in which nothing repeats, so that no cache can flatter a figure."""

import itertools
import os
import random

from tests.harness.home import write
from tests.harness.undo import git, repository

FILES = int(os.environ.get("FILES", 10_000))
WORDS = ("cart", "auth", "search", "billing", "export", "queue", "profile", "upload", "report")
READS = (
    "ls -la src/{a}",
    "git status --short {a}",
    "git diff HEAD~{n} -- src/{a}.py",
    "cat src/{a}/{b}.ts | head -{n}",
    "grep -rn 'def {a}' src --include='*.py' | head -20",
    "find . -name '{a}*.log' -newer package.json",
)
MAY_WRITE = (
    "git add -A && git commit -m 'Fix the {a} total for {b}'",
    "cd src && python -m pytest tests/test_{a}.py -x -q 2>&1 | tail -30",
    "npm run test -- --grep {a}",
    "sed -i 's/{a}/{b}/g' src/{a}.py",
    "mkdir -p build/{a} && cp src/{b}.py build/{a}/",
    "python3 -c 'import {a}; print({a}.{b}({n}))'",
    "cargo build --release -p {a} 2>&1 | tail -5",
    "cat > notes/{a}.md <<'EOF'\n# {a}\nThe {b} step needs {n} retries.\nEOF",
)
PROMPTS = (
    "fix the {a} bug in {b}",
    "Can you add tests for the {a} module? It broke {n} times last week.",
    "why does {a} time out when {b} is slow?",
    "Please refactor src/{a}.py so that {b} no longer depends on it",
)


def filled(templates, seed=None):
    chance = random.Random(seed)
    for number in itertools.count(chance.randrange(1, 10_000)):
        first, second = chance.sample(WORDS, 2)
        yield chance.choice(templates).format(a=f"{first}{number}", b=second, n=number)


def commands():
    return filled(READS + MAY_WRITE)


def prose(size, seed=None):
    lines, text = filled(["- Make {a} work with {b} by week {n}, and write down why.\n"], seed), ""
    while len(text) < size:
        text += next(lines)
    return text


def name_of(number):
    return f"src/part{number // 1000}/module{number // 25}/file{number}.py"


def make_tree(project, size):
    """Files of about 8 kB in folders of 25. No two are equal."""
    chance, lines = random.Random(1), prose(2_000_000, 0).splitlines(keepends=True)
    for number in range(size):
        count = int(chance.lognormvariate(4.3, 1)) + 1
        write(project / name_of(number), "".join(chance.choices(lines, k=count)))


def make_project(project, size):
    """Committed and packed, as after a clone, and with nothing left for the disk to write."""
    make_tree(project, size)
    repository(project, {})
    git(project, "gc", "--quiet")
    os.sync()


def records(size):
    """A tool's result that is made of small values, of about `size` bytes as JSON."""
    return [{"id": number, "tags": ["a", "b"], "ok": True} for number in range(size // 47)]


def fill_telos(home, size, files):
    """With the steering file on, as `hookctl install` leaves it."""
    names = itertools.chain(("MISSION", "GOALS", "PROJECTS"), itertools.count())
    for number, name in zip(range(files), names, strict=False):
        folder = f"area{number % 10}/" if number >= 20 else ""
        home.telos(f"{folder}{name}.md", prose(size // files, number))
    assert home.ctl("install", "--no-service", "--yes").returncode == 0
