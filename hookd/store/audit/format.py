"""The audit log's records, keys and head.

A line is an Envelope around an encrypted Link. Each link names the digest of the line before it,
which exposes edits and gaps. The head, a small signed file beside the key, names the last line,
which exposes a shortened log.
"""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from hookd.config.allow import Allowed
from hookd.events import UsersAnswer
from hookd.paths import Paths
from hookd.store.spool import Spool
from hookd.support import keys, linefile


class Record(Struct, frozen=True, kw_only=True):
    id: str
    call_id: str = ""
    timestamp: str
    session_id: str
    host: str = ""
    cwd: str = ""
    tool: str = ""
    command: str = ""
    """The command, the files, or else the arguments as JSON. Redacted."""
    rewritten_from: str = ""
    """The same of the call that the agent made, if a plugin changed it."""
    tier: str = "pass"
    decision: str
    """allow, ask or block; `approve` for the user's approval itself."""
    rule: str = ""
    approved: bool = False
    not_inspected: str = ""
    fallback: bool = False
    """Decided outside the daemon."""
    no_rule_applies: bool = False
    """It passed because the guard knows nothing to judge in this tool's call."""
    answer: UsersAnswer = ""
    """The user's, to an ask."""
    corrected: bool = False
    """It replaces a record of an answer that never reached the agent."""
    paused: bool = False
    """It passed because of `hookctl pause`."""
    remedies: tuple[Allowed, ...] = ()
    """For an ask: what `hookctl allow` would save. The command may be too cut to tell. Redacted."""

    @property
    def was_stopped(self) -> bool:
        return self.decision in ("ask", "block")

    @property
    def call(self) -> str:
        """A command or a file speaks for itself. Arguments need their tool."""
        has_arguments = self.command.startswith('{"') or not self.command
        return f"{self.tool} {self.command}" if has_arguments else self.command


class Link(Struct, frozen=True, omit_defaults=True):
    record: Record
    seq: int = 0
    prev: str = ""
    after_tear: bool = False
    """The lines just before this one were left unfinished by a crash or a full disk."""
    head_was_lost: bool = False
    only_corrects: bool = False
    """In the spool: no record by itself, but it corrects one of its request, or answers an ask."""


class Envelope(Struct, frozen=True):
    v: int
    key: str
    box: bytes


class Head(Struct):
    first: int = 1
    """The oldest record that retention has left."""
    seq: int = 0
    digest: str = "0" * 32


_decode_envelope = msgspec.json.Decoder(Envelope).decode
_decode_link = msgspec.json.Decoder(Link).decode
_encode = msgspec.json.Encoder().encode


def digest(line: bytes) -> str:
    return hashlib.blake2b(line, digest_size=16).hexdigest()


def envelope_of(line: bytes) -> Envelope | None:
    try:
        return _decode_envelope(line)
    except (msgspec.DecodeError, ValueError):
        return None


def is_cut_short(line: bytes) -> bool:
    """Whether a line is the start of an envelope, as an interrupted write leaves it."""
    return b'{"v":1,"key":"'.startswith(line.rstrip(b"\0")[:14]) and not line.endswith(b"}")


def segments(paths: Paths) -> list[Path]:
    return sorted(paths.audit.glob("[0-9]" * 6 + ".log"))


def lines_backwards(paths: Paths) -> Iterator[bytes]:
    for segment in reversed(segments(paths)):
        yield from linefile.lines_backwards(segment)


def spool(paths: Paths) -> Spool:
    return Spool(paths.audit / "spool")


class Key:
    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self.id = keys.name_of(secret)
        self._box = SecretBox(secret)

    def seal(self, link: Link) -> bytes:
        return _encode(Envelope(1, self.id, bytes(self._box.encrypt(_encode(link)))))

    def open(self, envelope: Envelope) -> Link | None:
        try:
            return _decode_link(self._box.decrypt(envelope.box))
        except (CryptoError, msgspec.DecodeError):
            return None

    def sign(self, head: Head) -> bytes:
        """Always the same length, so that one small write replaces it."""
        text = b"1 %012d %012d %s" % (head.first, head.seq, head.digest.encode())
        signature = hashlib.blake2b(text, key=self.secret, person=b"head", digest_size=16)
        return b"%s %s\n" % (text, signature.hexdigest().encode())

    def read_head(self, paths: Paths) -> Head | None:
        with contextlib.suppress(FileNotFoundError, ValueError):
            data = paths.audit_head.read_bytes()
            _, first, seq, last, _ = data.split()
            if self.sign(head := Head(int(first), int(seq), last.decode())) == data:
                return head
        return None


def keyring(paths: Paths) -> dict[str, Key]:
    """Every key by id: `audit.key`, and earlier ones that are kept as `audit.key.*`."""
    secrets = map(keys.read, paths.state.glob(paths.audit_key.name + "*"))
    return {key.id: key for key in map(Key, filter(None, secrets))}


def current_key(paths: Paths, held: Key | None = None) -> Key:
    return Key(keys.current(paths.audit_key, held.secret if held else None))


def open_line(line: bytes, ring: dict[str, Key]) -> Link | None:
    envelope = envelope_of(line)
    return ring[envelope.key].open(envelope) if envelope and envelope.key in ring else None
