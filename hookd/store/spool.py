"""Records left for the daemon by processes that may not append to its files."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from hookd.support import files

T = TypeVar("T")


class Spool:
    """One file per record, so that writers need no lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, record: bytes) -> None:
        name = f"{time.time_ns():020}-{os.urandom(4).hex()}.json"
        files.write_atomic(self.folder / name, record + b"\n")

    def __iter__(self) -> Iterator[tuple[Path, bytes]]:
        """The oldest first."""
        try:
            names = sorted(os.listdir(self.folder))
        except files.MISSING:
            return
        for name in names:
            if not name.startswith("."):
                with contextlib.suppress(FileNotFoundError):
                    yield self.folder / name, (self.folder / name).read_bytes().rstrip(b"\n")


def drain(waiting: Iterable[tuple[Path, T]]) -> Iterator[T]:
    """A record's file is deleted only once the record was taken in without an error."""
    for path, record in waiting:
        yield record
        path.unlink(missing_ok=True)
