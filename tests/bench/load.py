"""Many chats at once, straight through the socket."""

import itertools
import json
import selectors
import socket
import statistics
import time

from hookd.protocol import frame
from tests.bench import chat, workload
from tests.harness import kiro
from tests.harness.home import Home

CHATS = 16


def events(name):
    """A chat of twenty."""
    keys = {"session": name}
    yield kiro.start(**keys)
    yield kiro.prompt(next(workload.filled(workload.PROMPTS)), **keys)
    for command in itertools.islice(workload.commands(), 8):
        yield kiro.shell(command, **keys)
        yield kiro.ran(command, **keys)
    yield kiro.stop(**keys)
    yield kiro.end(**keys)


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


def burst(number):
    for batch in range(8):
        chats = [events(f"chat-{number}-{batch}-{each}") for each in range(CHATS)]
        yield from itertools.chain.from_iterable(zip(*chats, strict=True))


def run():
    with Home() as home:
        workload.fill_telos(home, 70_000, 14)
        chat.start(home)
        rates = sorted(flood(home, burst(number)) for number in range(3))
        p99 = home.rpc("status")["events"]["PreToolUse"]["p99_ms"]
        print(
            f"{CHATS} chats: {statistics.median(rates):,.0f} events a second"
            f" ({rates[0]:,.0f} to {rates[-1]:,.0f}); a check's p99 inside the daemon {p99:.2f} ms"
        )
