"""Many chats at once, and one chat's command check while another is busy."""

import contextlib
import itertools
import json
import multiprocessing
import os
import selectors
import socket
import statistics
import time

from hookd.protocol import frame
from tests.bench import latency, workload
from tests.bench.timing import print_race, race, timer
from tests.harness import kiro, plugins
from tests.harness.home import Home

CHATS = 16


def request(home, payload):
    data = json.dumps({"cwd": str(home.project)} | payload).encode()
    return frame.encode_request(frame.Request(frame.new_id(), (), "/", frame.Environment(), data))


def flood(home, payloads, at_once=CHATS):
    """Send the shim's frames, so many in flight. Returns the events a second."""
    requests = [request(home, payload) for payload in payloads]
    address = str(home.paths.socket)
    waiting, started = selectors.DefaultSelector(), time.perf_counter()
    for data in [*requests, *[None] * at_once]:
        while len(waiting.get_map()) >= (at_once if data else 1):
            for key, _ in waiting.select():
                if not key.fileobj.recv(1 << 17):
                    waiting.unregister(key.fileobj).fileobj.close()
        if data:
            (connection := socket.socket(socket.AF_UNIX)).connect(address)
            connection.sendall(data)
            waiting.register(connection, selectors.EVENT_READ)
    return len(requests) / (time.perf_counter() - started)


@contextlib.contextmanager
def meanwhile(home, payloads):
    """Another process sends these through the shim, one after another."""
    context = multiprocessing.get_context("fork")
    over, begun = context.Event(), context.Event()

    def send():
        os.nice(10)  # it stands for an agent elsewhere, so its own work is not what is measured
        for payload in itertools.takewhile(lambda _: not over.is_set(), payloads):
            home.shim(payload)
            begun.set()

    (other := context.Process(target=send)).start()
    begun.wait()
    try:
        yield
    finally:
        over.set()
        other.join()


def run():
    with Home() as home:
        workload.fill_telos(home, 70_000, 14)
        home.start()
        chats = [workload.checks(f"chat-{number}", number) for number in range(CHATS)]
        turns = map(next, itertools.cycle(chats))
        rates = sorted(flood(home, itertools.islice(turns, 10_000)) for _ in range(5))
        p99 = home.rpc("status")["events"]["PreToolUse"]["p99_ms"]
        print(
            f"{CHATS} chats: {statistics.median(rates):,.0f} checks a second"
            f" ({rates[0]:,.0f} to {rates[-1]:,.0f}), p99 {p99:.2f} ms inside the daemon"
        )

        plugins.hook(home, "sleep 0.2", matcher="slow")
        large = kiro.ran("cat log", 0, workload.prose(100_000) * 100, session="other")
        large_bytes = json.dumps({"cwd": str(home.project)} | large).encode()
        others = {
            "backs up": (each | {"session_id": "other"} for each in latency.backups(home)),
            "sends 10 MB payloads": itertools.repeat(large_bytes),
            "waits on a slow plugin": itertools.repeat(kiro.tool("slow", {}, session="other")),
        }
        for doing, payloads in others.items():
            with meanwhile(home, payloads):
                times = race({f"check while a chat {doing}": timer(home, chats[0])}, 1000)
            print()
            print_race(times)
