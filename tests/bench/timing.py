"""Timing whole processes, spawn to exit, in turns so that all meet the same noise."""

import itertools
import os
import random
import time

RUNS = int(os.environ.get("RUNS", 3))
BASELINE = "/bin/true" if os.path.exists("/bin/true") else "/usr/bin/true"


def spawn(argv, stdin, env, statuses=(0,)):
    """Seconds for one process with pipes on all three streams, as a host runs a hook."""
    pipes = [os.pipe() for _ in range(3)]
    theirs, ours = (pipes[0][0], pipes[1][1], pipes[2][1]), (pipes[1][0], pipes[2][0])
    os.write(pipes[0][1], stdin)
    os.close(pipes[0][1])
    actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(theirs)]
    started = time.perf_counter()
    pid = os.posix_spawn(argv[0], argv, env, file_actions=actions, setsid=True)
    for end in theirs:
        os.close(end)
    for end in ours:
        while os.read(end, 1 << 17):
            pass
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    seconds = time.perf_counter() - started
    for end in ours:
        os.close(end)
    assert status in statuses, (argv, status)
    return seconds


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(contenders, rounds, every=None, *, pause=0, warm_up=10, until=lambda: True):
    """The times of each contender and the baseline. Those named in `every` sit out some rounds.

    Each, the baseline too, comes after about `pause` seconds. After `rounds`, `until` ends it.
    """
    contenders = {BASELINE: lambda: spawn([BASELINE], b"", {}), **contenders}
    chance, times = random.Random(), {name: [] for name in contenders}
    for number in itertools.count(-warm_up):
        if number >= rounds and until():
            break
        for name in chance.sample(list(contenders), len(contenders)):
            if number % (every or {}).get(name, 1):
                continue
            if pause and number >= 0:  # uneven, or it would keep step with the daemon's timers
                time.sleep(pause * chance.uniform(0.75, 1.25))
            seconds = contenders[name]()
            if number >= 0:
                times[name].append(seconds)
    return times


def percentile(times, share):
    return sorted(times)[min(len(times) * share // 100, len(times) - 1)]


def print_race(*runs):
    """Of several runs: the range of the medians and ratios, and the p99 of all their calls."""

    def spread(figures):
        return " to ".join(dict.fromkeys(f"{end(figures):.2f}" for end in (min, max)))

    print(f"{'':44}{'calls':>6}{'p50 ms':>18}{'p99 ms':>9}{'x true':>18}")
    for name in runs[0]:
        calls = [seconds * 1000 for run in runs for seconds in run[name]]
        medians = spread([percentile(run[name], 50) * 1000 for run in runs])
        ratios = spread([percentile(run[name], 50) / percentile(run[BASELINE], 50) for run in runs])
        print(f"{name:44}{len(calls):6}{medians:>18}{percentile(calls, 99):9.2f}{ratios:>18}")
