"""An append-only file of lines, on a handle that is kept open."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from hookd.support import files

T = TypeVar("T")
_BLOCK = 64 << 10


class LineFile:
    """Appends whole lines. Once `append` returns, the line survives the death of this process.

    If the file is moved or deleted, the next line starts a new one. If its last line was torn, the
    next line does not join it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._name = str(path)
        self._descriptor: int | None = None
        self._inode = 0
        self.size = 0

    def append(self, line: bytes, *, checked: bool = False) -> None:
        """`checked` says that the caller has just seen it to be current."""
        descriptor = (checked and self._descriptor) or self.open()
        try:
            files.write_all(descriptor, line + b"\n")
        except OSError:
            with contextlib.suppress(OSError):  # else reopening mends the tear
                if os.fstat(descriptor).st_size <= self.size + len(line):
                    os.ftruncate(descriptor, self.size)
            self.close()
            raise
        self.size += len(line) + 1

    def is_current(self) -> bool:
        """Whether the open handle is still the file at `path`, as this object left it."""
        found = files.stamp(self._name) or ()
        return self._descriptor is not None and found[:2] == (self._inode, self.size)

    def open(self) -> int:
        if self._descriptor is not None and self.is_current():
            return self._descriptor
        self.close()
        descriptor = files.open_private(self.path, os.O_RDWR | os.O_APPEND | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            self._inode, self.size = status.st_ino, status.st_size
            if self.size and os.pread(descriptor, 1, self.size - 1) != b"\n":
                self.size += os.write(descriptor, b"\n")
        except OSError:
            os.close(descriptor)
            raise
        self._descriptor = descriptor
        return descriptor

    def replace(self, lines: list[bytes], *, durable: bool = True) -> None:
        self.close()
        files.write_atomic(self.path, b"".join(line + b"\n" for line in lines), durable=durable)

    def close(self) -> None:
        if self._descriptor is not None:
            descriptor, self._descriptor = self._descriptor, None
            os.close(descriptor)


def lines(path: Path) -> Iterator[bytes]:
    """The lines of a file, none if it is missing. Only "\\n" ends a line: U+2028 is data."""
    with contextlib.suppress(*files.MISSING), open(path, "rb") as file:
        for line in file:
            yield line.removesuffix(b"\n")


def lines_backwards(path: Path) -> Iterator[bytes]:
    """The lines that are not empty, last first, reading no more of the file than is asked for."""
    with contextlib.suppress(*files.MISSING), open(path, "rb") as file:
        position, partial = file.seek(0, os.SEEK_END), b""
        while position > 0:
            step = min(_BLOCK, position)
            position = file.seek(position - step)
            partial, *whole = (file.read(step) + partial).split(b"\n")
            yield from filter(None, reversed(whole))
        if partial:
            yield partial


def records(source: Iterator[bytes], decoder: "msgspec.json.Decoder[T]") -> Iterator[T]:
    """The lines that decode. A torn line costs only itself."""
    for line in source:
        try:
            yield decoder.decode(line)
        except (msgspec.DecodeError, ValueError, RecursionError):
            continue
