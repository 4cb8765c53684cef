"""The shim's binary frame. Numbers are big-endian.

A request is a header and four sections:

    "\\0HKD"  version:1  flags:1  waited:1  unused:1  id:16  the sections' lengths:4x4
    arguments, directory, environment (each as NUL-terminated strings), then the payload

The answer is any number of "K" bytes, each meaning "still working", then:

    "R"  exit code:1  stdout length:4  stderr length:4  stdout  stderr

The first five bytes of a request never change meaning. A daemon that meets another version hangs
up, and the shim turns to the `hookd` installed beside it.
"""

import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

MAGIC = b"\0HKD"
VERSION = 1
STILL_WORKING = b"K"
MAX_PAYLOAD = 32 << 20
TRUNCATED_PAYLOAD = 64 << 10
_MAX_STRINGS = 8 << 20  # arguments and environment; systems allow a program 2 MB or less
_FLAG_TRUNCATED = 1
_REQUEST = struct.Struct(">4sBBBx16s4I")
_REPLY = struct.Struct(">cBII")


class FrameError(Exception):
    """The peer does not speak this version of the frame."""


class Environment(Mapping[str, str]):
    """A caller's environment. It stays as bytes, because most events read one variable or none."""

    def __init__(self, block: bytes = b"") -> None:
        self.block = block

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> "Environment":
        return cls(_join(f"{name}={value}" for name, value in variables.items()))

    def get(self, name: str, default: str | None = None) -> str | None:  # type: ignore[override]
        prefix = name.encode(errors="surrogateescape") + b"="
        start = 0 if self.block.startswith(prefix) else self.block.find(b"\0" + prefix) + 1 or None
        if start is None:
            return default
        return os.fsdecode(self.block[start + len(prefix) : self.block.find(b"\0", start)])

    def __getitem__(self, name: str) -> str:
        if (value := self.get(name)) is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (entry.partition("=")[0] for entry in _split(self.block) if entry.find("=") > 0)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Request(NamedTuple):
    id: str
    arguments: tuple[str, ...]
    cwd: str
    env: Environment
    payload: bytes | memoryview
    truncated: bool = False
    """The payload was over the limit, and only its start is here."""
    waited: int = 0
    """Seconds that the shim has already spent on it."""

    def option(self, name: str) -> str:
        """The value of `--name value` or `--name=value`, or "" if it was not given."""
        for index, argument in enumerate(self.arguments):
            flag, equals, value = argument.partition("=")
            if flag == name:
                return value if equals else "".join(self.arguments[index + 1 : index + 2])
        return ""


class Reply(NamedTuple):
    code: int = 0
    stdout: bytes = b""
    stderr: bytes = b""


def new_id() -> str:
    return os.urandom(16).hex()


def encode_request(request: Request) -> bytes:
    sections = (_join(request.arguments), _join([request.cwd]), request.env.block, request.payload)
    flags = _FLAG_TRUNCATED if request.truncated else 0
    request_id, lengths = bytes.fromhex(request.id), map(len, sections)
    header = _REQUEST.pack(MAGIC, VERSION, flags, request.waited, request_id, *lengths)
    return b"".join((header, *sections))


def decode_request(data: bytes | bytearray) -> Request | None:
    """The request at the start of `data`, or None while more bytes are needed."""
    start = MAGIC + bytes([VERSION])
    if not start.startswith(data[: len(start)]):
        raise FrameError("unknown frame or version")
    if len(data) < _REQUEST.size:
        return None
    _, _, flags, waited, request_id, arguments, cwd, env, payload = _REQUEST.unpack_from(data)
    if payload > MAX_PAYLOAD or arguments + cwd + env > _MAX_STRINGS:
        raise FrameError("frame too large")
    cwd_at = _REQUEST.size + arguments
    env_at = cwd_at + cwd
    payload_at = env_at + env
    if len(data) < payload_at + payload:
        return None
    view = memoryview(data)
    return Request(
        request_id.hex(),
        _split(bytes(view[_REQUEST.size : cwd_at])),
        str(view[cwd_at:env_at], "utf-8", "replace").rstrip("\0"),
        Environment(bytes(view[env_at:payload_at])),
        view[payload_at : payload_at + payload],
        bool(flags & _FLAG_TRUNCATED),
        waited,
    )


def encode_reply(reply: Reply) -> bytes:
    header = _REPLY.pack(b"R", reply.code, len(reply.stdout), len(reply.stderr))
    return header + reply.stdout + reply.stderr


def decode_reply(data: bytes) -> Reply | None:
    """The reply in `data`, or None while more bytes are needed."""
    data = data.lstrip(STILL_WORKING)
    if data[:1] not in (b"", b"R"):
        raise FrameError("unknown reply")
    if len(data) < _REPLY.size:
        return None
    _, code, stdout, stderr = _REPLY.unpack_from(data)
    body = data[_REPLY.size :]
    if len(body) < stdout + stderr:
        return None
    return Reply(code, body[:stdout], body[stdout : stdout + stderr])


def _join(strings: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(string) + b"\0" for string in strings)


def _split(block: bytes) -> tuple[str, ...]:
    return tuple(os.fsdecode(block).split("\0")[:-1])
