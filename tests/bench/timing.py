"""Timing whole processes, spawn to exit, in turns so that all meet the same noise."""

import json
import os
import random
import time
from collections import defaultdict

BASELINE = "/bin/true" if os.path.exists("/bin/true") else "/usr/bin/true"


def spawn(argv, stdin, env):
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
    assert status in (0, 2), (argv, status)
    return seconds


def timer(home, payloads, *argv):
    """A function that times `argv`, by default the shim, on the next payload."""
    argv = [str(word) for word in argv or [home.bin / "hookd-shim"]]

    def once():
        payload = {"cwd": str(home.project)} | next(payloads)
        return spawn(argv, json.dumps(payload).encode(), home.env)

    return once


def race(contenders, rounds, every=None):
    """The times of each contender and the baseline. Those named in `every` sit out some rounds."""
    contenders = {BASELINE: lambda: spawn([BASELINE], b"", {}), **contenders}
    order, times = random.Random(1), defaultdict(list)
    for number in range(-20, rounds):
        for name in order.sample(list(contenders), len(contenders)):
            if number % (every or {}).get(name, 1) == 0:
                seconds = contenders[name]()
                if number >= 0:
                    times[name].append(seconds)
    return {name: times[name] for name in contenders}


def percentile(times, share):
    return sorted(times)[min(len(times) * share // 100, len(times) - 1)]


def print_race(times):
    baseline = percentile(times[BASELINE], 50)
    print(f"{'':44}{'runs':>6}{'p50 ms':>9}{'p99 ms':>9}{'x true':>8}")
    for name, each in times.items():
        p50, p99 = percentile(each, 50), percentile(each, 99)
        print(f"{name:44}{len(each):6}{p50 * 1000:9.2f}{p99 * 1000:9.2f}{p50 / baseline:8.2f}")
