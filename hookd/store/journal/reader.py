"""Reading the journal, with what has not reached it yet. Needs no daemon, and changes nothing."""

import glob
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import msgspec

from hookd.paths import Paths
from hookd.store.journal import entries
from hookd.store.journal.entries import Entry
from hookd.store.journal.ledger import Ledger, OpenChat
from hookd.store.journal.steps import Step
from hookd.store.journal.witness import Witness
from hookd.store.spool import Spool
from hookd.store.unguarded import Unanswered
from hookd.support import linefile

_pending_decoder: msgspec.json.Decoder[Step | OpenChat] = msgspec.json.Decoder(Step | OpenChat)
step_decoder = msgspec.json.Decoder(Step)


class JournalFiles:
    def __init__(self, paths: Paths, current: Path) -> None:
        self.paths, self.current = paths, current
        self.pending = paths.journal / ".open-turns"
        """The steps of turns that are not over, so that they survive a crash."""
        self.spool = Spool(paths.journal / ".spool")
        self.markdown_due = paths.journal / ".markdown-due"
        """The ids of entries that are not in Markdown yet. It exists while that is the format."""
        self.unanswered = Unanswered(paths)

    def oldest_first(self) -> list[Path]:
        rotated = self.current.parent.glob(f"{glob.escape(self.current.stem)}.[0-9]*.[0-9]*Z.jsonl")
        return [*sorted(rotated), self.current]

    def newest_entries(self) -> Iterator[Entry]:
        for path in reversed(self.oldest_first()):
            yield from linefile.records(linefile.lines_backwards(path), entries.decoder)

    def replay(self) -> tuple[Ledger, list[str]]:
        """The open chats as the last daemon left them, and the ids of the steps that it took."""
        ledger, taken = Ledger(), []
        for record in linefile.records(linefile.lines(self.pending), _pending_decoder):
            if isinstance(record, OpenChat):
                ledger.chats[record.last.session_id] = record
                taken += [step.id for step in record.steps]
            else:
                ledger.apply(record)
                taken.append(record.id)
        # It may have died between writing a step's entries, two at most, and noting the step.
        for entry in reversed(list(islice(self.newest_entries(), 2))):
            taken.append(entry.id)
            if ledger.is_unsettled(entry):
                ledger.settle(entry)
        return ledger, taken


def read(
    journal: JournalFiles, may_match: Callable[[bytes], bool] | None = None
) -> Iterator[Entry]:
    """Every entry in time order, then the turns still open. `may_match` skips lines undecoded."""
    # Read against the flow, so that what the daemon moves along meanwhile is met again, not missed.
    still_due = {entry.id: entry for entry in unwritten(journal)}
    for path in journal.oldest_first():
        for entry in linefile.records(filter(may_match, linefile.lines(path)), entries.decoder):
            still_due.pop(entry.id, None)
            yield entry
    yield from still_due.values()


def unwritten(journal: JournalFiles) -> list[Entry]:
    """What the spool and the open turns come to, in time order."""
    spooled = list(linefile.records((line for _, line in journal.spool), step_decoder))
    ledger, taken = journal.replay()
    already, unanswered, found = set(taken), journal.unanswered.ids(), list[Entry]()
    witness = Witness()
    for step in spooled:
        if unanswered:
            ledger.disown(unanswered)
        if ledger.is_news(step, already):
            found += ledger.apply(witness.complete(step, ledger))
        already.add(step.id)
    ledger.disown(unanswered)
    return sorted([*found, *ledger.open_turns()], key=lambda entry: entry.timestamp)


def line_may_mention(text: str) -> Callable[[bytes], bool]:
    """A quick test that is true for every line whose entry mentions `text`."""
    wanted = msgspec.json.encode(text.lower())[1:-1].decode()
    return lambda line: wanted in line.decode(errors="replace").lower()
