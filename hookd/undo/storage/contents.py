"""Files' bytes, as compressed and encrypted chunks that are each stored once."""

import filecmp
import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

import zstandard
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from hookd.errors import HookdError
from hookd.support import files
from hookd.undo.state import State

CHUNK_BYTES = 1 << 20
_NAME_BYTES = 16
_compress = zstandard.ZstdCompressor(level=1).compress
_decompress = zstandard.ZstdDecompressor().decompress


class DamagedCopy(HookdError):
    def __init__(self) -> None:
        super().__init__("the saved copy is damaged")


class Cipher:
    def __init__(self, secret: bytes) -> None:
        self._box = SecretBox(secret)
        self._naming = hashlib.blake2b(key=secret, person=b"names", digest_size=32).digest()

    def name(self, data: bytes) -> bytes:
        """Keyed, so that nobody can test whether the store holds a text that they guess."""
        return hashlib.blake2b(data, key=self._naming, digest_size=_NAME_BYTES).digest()

    def seal(self, data: bytes) -> bytes:
        return bytes(self._box.encrypt(data))

    def open(self, sealed: bytes) -> bytes:
        try:
            return self._box.decrypt(sealed)
        except CryptoError:
            raise DamagedCopy from None


class Contents:
    def __init__(self, database: sqlite3.Connection, cipher: Cipher, links: Path) -> None:
        self._database = database
        self._cipher = cipher
        self._links = links
        self._drafts: dict[bytes, bytes] = {}
        self.added_bytes = 0

    def add(self, chunk: bytes) -> bytes:
        """Returns the chunk's name."""
        name = self._cipher.name(chunk)
        if not self.holds(name):
            sealed = self._cipher.seal(_compress(chunk))
            self._database.execute("INSERT INTO chunks VALUES (?, ?)", (name, sealed))
            self.added_bytes += len(sealed)
        return name

    def holds(self, content: bytes) -> bool:
        query = "SELECT 1 FROM chunks WHERE name = ?"
        return all(self._database.execute(query, (name,)).fetchone() for name in _names(content))

    def link(self, source: str, name: str) -> bool:
        """Keep a file that never changes at no cost. False where there can be no hard link."""
        target = f"{self._links}/{name}"
        try:
            if not os.path.exists(target):
                files.make_private_folder(self._links)
                os.link(source, target, follow_symlinks=False)
            # A script that rewrites every file does not spare git's.
            return os.path.samefile(source, target) or filecmp.cmp(source, target, shallow=False)
        except OSError:
            return False

    def draft(self, data: bytes, mode: int) -> State:
        """A version that can be read at once, and is stored only by `keep`."""
        chunks = [data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES)]
        names = list(map(self._cipher.name, chunks))
        self._drafts.update(zip(names, chunks, strict=True))
        return State(mode, len(data), b"".join(names))

    def keep(self, state: State) -> None:
        for name in self._drafts.keys() & _names(state.content):
            self.add(self._drafts[name])

    def chunks(self, state: State) -> Iterator[bytes]:
        if state.link:
            with open(self._links / state.link, "rb") as file:
                yield from iter(lambda: file.read(CHUNK_BYTES), b"")
        for name in _names(state.content):
            yield self._drafts.get(name) or self._chunk(name)

    def read(self, state: State) -> bytes:
        return b"".join(self.chunks(state))

    def sweep(self, needed: Iterable[State]) -> int:
        """Remove what no state needs. Returns the size of the git objects that only we hold."""
        names, links = set[bytes](), set[str]()
        for state in needed:
            names.update(_names(state.content))
            links.add(state.link)
        held = self._database.execute("SELECT name FROM chunks")
        unneeded = [row for row in held if row[0] not in names]
        self._database.executemany("DELETE FROM chunks WHERE name = ?", unneeded)
        self._database.commit()  # a link cannot be rolled back
        size = 0
        for link in self._links.glob("*"):
            if link.name not in links:
                link.unlink()
            elif (status := link.stat()).st_nlink == 1:
                size += status.st_blocks * 512
        return size

    def _chunk(self, name: bytes) -> bytes:
        row = self._database.execute("SELECT data FROM chunks WHERE name = ?", (name,)).fetchone()
        if not row or self._cipher.name(chunk := _decompress(self._cipher.open(row[0]))) != name:
            raise DamagedCopy
        return chunk


def _names(content: bytes) -> list[bytes]:
    return [content[start : start + _NAME_BYTES] for start in range(0, len(content), _NAME_BYTES)]
