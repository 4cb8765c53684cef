"""Each kind of event through the whole shim, with every default hook on, beside other hooks."""

import itertools
import os
import shutil
import subprocess
import sys

from tests.bench import workload
from tests.bench.timing import print_race, race, timer
from tests.harness import kiro
from tests.harness.home import REPOSITORY, Home, wait_for, write

REGEX_HOOK = """\
import json, re, sys
command = json.load(sys.stdin)["tool_input"]["command"]
sys.exit(2 if re.search(r"push\\s+--force|mkfs|chmod\\s+777", command) else 0)
"""


def backups(home):
    """The file is new each time, so each event has to store and sync a copy."""
    for number in itertools.count():
        yield kiro.write(home.telos("GOALS.md", workload.prose(30_000, number)))


def other_hooks(home):
    script = write(home.root / "hook.py", REGEX_HOOK)
    found = {"cold Python regex hook": timer(home, workload.checks(), sys.executable, script)}
    if (peer := shutil.which("cc-safety-net")) and (node := shutil.which("node")):
        payloads = (each | {"tool_name": "Bash"} for each in workload.checks())
        argv = node, os.path.realpath(peer), "hook", "--coding-cli"
        found["cc-safety-net"] = timer(home, payloads, *argv)
    return found


def on_the_c_library(home):
    """What `shims/bare.c` is there to save."""
    shim = home.scratch / "static-shim"
    build = ["cc", "-std=c11", "-O2", "-static", "-o", shim, REPOSITORY / "shims/shim.c"]
    if not shutil.which("cc") or subprocess.run(build, capture_output=True).returncode:
        return {}
    return {"command check, shim on the C library": timer(home, workload.checks(seed=1), shim)}


def run():
    with Home() as home, Home() as large:
        workload.fill_telos(home, 70_000, 14)
        workload.fill_telos(large, 700_000, 300)
        for each in (home, large):
            each.start()
            wait_for(each.paths.steering.exists)
            each.rpc("reload")
        starts = (kiro.start(session=f"start-{number % 50}") for number in itertools.count())
        contenders = {
            "command check": timer(home, workload.checks()),
            **on_the_c_library(home),
            "context, 70 kB in 14 files": timer(home, starts),
            "context, 700 kB in 300 files": timer(large, starts),
            "title (a prompt)": timer(home, map(kiro.prompt, workload.filled(workload.PROMPTS))),
            "journal (a command's result)": timer(home, map(kiro.ran, workload.commands())),
        }
        print_race(race(contenders, 1000))
        print()
        others = other_hooks(home)
        print_race(race({"command check": contenders["command check"], **others}, 40))
        print()
        homes = {"backup, 30 kB file": home, "backup, 30 kB among 300 files": large}
        print_race(race({name: timer(each, backups(each)) for name, each in homes.items()}, 100))
