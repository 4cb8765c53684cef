"""What the daemon has to append for others: spooled records, and corrections to its own."""

from collections.abc import Iterator, Set
from itertools import islice
from pathlib import Path

from hookd.paths import Paths
from hookd.store.audit import format
from hookd.store.audit.corrections import REACH, Requests, is_same_call
from hookd.store.audit.format import Link, Record
from hookd.support import timestamps

_BATCH = 200
_DELIVERY_SECONDS = 120
"""Two records of one request are no further apart."""


def spooled(paths: Paths) -> dict[Path, Link]:
    """The oldest of the spool's records that can be decrypted."""
    waiting = list(islice(format.spool(paths), 5 * _BATCH))
    keys = format.keyring(paths) if waiting else {}
    opened = ((path, link) for path, line in waiting if (link := format.open_line(line, keys)))
    return dict(islice(opened, _BATCH))


def to_append(paths: Paths, spooled: list[Link], unanswered: Set[str]) -> list[Record]:
    """Asked a second time, as after a kill, it finds nothing."""
    logged = Requests(())
    for link in reversed(list(_concerned(paths, spooled, unanswered))):
        logged.add(link)
    standing = Requests(unanswered)
    standing.records = logged.records.copy()
    for link in [*map(Link, logged.records.values()), *spooled]:
        standing.add(link)
    return [each for id, each in standing.records.items() if each != logged.records.get(id)]


def _concerned(paths: Paths, spooled: list[Link], unanswered: Set[str]) -> Iterator[Link]:
    """The logged records that these may repeat or correct, the latest first."""
    keys = format.keyring(paths)
    ids = {link.record.id for link in spooled} | set(unanswered)
    unmatched = [link.record for link in spooled if link.only_corrects and link.record.answer]
    oldest = min((link.record.timestamp for link in spooled), default=timestamps.now())
    since = timestamps.iso(timestamps.local(oldest).timestamp() - _DELIVERY_SECONDS)
    for line in islice(format.lines_backwards(paths), REACH):
        if link := format.open_line(line, keys):
            record = link.record
            is_in_order = not (record.fallback or record.corrected or record.answer)
            if record.timestamp < since and is_in_order and not (unanswered or unmatched):
                return
            others = [each for each in unmatched if not is_same_call(record, each)]
            if record.id in ids or len(others) < len(unmatched):
                yield link
            unmatched = others
