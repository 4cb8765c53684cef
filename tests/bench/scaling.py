"""A journal that is ten times as long, and a thousand open chats."""

import contextlib
import itertools
import time
from subprocess import DEVNULL, Popen

import msgspec
import psutil

from hookd.store.journal.entries import CommandRun, Turn
from hookd.support import timestamps
from tests.bench import workload
from tests.bench.timing import print_race, race, timer
from tests.harness import kiro
from tests.harness.home import Home

_ENTRIES_PER_FILE = 5000


def fill_journal(home, count):
    prompts, commands = workload.filled(workload.PROMPTS), workload.commands()
    home.paths.journal.mkdir(parents=True)
    for part in range(count // _ENTRIES_PER_FILE):
        with open(home.paths.journal / f"work.{part + 1:06}.20260101T000000Z.jsonl", "wb") as file:
            for number in range(part * _ENTRIES_PER_FILE, (part + 1) * _ENTRIES_PER_FILE):
                when = timestamps.iso(time.time() - count + number)
                turn = Turn(
                    id=f"{number:032x}",
                    timestamp=when,
                    started=when,
                    turn=1,
                    session_id=f"chat-{number}",
                    host="kiro",
                    project="/home/dev/app",
                    summary="Ran 3 commands",
                    prompt=next(prompts),
                    commands=tuple(CommandRun(c, 0, 40) for c in itertools.islice(commands, 3)),
                )
                file.write(msgspec.json.encode(turn) + b"\n")


def search(home, text):
    """Seconds and peak megabytes."""
    started = time.perf_counter()
    command = [home.bin / "hookctl", "journal", "search", text]
    process = Popen(command, env=home.env, stdout=DEVNULL, stderr=DEVNULL)
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.005)
    return time.perf_counter() - started, peak / 1e6


def new_chats():
    path = ":".join(f"/home/dev/.local/share/tool{n}/1.2.3/bin" for n in range(30))
    with Home() as home:
        daemon = psutil.Process(home.start())
        for first in range(0, 1250, 250):
            before = sum(daemon.cpu_times()[:2])
            for number in range(first, first + 250):
                home.shim(kiro.start(session=f"chat-{number}"), env={"PATH": path})
            ms = (sum(daemon.cpu_times()[:2]) - before) * 1000 / 250
            print(f"a new chat after {first:5,} others: {ms:.1f} ms of the daemon's CPU")


def run():
    new_chats()
    print()
    with Home() as small, Home() as large:
        homes = {10_000: small, 100_000: large}
        for count, home in homes.items():
            fill_journal(home, count)
            for hits, text in (("few", "cart777"), ("all", "ran 3")):
                seconds, megabytes = sorted(search(home, text) for _ in range(3))[1]
                print(
                    f"search {count:7,} entries, {hits} match: {seconds:.2f} s, {megabytes:.0f} MB"
                )
            home.start()
        print()
        results = map(kiro.ran, workload.commands())
        print_race(
            race({f"journal, {n:,} entries": timer(h, results) for n, h in homes.items()}, 300)
        )
