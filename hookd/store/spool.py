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
        # After those that are waiting, also when the clock has been set back.
        taken = (int(name[:20]) + 1 for name in self._names() if name[:20].isdecimal())
        name = f"{max([time.time_ns(), *taken]):020}-{os.urandom(4).hex()}.json"
        files.write_atomic(self.folder / name, record + b"\n")

    def __iter__(self) -> Iterator[tuple[Path, bytes]]:
        """The oldest first."""
        for name in sorted(self._names()):
            with contextlib.suppress(FileNotFoundError):
                yield self.folder / name, (self.folder / name).read_bytes().rstrip(b"\n")

    def _names(self) -> list[str]:
        try:
            return [name for name in os.listdir(self.folder) if not name.startswith(".")]
        except files.MISSING:
            return []


def drain(waiting: Iterable[tuple[Path, T]]) -> Iterator[T]:
    """A record's file is deleted only once the record was taken in without an error."""
    for path, record in waiting:
        yield record
        path.unlink(missing_ok=True)
