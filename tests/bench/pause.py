"""The case that users have: one command check after a pause, in a large project, with undo on.

A machine that has been idle is slower at everything, so `/bin/true` gets the same pause. A second
for each call would leave few calls for so many rows. So the second table has shorter pauses, and
repeats the rows of the first to show what difference that makes.
"""

import os

from tests.bench import chat, peers
from tests.bench.chat import Chat
from tests.bench.timing import RUNS, print_race, race
from tests.bench.workload import FILES, make_project
from tests.harness.home import Home
from tests.harness.undo import without_inotify

PAUSE = float(os.environ.get("PAUSE", 0.1))
LONG_ROUNDS, SHORT_ROUNDS = 9, 11


def run():
    with Home() as home, Home() as scanned:
        without_inotify(scanned)
        for each in (home, scanned):
            make_project(each.project, FILES)
        shim, others = chat.on_the_c_library(home), peers.contenders(home)
        long, short = [], []

        def checks(home, name, suffix="", shim=None):
            return Chat(home, name, shim=shim, files=FILES, settles=True).checks(suffix)

        for number in range(RUNS):
            for each in (home, scanned):
                chat.start(each)
            usual = checks(home, f"usual-{number}")
            rows = {
                **usual,
                **(checks(home, f"libc-{number}", ", shim on the C library", shim) if shim else {}),
                **checks(scanned, f"scans-{number}", ", without inotify"),
                **others,
            }
            sparser = dict.fromkeys(others, 3)
            short.append(race(rows, SHORT_ROUNDS, sparser, pause=PAUSE, warm_up=5))
            long.append(race(usual, LONG_ROUNDS, pause=1, warm_up=0))
            for each in (home, scanned):
                chat.check_rows(each)
        for seconds, runs in ((1, long), (PAUSE, short)):
            print(f"\nafter {seconds:g} s, in {FILES:,} files, over {RUNS} runs")
            print_race(*runs)
