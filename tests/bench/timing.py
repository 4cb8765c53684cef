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
    """The figures of all the calls together. Of several runs, also the range of their medians."""
    pooled = {name: [seconds for run in runs for seconds in run[name]] for name in runs[0]}
    ranges = f"{'p50 by run':>18}{'x true by run':>18}" if runs[1:] else ""
    print(f"{'':44}{'calls':>6}{'p50 ms':>9}{'p99 ms':>9}{'x true':>8}{ranges}")
    for name, times in pooled.items():
        p50, p99 = (percentile(times, share) * 1000 for share in (50, 99))
        medians = _range([percentile(run[name], 50) * 1000 for run in runs])
        ranges = medians + _range([_ratio(run, name) for run in runs]) if runs[1:] else ""
        print(f"{name:44}{len(times):6}{p50:9.2f}{p99:9.2f}{_ratio(pooled, name):8.2f}{ranges}")


def _ratio(times, name):
    return percentile(times[name], 50) / percentile(times[BASELINE], 50)


def _range(figures):
    return f"{min(figures):.2f} to {max(figures):.2f}".rjust(18)
