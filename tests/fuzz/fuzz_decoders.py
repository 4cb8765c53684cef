"""Fuzzes everything between the socket and an Event."""

import contextlib

import atheris

with atheris.instrument_imports(include=["hookd"]):
    import msgspec

    from hookd import hosts
    from hookd.paths import Paths
    from hookd.plugins.command.message import message
    from hookd.protocol import frame
    from hookd.support import redact

from tests.fuzz.engine import TESTS, as_json, fuzz, records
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
            yield as_json(payload)
    yield frame.encode_request(request_for("kiro", as_json(kiro.prompt("hi"))))
    yield b'{"trigger": "PreFileWrite", "file_path": "\\ud83d"}'
    for recording in (TESTS / "hosts/recorded").glob("*.jsonl"):
        yield from (as_json(record.get("payload", record)) for record in records(recording))


if __name__ == "__main__":
    fuzz("decoders", decode, seeds())
