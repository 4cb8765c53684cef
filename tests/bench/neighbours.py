"""One chat's command checks while something else keeps hookd busy.

A neighbour is a generator, and runs in another process. It first yields when it is ready, and can
be stopped wherever it yields after that.
"""

import contextlib
import itertools
import json
import multiprocessing
import os
from functools import partial

from tests.bench import chat, latency, workload
from tests.bench.chat import Chat
from tests.bench.timing import percentile, race
from tests.bench.ui import Screen
from tests.bench.workload import FILES
from tests.harness import kiro, plugins
from tests.harness.home import Home, write

ROUNDS, PAUSE = 300, 0.004
OWN_FILES, BUILT_FILES, NEW_FILES = FILES // 10, 5 * FILES, 3 * FILES


def again_and_again(work):
    while True:
        yield work()


def nothing(_):
    yield


def first_snapshot(home):
    (project := home.root / "large").joinpath(".git").mkdir(parents=True)
    workload.make_tree(project, NEW_FILES)
    os.sync()
    yield
    Chat(home, "other", cwd=project).writes()


def build(folder, home):
    """Into a folder that undo keeps: one that it knows for a build's, it would pass over."""

    def compile_all():
        for number in range(BUILT_FILES):
            write(project / f"out/{number // 100}/{number}.o", f"{number:08}" * 100)

    (project := home.root / folder).joinpath(".git").mkdir(parents=True, exist_ok=True)
    builder = Chat(home, "other", cwd=project)
    builder.writes()
    yield
    builder.call(kiro.shell("./build.sh"), compile_all)
    builder.send(kiro.stop())


def results(make, home):
    after = kiro.after(kiro.tool("@db/query", {}, session="other"), make())
    data = json.dumps(after | {"cwd": str(home.project)}).encode()
    yield from again_and_again(lambda: home.shim(data))


def long_script(home):
    lines = (f'mkdir -p "out/$1/{n}" && cp src/{n}.c "out/$1/{n}/"\n' for n in range(1000))
    write(home.project / "long.sh", "".join(lines))
    other = Chat(home, "other")
    for number in itertools.count():
        yield other.call(kiro.shell(f"sh long.sh {number}"))


def open_screen(home):
    with contextlib.closing(Screen(home)) as screen:
        screen.seconds_until("Turns and steps")
        yield from again_and_again(lambda: screen.watch(0.1))


def backups(home):
    yield from again_and_again(latency.backups(home))


def slow_plugin(home):
    plugins.hook(home, "sleep 0.2", matcher="slow")
    home.rpc("reload")
    other = Chat(home, "other")
    assert other.call(kiro.tool("slow", {}))[0] > 0.2
    yield from again_and_again(lambda: other.call(kiro.tool("slow", {})))


NEIGHBOURS = {
    "nothing": nothing,
    f"a first snapshot of {NEW_FILES:,} files": first_snapshot,
    f"a build of {BUILT_FILES:,} files, this project": partial(build, "app"),
    f"a build of {BUILT_FILES:,} files, another": partial(build, "other"),
    "10 MB payloads of small values": partial(results, lambda: workload.records(10_000_000)),
    "10 MB payloads of one string": partial(results, lambda: workload.prose(100_000) * 100),
    "a script of 1,000 lines": long_script,
    "an open hookctl ui": open_screen,
    "backups, file after file": backups,
    "a slow plugin": slow_plugin,
}


@contextlib.contextmanager
def meanwhile(neighbour):
    """Gives a function that asks the neighbour to stop, and tells whether it has."""
    context = multiprocessing.get_context("fork")
    ready, over = context.Event(), context.Event()

    def live():
        os.nice(10)  # what it makes hookd do is measured, not its own use of the processor
        with contextlib.closing(neighbour):
            for _ in itertools.takewhile(lambda _: not over.is_set(), neighbour):
                ready.set()

    (other := context.Process(target=live)).start()
    while not ready.wait(0.1) and other.is_alive():
        pass
    try:
        yield lambda: over.set() or not other.is_alive()
    finally:
        over.set()
        other.join()
    assert other.exitcode == 0


def beside(neighbour):
    with Home() as home:
        workload.make_project(home.project, OWN_FILES)
        workload.fill_telos(home, 70_000, 14)
        chat.start(home)
        checks = Chat(home).checks()
        race(checks, 10)
        with meanwhile(neighbour(home)) as has_stopped:
            times = race(checks, ROUNDS, pause=PAUSE, warm_up=0, until=has_stopped)
        chat.check_rows(home)
        return times.values()


def run():
    print(f"{'':46}{'true':>16}{'only reads':>24}{'may write':>24}")
    print(f"{'ms, beside':40}{'calls':>6}{'p50':>8}{'p99':>8}", end="")
    print(f"{'p50':>8}{'p99':>8}{'most':>8}" * 2)
    for name, neighbour in NEIGHBOURS.items():
        true, *checks = beside(neighbour)
        figures = [percentile(true, share) for share in (50, 99)]
        figures += [percentile(times, share) for times in checks for share in (50, 99, 100)]
        print(f"{name:40}{len(true):6}" + "".join(f"{each * 1000:8.2f}" for each in figures))
