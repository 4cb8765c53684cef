"""Memory and descriptors over a long life, the cost of idling, and starting from cold."""

import itertools
import random
import signal
import statistics
import string
import time
from pathlib import Path

import psutil
import yaml

from tests.bench import workload
from tests.bench.load import flood
from tests.bench.timing import spawn, timer
from tests.harness import kiro, plugins
from tests.harness.home import Home, wait_for, write

IDLE_SECONDS = 60
_SETTLING_SECONDS = 20  # until the daemon's next refresh


def chat(number, prompts, commands):
    """Twenty events."""
    keys = {"session": f"chat-{number}"}
    yield kiro.start(**keys)
    yield kiro.prompt(next(prompts), **keys)
    for command in itertools.islice(commands, 8):
        yield kiro.shell(command, **keys)
        yield kiro.ran(command, **keys)
    yield kiro.stop(**keys)
    yield kiro.end(**keys)


def switches(process):
    """How often its threads have gone to sleep. Linux only."""
    return sum(psutil.Process(t.id).num_ctx_switches().voluntary for t in process.threads())


def cpu_seconds(process):
    paths = (f"/proc/{process.pid}/task/{thread.id}/schedstat" for thread in process.threads())
    return sum(int(Path(path).read_text().split()[0]) for path in paths) / 1e9


def memory_with_many_patterns(home):
    """Five projects with 200 each, of a kind whose automaton grows with the text it has seen."""
    for number in range(5):
        sources = [f"(?i)[a-m].{{0,30}}secret{number}-{n}" for n in range(200)]
        settings = {"hooks": {"security_validator": {"patterns": {"confirm": sources}}}}
        project = home.root / f"strict-{number}"
        write(project / ".kiro/config/hooks.yaml", yaml.safe_dump(settings))
        for length in (60, 600, 3000):
            text = "".join(random.choices(string.ascii_lowercase, k=length))
            home.shim(kiro.shell(f"echo {text}", cwd=str(project)))
    return psutil.Process(home.answers()).memory_info().rss


def large_inputs():
    with Home() as home:
        plugins.hook(home, "sleep 8", "PostToolUse", match_pattern="^slow", asyncRewake=True)
        memory = psutil.Process(home.start()).memory_info
        for _ in range(2):
            home.shim(kiro.ran("cat log") | {"tool_response": "a line\n" * 3_600_000})
        time.sleep(_SETTLING_SECONDS)
        print(f"after a payload of 29 MB: {memory().rss / 1e6:.1f} MB")
        peak = 0
        for _ in range(300):
            home.shim(kiro.ran("slow") | {"tool_response": "x" * 1_000_000})
            peak = max(peak, memory().rss)
        time.sleep(_SETTLING_SECONDS)
        print(
            f"300 results of 1 MB for a slow hook: {peak / 1e6:.1f} MB at most,"
            f" then {memory().rss / 1e6:.1f} MB"
        )


def run():
    large_inputs()
    with Home() as home:
        workload.fill_telos(home, 70_000, 14)
        check, cold = timer(home, workload.checks()), []
        for _ in range(11):
            if home.answers():
                home.kill(signal.SIGTERM)
            cold.append(check())
            wait_for(home.answers)
        print(f"first answer with no daemon: {statistics.median(cold) * 1000:.0f} ms")
        status = [spawn([str(home.bin / "hookctl"), "status"], b"", home.env) for _ in range(11)]
        print(f"hookctl status: {statistics.median(status) * 1000:.0f} ms")

        daemon = psutil.Process(home.answers())
        prompts, commands = workload.filled(workload.PROMPTS), workload.commands()
        for batch in range(5):
            numbers = range(batch * 1000, (batch + 1) * 1000)
            flood(home, (e for n in numbers for e in chat(n, prompts, commands)), at_once=1)
            print(
                f"after {numbers.stop * 20:7,} events in {numbers.stop:5,} chats:"
                f" {daemon.memory_info().rss / 1e6:.1f} MB, {daemon.num_fds()} descriptors"
            )

        if psutil.LINUX:
            home.shim(kiro.prompt("one chat stays open"))
            time.sleep(16)  # until what it wrote has been synced
            before = cpu_seconds(daemon), switches(daemon)
            time.sleep(IDLE_SECONDS)
            share = (cpu_seconds(daemon) - before[0]) / IDLE_SECONDS
            wakes = (switches(daemon) - before[1]) / IDLE_SECONDS
            print(f"idle: {share:.3%} of a core, {wakes:.1f} wake-ups a second")

        before = daemon.memory_info().rss
        home.configure("hooks: {security_validator: {patterns: {blocked: ['^touch marker']}}}")
        home.rpc("reload")
        print(
            f"RE2, for a pattern of the user's: {(daemon.memory_info().rss - before) / 1e6:+.1f} MB"
        )
        print(
            f"with 1,000 patterns in five projects: {memory_with_many_patterns(home) / 1e6:.1f} MB"
        )
