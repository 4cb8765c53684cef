"""Memory and descriptors over a long life, the cost of idling, and starting from cold."""

import contextlib
import random
import signal
import statistics
import string
import time

import psutil
import yaml

from tests.bench import chat, load, workload
from tests.bench.chat import Chat
from tests.bench.plugins import WARM
from tests.bench.timing import spawn
from tests.harness import kiro, plugins
from tests.harness.home import Home, wait_for, write
from tests.harness.undo import without_inotify

IDLE_SECONDS = 60  # all of the daemon's chores come round in this time
_SETTLING_SECONDS = 16  # until what a chat wrote has been synced


def megabytes(home):
    return psutil.Process(home.answers()).memory_info().rss / 1e6


def from_cold(home):
    cold = []
    for _ in range(5):
        if home.answers():
            home.kill(signal.SIGTERM)
        cold.append(Chat(home).send(kiro.shell("ls")))
        wait_for(home.answers)
    print(f"first answer with no daemon: {statistics.median(cold) * 1000:.0f} ms")
    status = [spawn([str(home.bin / "hookctl"), "status"], b"", home.env) for _ in range(5)]
    print(f"hookctl status: {statistics.median(status) * 1000:.0f} ms")


def long_life(home):
    for first in range(0, 1500, 500):
        names = (f"chat-{number}" for number in range(first, first + 500))
        load.flood(home, (event for name in names for event in load.events(name)), at_once=1)
        print(
            f"after {(first + 500) * 20:6,} events in {first + 500:5,} chats:"
            f" {megabytes(home):.1f} MB, {psutil.Process(home.answers()).num_fds()} descriptors"
        )


def patterns(home):
    """Five projects with 200 each, of a kind whose automaton grows with the text it has seen."""
    before = megabytes(home)
    home.configure("hooks: {security_validator: {patterns: {blocked: ['^touch marker']}}}")
    home.rpc("reload")
    print(f"RE2, for a pattern of the user's: {megabytes(home) - before:+.1f} MB")
    for number in range(5):
        sources = [f"(?i)[a-m].{{0,30}}secret{number}-{n}" for n in range(200)]
        settings = {"hooks": {"security_validator": {"patterns": {"confirm": sources}}}}
        project = home.root / f"strict-{number}"
        write(project / ".kiro/config/hooks.yaml", yaml.safe_dump(settings))
        for length in (60, 600, 3000):
            text = "".join(random.choices(string.ascii_lowercase, k=length))
            home.shim(kiro.shell(f"echo {text}", cwd=str(project)))
    print(f"with 1,000 patterns in five projects: {megabytes(home) - before:+.1f} MB")


LARGE_INPUTS = {
    "two payloads of 29 MB": (2, "cat log", lambda: "a line\n" * 3_600_000),
    "five of 10 MB of small values": (5, "cat rows", lambda: workload.records(10_000_000)),
    "100 results of 1 MB for a slow hook": (100, "slow", lambda: "x" * 1_000_000),
}


def send_large(home, count, command, make):
    """Returns the most memory that was seen between them."""
    plugins.hook(home, "sleep 8", "PostToolUse", match_pattern="^slow", asyncRewake=True)
    home.start()
    payload = kiro.ran(command) | {"tool_response": make()}
    return max(home.shim(payload) and megabytes(home) for _ in range(count))


def leave_open(home):
    """In the middle of a turn, when undo's worker stays."""
    workload.make_project(home.project, workload.FILES // 10)
    workload.fill_telos(home, 70_000, 14)
    plugins.python(home, WARM)
    chat.start(home)
    Chat(home, files=workload.FILES // 10, settles=True).writes()


def usage(process):
    """Its seconds of CPU, and how often its threads have gone to sleep."""
    threads = [psutil.Process(each.id) for each in process.threads()] if psutil.LINUX else [process]
    return chat.cpu_seconds(process), sum(each.num_ctx_switches().voluntary for each in threads)


def idle(homes):
    before = {name: {it: usage(it) for it in chat.processes(home)} for name, home in homes.items()}
    time.sleep(IDLE_SECONDS)
    for name, processes in before.items():
        shares = []
        print(f"idle with a chat open, {name}:")
        for process, then in processes.items():
            share, wakes = (
                (b - a) / IDLE_SECONDS for a, b in zip(then, usage(process), strict=True)
            )
            what = next((it for it in process.cmdline() if it.endswith(".worker")), process.name())
            resident = process.memory_info().rss / 1e6
            print(f"  {what:22}{share:8.3%}{wakes:6.1f} wake-ups a second{resident:6.1f} MB")
            shares.append(share)
        print(f"  {'together':22}{sum(shares):8.3%} of a core")


def run():
    with contextlib.ExitStack() as stack:
        fed = {name: stack.enter_context(Home()) for name in LARGE_INPUTS}
        most = {name: send_large(home, *LARGE_INPUTS[name]) for name, home in fed.items()}
        homes = {name: stack.enter_context(Home()) for name in ("inotify", "without inotify")}
        without_inotify(homes["without inotify"])
        for home in homes.values():
            leave_open(home)
        settled_at = time.monotonic() + _SETTLING_SECONDS
        with Home() as home:
            workload.fill_telos(home, 70_000, 14)
            from_cold(home)
            long_life(home)
            patterns(home)
        time.sleep(max(settled_at - time.monotonic(), 0))
        idle(homes)
        for name, home in fed.items():
            print(f"after {name}: up to {most[name]:.1f} MB, and now {megabytes(home):.1f} MB")
