"""The guard's speed and weight, in process: `python -m tests.bench.guard`."""

import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from hookd.config.allow import Allow
from hookd.config.security import Patterns, Rule, SecuritySettings
from hookd.events import Tier
from hookd.guard import Guard
from hookd.hosts import tools
from hookd.paths import Paths
from tests.bench import workload
from tests.harness.home import write

TYPICAL = [
    "ls -la src",
    "git status",
    "npm test",
    "cat README.md",
    "git commit -m 'Fix the cart total'",
    "grep -rn 'def total' src | head -20",
    "cd src && python -m pytest tests/test_cart.py -x -q 2>&1 | tail -30",
    "sed -i 's/total/sum/g' src/cart.py",
    "rm -rf build dist",
    "git push --force origin main",
]
OWN_RULES = "hooks: {security_validator: {patterns: {alert: [deploy]}}}"
PYTHON_LINE = "total = compute(items, 'net') + open_orders  # don't round\n"
# What the daemon has loaded anyway comes first, so that only the guard is measured.
START = """
import resource, sys, time
import hookd.config, hookd.events, hookd.hosts, hookd.paths, hookd.store.approvals
def kilobytes():
    try:
        return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() // 1024
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
before, start = kilobytes(), time.perf_counter()
from hookd.guard import Guard
from hookd.guard.rules import packs
guard = Guard(hookd.config.security.SecuritySettings(), hookd.paths.Paths({"HOME": sys.argv[1]}))
built = time.perf_counter()
guard.inspect(hookd.hosts.tools.shell("", {"command": "git status"}), sys.argv[1], {})
judged, light = time.perf_counter(), kilobytes()
for name in packs.PROGRAMS:
    packs.pack_index(name)
print(built - start, judged - built, light - before, kilobytes() - before)
"""


def seconds(guard, command, project, runs):
    times, tool = [], tools.shell("", {"command": command})
    for _ in range(runs):
        start = time.thread_time()  # Judging never waits, and other processes should not count.
        guard.inspect(tool, project, {})
        times.append(time.thread_time() - start)
    return statistics.median(times)


def report_typical(guard, project):
    times = {command: seconds(guard, command, project, 1000) for command in TYPICAL}
    for command, each in times.items():
        print(f"{each * 1e6:8.0f} µs  {command}")
    print(f"{statistics.median(times.values()) * 1e6:8.0f} µs  median typical command")
    calls = [tools.shell("", {"command": each}) for each in islice(workload.commands(), 3000)]
    for tool in calls[:1000]:  # Packs and patterns load on first use.
        guard.inspect(tool, project, {})
    start = time.thread_time()
    for tool in calls[1000:]:
        guard.inspect(tool, project, {})
    print(f"{(time.thread_time() - start) / 2000 * 1e6:8.0f} µs  mean of the workload\n")


def report_growth(guard, project):
    shapes = {
        "here-document to a file": ("cat > a.py <<'E'\n", PYTHON_LINE, "E"),
        "unquoted here-document": ("cat > a.txt <<E\n", "a line about $HOME, and more\n", "E"),
        "here-document to Python": ("python - <<'E'\nopen('a')\n", PYTHON_LINE, "E"),
        "list of commands": ("", "grep -n total src/cart.py | head -5\n", ""),
    }
    for name, (head, line, tail) in shapes.items():
        small, large = (
            seconds(guard, head + line * (size // len(line)) + tail, project, 9)
            for size in (10_000, 100_000)
        )
        print(f"{large * 1e3:8.2f} ms  100 kB {name}: {large / small:.1f} times the cost of 10 kB")


def report_many_rules(paths, project):
    """The command goes into a folder with rules of its own, which are joined to the user's."""
    write(Path(project, "web/.kiro/config/hooks.yaml"), OWN_RULES)
    command = "git status && cd web && echo done > out/log"

    def rule(n, **keys):
        return Rule(f"team.r{n}", Tier.CONFIRM, "No.", program=("git",), **keys)

    kinds = {
        "rules for other git commands": lambda each: {
            "rules": tuple(rule(n, subcommand=(f"verb{n}",)) for n in each)
        },
        "rules for every git command": lambda each: {
            "rules": tuple(rule(n, matches=f"host{n}") for n in each)
        },
        "patterns": lambda each: {"patterns": Patterns(confirm=tuple(f"host{n}" for n in each))},
        "protected paths": lambda each: {"protect": tuple(f"part{n}/" for n in each)},
        "allowed paths": lambda each: {"allow": Allow(paths=tuple(f"/srv/{n}" for n in each))},
    }
    for name, settings in kinds.items():
        few, many = (
            seconds(Guard(SecuritySettings(**settings(range(count))), paths), command, project, 51)
            for count in (100, 1000)
        )
        print(f"{many * 1e3:8.2f} ms  1,000 {name}: {many / few:.1f} times the cost with 100")


def report_start(home):
    # The first run writes the bytecode that an installed copy has.
    command, env = [sys.executable, "-c", START, home], {"PYTHONPYCACHEPREFIX": f"{home}/bytecode"}
    runs = [subprocess.check_output(command, env=env).split() for _ in range(6)][1:]
    built, first, light, full = (
        statistics.median(map(float, row)) for row in zip(*runs, strict=True)
    )
    print(f"{built * 1e3:8.1f} ms  import and build; first git command {first * 1e3:.1f} ms")
    print(f"{light / 1024:8.1f} MB  resident, and {full / 1024:.1f} MB with every pack loaded")


def run():
    with tempfile.TemporaryDirectory() as home:
        project = f"{home}/shop"
        Path(project, ".git").mkdir(parents=True)
        paths = Paths({"HOME": home})
        guard = Guard(SecuritySettings(), paths)
        report_typical(guard, project)
        report_growth(guard, project)
        report_many_rules(paths, project)
        report_start(home)


if __name__ == "__main__":
    run()
