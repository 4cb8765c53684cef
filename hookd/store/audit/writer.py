"""Appending to the audit log, which only the daemon does."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from hookd.paths import Paths
from hookd.store import reserve
from hookd.store.approvals import Question
from hookd.store.audit import format
from hookd.store.audit.format import Head, Key, Link, Record
from hookd.support import files, linefile, timestamps
from hookd.support.linefile import LineFile

SEGMENT_BYTES = 4 << 20
_SEGMENT_DAYS = 7  # so that retention also reaches a log that grows slowly


def approval_record(request_id: str, question: Question) -> Record:
    return Record(
        id=request_id,
        timestamp=timestamps.now(),
        session_id=question.session_id,
        cwd=question.cwd,
        command=question.subject,
        tier="confirm",
        decision="approve",
        rule=question.rule,
    )


def spool_record(paths: Paths, record: Record, *, only_corrects: bool = False) -> None:
    """Leave a record for the daemon to append."""
    link = Link(replace(record, fallback=True), only_corrects=only_corrects)
    reserve.spend_on(paths, lambda: format.spool(paths).put(format.current_key(paths).seal(link)))


class AuditLog:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._key: Key | None = None
        self._file: LineFile | None = None
        self._head_file = -1
        self._head = Head()
        self._after_tear = self._head_was_lost = False

    def append(self, record: Record, *, move_head: bool = True) -> None:
        if not (self._file and self._file.is_current() and self._file.size < SEGMENT_BYTES):
            self.reopen()
        assert self._key and self._file
        head = self._head
        link = Link(record, head.seq + 1, head.digest, self._after_tear, self._head_was_lost)
        line = self._key.seal(link)
        self._file.append(line, checked=True)
        head.seq, head.digest = link.seq, format.digest(line)
        self._after_tear = self._head_was_lost = False
        if move_head:
            self.move_head()

    def move_head(self) -> None:
        """Until this is done the latest records are safe, but their removal would not show."""
        if self._key and self._file:
            os.pwrite(self._head_file, self._key.sign(self._head), 0)

    def reopen(self) -> None:
        """Find where the chain ends on the disk."""
        self.close()
        key = self._key = format.current_key(self._paths, self._key)
        signed = key.read_head(self._paths)
        last, tears = self._last_link(key)
        head = Head(signed.first, signed.seq, signed.digest) if signed else Head()
        # The head may lag by what a crash interrupted, or count the record that it tore.
        # If it is further ahead, records are missing, and going on from it keeps that visible.
        tore_one = any(map(format.is_cut_short, tears)) and last.seq + 1 == head.seq
        if last.seq >= head.seq or tore_one:
            head.seq, head.digest = last.seq, last.digest
        self._head, self._after_tear = head, bool(tears)
        self._head_was_lost = self._head_was_lost or (signed is None and last.seq > 0)

        if signed is None:
            files.write_atomic(self._paths.audit_head, key.sign(head))
        self._head_file = os.open(self._paths.audit_head, os.O_WRONLY)
        self._file = LineFile(self._segment_to_write())
        self._file.open()

    def check(self) -> None:
        """Put back the key or the head if either was deleted, and leave a segment that is old."""
        if self._key:
            intact = self._paths.audit_key.exists() and self._paths.audit_head.exists()
            if not intact or self._segment_to_write() != self.current_segment():
                self.reopen()

    def prune(self, before: float) -> None:
        """Remove the segments that ended before then, and any that precede them in the chain."""
        expired: list[Path] = []
        segments = format.segments(self._paths)
        for count, path in enumerate(segments, 1):
            if (ended := path.stat().st_mtime) < before:
                expired = segments[:count]
            elif ended < time.time() + timestamps.DAY:  # else it is from a clock that was ahead
                break
        if not expired:
            return
        self.reopen()
        assert self._key
        for path in (each for each in expired if each != self.current_segment()):
            keys = {self._key.id: self._key}
            links = (format.open_line(line, keys) for line in linefile.lines_backwards(path))
            if last := next(filter(None, links), None):
                self._head.first = last.seq + 1
                self.move_head()
            path.unlink()

    def current_segment(self) -> Path | None:
        return self._file.path if self._file else None

    def close(self) -> None:
        if self._file:
            self._file.close()
        if self._head_file >= 0:
            os.close(self._head_file)
        self._file, self._head_file = None, -1

    def _last_link(self, key: Key) -> tuple[Head, list[bytes]]:
        """Where this key's chain ends, and the torn lines that end the log."""
        tears: list[bytes] = []
        for count, line in enumerate(format.lines_backwards(self._paths)):
            envelope = format.envelope_of(line)
            if envelope is None and count == len(tears):
                tears.append(line)
            if envelope and envelope.key != key.id:
                break  # a new key begins a new chain
            if envelope and (link := key.open(envelope)):
                return Head(seq=link.seq, digest=format.digest(line)), tears
        return Head(), tears

    def _segment_to_write(self) -> Path:
        segments = format.segments(self._paths)
        if segments:
            assert self._key
            line = next(linefile.lines(segments[-1]), b"")
            first = format.open_line(line, {self._key.id: self._key})
            earliest, latest = map(timestamps.days_ago, (_SEGMENT_DAYS, -1))
            is_old = first and not earliest <= first.record.timestamp <= latest
            if segments[-1].stat().st_size < SEGMENT_BYTES and not is_old:
                return segments[-1]
        return self._paths.audit / f"{int(segments[-1].stem) + 1 if segments else 1:06}.log"
