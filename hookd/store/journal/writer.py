"""Appending to the journal, which only the holder of the daemon's lock does."""

import contextlib
import os
import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hookd.config.schema import JournalSettings
from hookd.store import reserve
from hookd.store.backlog import Backlog
from hookd.store.journal import entries, markdown
from hookd.store.journal.entries import Entry
from hookd.store.journal.ledger import Ledger, OpenChat
from hookd.store.journal.reader import JournalFiles, step_decoder
from hookd.store.journal.steps import Step
from hookd.store.journal.witness import Witness
from hookd.store.spool import drain
from hookd.support import files, linefile, timestamps
from hookd.support.linefile import LineFile

_REMEMBERED_IDS = 2048
_PENDING_BYTES = 256 << 10
_encode = msgspec.json.Encoder().encode


class Journal:
    """Not for use from two threads at once."""

    def __init__(
        self,
        where: JournalFiles,
        written: Callable[[Entry], None],
        backlog: Backlog[Step] | None = None,
    ) -> None:
        self.files = where
        self.rotate_bytes = JournalSettings().rotate_bytes
        self._written = written
        self._file = LineFile(where.current)
        self._pending = LineFile(where.pending)
        self._compacted_size = 0
        self._ledger: Ledger | None = None
        self._witness = Witness()
        self._latest = ""
        self._taken: dict[str, None] = {}
        self._backlog = backlog or Backlog(where.paths, "journal", Step)

    def record(self, step: Step) -> None:
        """When this returns, the step survives the death of this process."""
        self._backlog.add(step)
        self.catch_up()

    def catch_up(self) -> None:
        """Take in what the fallback left, and what the disk refused earlier."""
        try:
            reserve.spend_on(self.files.paths, self._take_spooled)
            self._backlog.drain(self._take)
        except OSError:
            with contextlib.suppress(OSError):  # the spool may be on a disk that still works
                self._backlog.drain(lambda step: self.files.spool.put(_encode(step)))
            raise

    def export(self, folder: Path) -> None:
        """Add the entries that are due to the Markdown files, also those that a kill left."""
        if due := set(linefile.lines(self.files.markdown_due)):
            for entry in reversed(list(islice(self.files.newest_entries(), len(due)))):
                if entry.id.encode() in due:
                    reserve.spend_on(self.files.paths, partial(markdown.append, folder, entry))
            os.truncate(self.files.markdown_due, 0)

    def open_chats(self) -> list[OpenChat]:
        return list(self._open().chats.values())

    def prune(self, before: float) -> None:
        """Remove the entries that ended before then."""
        cutoff, tomorrow = timestamps.iso(before), timestamps.days_ago(-1)
        for path in self.files.oldest_first():
            ends = (e.timestamp for e in linefile.records(linefile.lines(path), entries.decoder))
            # An entry from a clock that was ahead must not keep those behind it.
            if next((end for end in ends if end < tomorrow), cutoff) < cutoff:
                self._remove_from(path, lambda entry: entry.timestamp < cutoff)

    def forget(
        self, chosen: Callable[[Entry | Step], bool], torn: Callable[[bytes], bool]
    ) -> list[str]:
        """Remove entries, open steps and unreadable lines. Returns the ids of what went."""
        self.catch_up()
        parts = self.files.oldest_first()
        gone = [id for path in parts for id in self._remove_from(path, chosen, torn)]
        ledger = self._open()
        for chat_id, chat in list(ledger.chats.items()):
            gone += [step.id for step in chat.steps if chosen(step)]
            chat.steps = [step for step in chat.steps if not chosen(step)]
            if chosen(chat.last):
                del ledger.chats[chat_id]
        self._compact(ledger)
        return gone

    def tidy(self) -> None:
        """Drop the steps of finished turns, and put back the open ones if their file is gone."""
        ledger = self._open()
        is_changed = self._disown(ledger) or self._pending.size != self._compacted_size
        if is_changed or not self._pending.is_current():
            reserve.spend_on(self.files.paths, partial(self._compact, ledger))

    def close(self) -> None:
        self._file.close()
        self._pending.close()

    def _open(self) -> Ledger:
        if self._ledger is None:
            ledger, taken = self.files.replay()
            self._taken = dict.fromkeys(taken)
            self._latest = next((entry.timestamp for entry in self.files.newest_entries()), "")
            self._compact(ledger)
            self._ledger = ledger
        return self._ledger

    def _take_spooled(self) -> None:
        self._open()
        for step in linefile.records(drain(self.files.spool), step_decoder):
            self._take(step)

    def _take(self, step: Step) -> None:
        ledger = self._open()
        if ledger.is_news(step, self._taken):
            is_long = self._pending.size > 2 * self._compacted_size + _PENDING_BYTES
            if self._disown(ledger) or is_long or not self._pending.is_current():
                self._compact(ledger)
            step = self._witness.complete(step, ledger)
            for entry in ledger.closed_by(step):
                self._append(entry)
                ledger.settle(entry)
            self._pending.append(_encode(step))
            ledger.add(step)
            self._witness.remember(step)
        self._taken[step.id] = None
        if len(self._taken) > _REMEMBERED_IDS:
            del self._taken[next(iter(self._taken))]

    def _disown(self, ledger: Ledger) -> bool:
        unanswered = self.files.unanswered.ids()
        return bool(unanswered) and ledger.disown(unanswered)

    def _append(self, entry: Entry) -> None:
        # A late record from the spool, or a clock that was set back, must not break the order.
        if entry.timestamp < self._latest <= timestamps.days_ago(-1):
            entry = replace(entry, timestamp=self._latest)
        self._file.open()
        if self._file.size >= self.rotate_bytes:
            self._rotate()
        if self.files.markdown_due.exists():
            with contextlib.closing(LineFile(self.files.markdown_due)) as due:
                due.append(entry.id.encode())
        self._file.append(_encode(entry))
        self._latest = entry.timestamp
        self._written(entry)

    def _rotate(self) -> None:
        current = self.files.current
        earlier = self.files.oldest_first()[:-1]
        number = int(earlier[-1].name.split(".")[-3]) + 1 if earlier else 1
        ended = re.sub(r"[-:]|\.\d+", "", self._latest or timestamps.now())
        files.sync(current)
        current.rename(current.with_name(f"{current.stem}.{number:06}.{ended}.jsonl"))

    def _compact(self, ledger: Ledger) -> None:
        if ledger.chats or self.files.pending.exists():
            files.sync(self.files.current)  # entries are safe before their steps are dropped
            self._pending.replace([_encode(chat) for chat in ledger.chats.values()])
            self._pending.open()
        self._compacted_size = self._pending.size

    def _remove_from(
        self,
        path: Path,
        chosen: Callable[[Entry], bool],
        torn: Callable[[bytes], bool] = lambda _: False,
    ) -> list[str]:
        kept, gone = [], []
        for line in linefile.lines(path):
            entry = next(linefile.records(iter([line]), entries.decoder), None)
            if chosen(entry) if entry else torn(line):
                gone.append(entry.id if entry else "")
            else:
                kept.append(line + b"\n")
        if gone and (kept or path == self.files.current):
            files.replace_users_file(path, b"".join(kept))
        elif gone:
            path.unlink()
        return gone
