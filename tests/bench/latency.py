"""Each kind of event, back to back, through the whole shim and with every default hook on."""

import itertools
import json
import sys

from tests.bench import chat, peers, workload
from tests.bench.chat import Chat
from tests.bench.timing import RUNS, print_race, race, spawn
from tests.harness import kiro
from tests.harness.home import Home, wait_for, write

# Each prompt has undo look over the project, which in a large one would never end at this pace.
FILES, ROUNDS = 25, 300
REGEX_HOOK = """\
import json, re, sys
command = json.load(sys.stdin)["tool_input"]["command"]
sys.exit(2 if re.search(r"push\\s+--force|mkfs|chmod\\s+777", command) else 0)
"""


def backups(home):
    """The file is new each time, so each call has to store and sync a copy."""
    writer = Chat(home, "writer")
    return lambda: writer.call(kiro.write(home.telos("GOALS.md", workload.prose(30_000))))[0]


def starts(home):
    chats = itertools.cycle([Chat(home, f"start-{number}") for number in range(50)])
    return lambda: next(chats).send(kiro.start())


def regex_hook(home):
    argv = [sys.executable, str(write(home.root / "hook.py", REGEX_HOOK))]
    commands = workload.filled(workload.READS)
    return lambda: spawn(argv, json.dumps(kiro.shell(next(commands))).encode(), home.env)


def one_run(home, large, shim, others):
    for each in (home, large):
        chat.start(each)
        wait_for(each.paths.steering.exists)
        each.rpc("reload")
    usual = Chat(home)
    calls = {
        **usual.checks(),
        **(Chat(home, "libc", shim=shim).checks(", shim on the C library") if shim else {}),
        "journal, after a command that only reads": lambda: usual.reading()[1],
        "journal, after one that may write": lambda: usual.writing()[1],
    }
    yield race(calls, ROUNDS)
    # Apart, as each of these leaves undo's worker a scan that a check would have to interrupt.
    events = {
        "title, on a prompt": Chat(home, "prompts").prompt,
        "context, 70 kB in 14 files": starts(home),
        "context, 700 kB in 300 files": starts(large),
    }
    yield race(events, ROUNDS)
    yield race({"backup, 30 kB file": backups(home), "among 300 files": backups(large)}, 30)
    yield race(usual.checks() | others, 15, warm_up=2)
    for each in (home, large):
        chat.check_rows(each)


def run():
    with Home() as home, Home() as large:
        workload.make_project(home.project, FILES)
        workload.fill_telos(home, 70_000, 14)
        workload.fill_telos(large, 700_000, 300)
        others = {"a Python script with one regex": regex_hook(home), **peers.contenders(home)}
        shim = chat.on_the_c_library(home)
        runs = [list(one_run(home, large, shim, others)) for _ in range(RUNS)]
        for table in zip(*runs, strict=True):
            print()
            print_race(*table)
