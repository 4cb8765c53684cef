"""Made-up work in which nothing repeats, so that no cache can flatter a figure."""

import itertools
import random

from tests.harness import kiro
from tests.harness.commands import ALERTED, CONFIRMED

WORDS = ("cart", "auth", "search", "billing", "export", "queue", "profile", "upload", "report")
COMMANDS = (
    "ls -la src/{a}",
    "git status --short {a}",
    "git diff HEAD~{n} -- src/{a}.py",
    "git add -A && git commit -m 'Fix the {a} total for {b}'",
    "cat src/{a}/{b}.ts | head -{n}",
    "grep -rn 'def {a}' src --include='*.py' | head -20",
    "cd src && python -m pytest tests/test_{a}.py -x -q 2>&1 | tail -30",
    "npm run test -- --grep {a}",
    "sed -i 's/{a}/{b}/g' src/{a}.py",
    "find . -name '{a}*.log' -newer package.json",
    "mkdir -p build/{a} && cp src/{b}.py build/{a}/",
    "docker compose logs --tail {n} {a}",
    "curl -s localhost:8000/{a}/{n} | jq .{b}",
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


def filled(templates, seed=0):
    chance = random.Random(seed)
    for number in itertools.count(1):
        first, second = chance.sample(WORDS, 2)
        yield chance.choice(templates).format(a=f"{first}{number}", b=second, n=number)


def commands(seed=0):
    """Everyday commands; one in fifty alerts or needs confirming."""
    for number, command in enumerate(filled(COMMANDS, seed), 1):
        yield command if number % 50 else f"{(ALERTED, CONFIRMED)[number // 50 % 2]} # {number}"


def checks(session="chat-1", seed=0):
    return (kiro.shell(command, session=session) for command in commands(seed))


def prose(size, seed=0):
    lines, text = filled(["- Make {a} work with {b} by week {n}, and write down why.\n"], seed), ""
    while len(text) < size:
        text += next(lines)
    return text


def fill_telos(home, size, files):
    """With the steering file on, as `hookctl install` leaves it."""
    names = itertools.chain(("MISSION", "GOALS", "PROJECTS"), itertools.count())
    for number, name in zip(range(files), names, strict=False):
        folder = f"area{number % 10}/" if number >= 20 else ""
        home.telos(f"{folder}{name}.md", prose(size // files, number))
    assert home.ctl("install", "--no-service", "--yes").returncode == 0
