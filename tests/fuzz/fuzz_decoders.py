"""Fuzzes everything between the socket and an Event: `make fuzz`."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hookd"]):
    import msgspec

    from hookd import hosts
    from hookd.paths import Paths
    from hookd.plugins.command.message import message
    from hookd.protocol import frame
    from hookd.support import redact

from tests.harness import kiro

PATHS = Paths({"HOME": "/nonexistent"})


def request_for(host, payload):
    return frame.Request("0" * 32, ("--host", host), "/", frame.Environment(b"A=b\0"), payload)


def decode(data):
    """Only the documented errors may come out, and whatever is decoded can be passed on."""
    requests = [request_for(host, data) for host in hosts.HOSTS]
    with contextlib.suppress(frame.FrameError):
        frame.decode_reply(data)
    with contextlib.suppress(frame.FrameError):
        if request := frame.decode_request(data):
            dict(request.env)
            requests.append(request)
    for request in requests:
        with contextlib.suppress(hosts.Unreadable):
            _, event = hosts.read(request, PATHS)
            if event:
                msgspec.json.encode([event, message(event, PATHS)])
                redact.head(event.tool.subject if event.tool else event.prompt, 200)


def seeds():
    for engine in kiro.ENGINES:
        for payload in (kiro.ran("make", 1, "no", engine), kiro.write("a", engine)):
            yield json.dumps(payload).encode()
    yield frame.encode_request(request_for("kiro", json.dumps(kiro.prompt("hi")).encode()))
    yield b'{"trigger": "PreFileWrite", "file_path": "\\ud83d"}'
    for recording in (Path(__file__).parents[1] / "hosts/recorded").glob("*.jsonl"):
        for line in recording.read_bytes().splitlines():
            record = json.loads(line)
            yield json.dumps(record.get("payload", record)).encode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-timeout=2", corpus], decode)
        atheris.Fuzz()
