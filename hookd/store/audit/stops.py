"""The call that was stopped last, found from the end of the log."""

from collections.abc import Callable, Collection
from itertools import chain, islice

from hookd.paths import Paths
from hookd.store.audit import format
from hookd.store.audit.corrections import REACH, Requests
from hookd.store.audit.format import Link, Record
from hookd.store.unguarded import Unanswered
from hookd.support import timestamps

_RECENT_DAYS = 1 / 24


def last_stop(paths: Paths, is_preferred: Callable[[Record], bool]) -> Record | None:
    """The latest preferred one of the last hour, or else the latest of all."""
    keys, since = format.keyring(paths), timestamps.days_ago(_RECENT_DAYS)
    unanswered = Unanswered(paths).ids()
    # The spool is read first: a record that the daemon takes from it meanwhile is then in the log.
    waiting = [link for _, line in format.spool(paths) if (link := format.open_line(line, keys))]
    logged: list[Link] = []
    has_one = any(_is_stop(link.record) for link in waiting)
    overruled = {*unanswered, *(link.record.id for link in waiting)}
    for count, line in enumerate(format.lines_backwards(paths)):
        if not (link := format.open_line(line, keys)):
            continue
        record = link.record
        is_stop = _is_stop(record) and record.id not in overruled
        has_one |= is_stop
        if record.fallback or record.corrected:
            overruled.add(record.id)
        if _is_stop(record) or record.id in overruled:
            logged.append(link)
        is_in_order = not (record.fallback or record.corrected or record.answer)
        is_far_enough = has_one if record.timestamp < since else is_stop and is_preferred(record)
        if (is_in_order and is_far_enough) or (has_one and count > REACH):
            break
    requests = Requests(unanswered)
    for link in (*reversed(logged), *waiting):
        requests.add(link)
    stops = sorted(filter(_is_stop, requests.records.values()), key=lambda each: each.timestamp)
    preferred = (each for each in reversed(stops) if each.timestamp >= since and is_preferred(each))
    return next(preferred, stops[-1] if stops else None)


def tries_among(paths: Paths, call_ids: Collection[str], record: Record) -> set[str]:
    """Those of the ids under which the same chat has lately tried the same call."""
    keys, unseen, found = format.keyring(paths), set(filter(None, call_ids)), set[str]()
    spooled = (line for _, line in format.spool(paths))
    for line in chain(spooled, islice(format.lines_backwards(paths), REACH)):
        if not unseen:
            break
        if (link := format.open_line(line, keys)) and (tried := link.record).call_id in unseen:
            unseen.remove(tried.call_id)
            if _call(tried) == _call(record):
                found.add(tried.call_id)
    return found


def _call(record: Record) -> tuple[str, ...]:
    return record.session_id, record.cwd, record.tool, record.command


def _is_stop(record: Record) -> bool:
    """An agent's own try at `hookctl allow` must not hide the stop that it was meant for."""
    return record.was_stopped and bool(record.tool) and record.rule != "self.allow"
