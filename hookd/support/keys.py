"""Secret keys, each a file of its own."""

import contextlib
import hashlib
import os
from pathlib import Path

from hookd.support import files

_SIZE = 32


def name_of(secret: bytes) -> str:
    """Tells keys apart, and gives nothing away."""
    return hashlib.blake2b(key=secret, person=b"id", digest_size=4).hexdigest()


def read(path: Path) -> bytes | None:
    try:
        secret = path.read_bytes()
    except files.MISSING:
        return None
    return secret if len(secret) == _SIZE else None


def current(path: Path, held: bytes | None = None) -> bytes:
    """The key to write with, made if need be. A key that this process `held` is never lost."""
    if (secret := read(path)) is None:
        if path.exists():
            path.rename(path.with_name(f"{path.name}.damaged-{os.urandom(3).hex()}"))
        with contextlib.suppress(FileExistsError):  # another process was quicker
            files.write_atomic(path, held or os.urandom(_SIZE), exclusive=True)
        secret = path.read_bytes()
    if held and held != secret:
        files.write_atomic(path.with_name(f"{path.name}.{name_of(held)}"), held)
    return secret
