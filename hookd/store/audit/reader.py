"""Reading and verifying the audit log. Needs no daemon, and changes nothing."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from hookd.paths import Paths
from hookd.store.audit import format
from hookd.store.audit.corrections import REACH, Requests
from hookd.store.audit.format import Head, Link, Record
from hookd.store.backlog import Lost
from hookd.store.unguarded import Unanswered
from hookd.support import linefile


class Verification(Struct):
    records: int = 0
    lost: int = 0
    """Records that the disk refused."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read(paths: Paths, unreadable: Callable[[str], None] = lambda _: None) -> Iterator[Record]:
    """One record for each request that can be decrypted, in the order of the log and the spool."""
    keys = format.keyring(paths)
    # The spool is read first: a record that the daemon takes from it meanwhile is then in the log.
    waiting = [link for _, line in format.spool(paths) if (link := format.open_line(line, keys))]
    requests = Requests(Unanswered(paths).ids())
    for place, line in _lines(paths):
        if link := format.open_line(line, keys):
            requests.add(link)
        elif format.envelope_of(line):
            unreadable(place)
        if len(requests.records) > 2 * REACH:
            yield requests.records.popitem(last=False)[1]
    for link in waiting:
        requests.add(link)
    yield from requests.records.values()


def verify(paths: Paths) -> Verification:
    keys = format.keyring(paths)
    # The head is read first: a daemon that is appending only puts the log further ahead of it.
    heads = {key.id: head for key in keys.values() if (head := key.read_head(paths))}
    ends: dict[str, Head] = {}
    result = Verification()
    locked: Counter[str] = Counter()
    torn: dict[str, bytes] = {}
    last_key = ""

    for place, line in _lines(paths):
        envelope = format.envelope_of(line)
        if envelope is None:
            torn[place] = line
        elif envelope.key not in keys:
            locked[envelope.key] += 1
        elif envelope.v != 1 or (link := keys[envelope.key].open(envelope)) is None:
            result.problems.append(f"{place}: the record was altered")
        else:
            last_key = envelope.key
            _account_for_tears(result, torn, expected=link.after_tear)
            end = Head(seq=link.seq, digest=format.digest(line))
            faults = _faults(link, end, ends.get(last_key), heads.get(last_key))
            result.problems += [f"{place}: {fault}" for fault in faults]
            ends[last_key] = end
            result.records += 1

    for key_id, head in heads.items():
        missing = head.seq - max(ends.get(key_id, Head()).seq, head.first - 1)
        if missing > int(any(map(format.is_cut_short, torn.values()))):
            result.problems.append(f"the last {missing} of {head.seq} records are missing")
    if last_key and not heads:
        result.problems.append(f"{paths.audit_head} is missing or altered, so the end is unproven")
    _account_for_tears(result, torn, expected=True)
    for key_id, count in locked.items():
        result.problems.append(
            f"{count} records need the key {key_id}, which is missing;"
            f" if you have a copy, save it as {paths.audit_key}.old"
        )
    for path, line in format.spool(paths):
        if format.open_line(line, keys) is None:
            result.problems.append(f"{path}: the spooled record was altered, or its key is missing")
    lost = Lost(paths, "audit")
    result.lost = lost.count()
    result.problems += filter(None, [lost.problem()])
    return result


def _faults(link: Link, this: Head, before: Head | None, head: Head | None) -> Iterator[str]:
    if before and (link.seq, link.prev) != (before.seq + 1, before.digest):
        yield f"record {link.seq} does not follow record {before.seq}: one was removed or changed"
    if before is None and head and link.seq > head.first:
        yield f"records {head.first} to {link.seq - 1} are missing"
    if head and head.seq == this.seq and head.digest != this.digest:
        yield "the record was altered"
    if link.head_was_lost:
        yield "the head was missing here, so earlier records may have been cut off"


def _account_for_tears(result: Verification, torn: dict[str, bytes], *, expected: bool) -> None:
    if expected:
        result.notes += [f"{place}: a record was torn by a crash or a full disk" for place in torn]
    else:
        result.problems += [f"{place}: not a record" for place in torn]
    torn.clear()


def _lines(paths: Paths) -> Iterator[tuple[str, bytes]]:
    for segment in format.segments(paths):
        for number, line in enumerate(linefile.lines(segment), 1):
            if line:
                yield f"{segment.name}:{number}", line
