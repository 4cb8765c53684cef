"""audit."""

import heapq
import sys
from collections.abc import Iterable, Iterator
from datetime import date
from enum import StrEnum
from fnmatch import fnmatchcase
from operator import attrgetter
from typing import Annotated

import msgspec
import typer

from hookd.cli.noise import Noise, ranked
from hookd.cli.options import Json, Limit
from hookd.cli.output import (
    complain,
    latest,
    local_time,
    one_line,
    print_json,
    print_json_array,
    say,
    table,
)
from hookd.cli.when import On, Since, Until, span
from hookd.events import ANSWER_WORDS
from hookd.paths import Paths
from hookd.store import audit as log
from hookd.store.audit import Record
from hookd.support.text import counted
from hookd.support.timestamps import local

_MAX_LATENESS = 2000
"""How many records a late one can be moved back past."""
app = typer.Typer()


class TierFilter(StrEnum):
    PASS = "pass"
    ALERT = "alert"
    CONFIRM = "confirm"
    BLOCK = "block"
    NOT_INSPECTED = "not-inspected"


@app.command(epilog="Example: hookctl audit --since yesterday --tier block")
def audit(
    since: Since = None,
    until: Until = None,
    on: On = None,
    tier: Annotated[TierFilter | None, typer.Option(help="Only this tier.")] = None,
    rule: Annotated[str, typer.Option(metavar="ID", help="Only this rule; a glob works.")] = "*",
    chat: Annotated[
        str,
        typer.Option("--session", "--chat", metavar="ID", help="Only this chat; a prefix works."),
    ] = "",
    limit: Limit = None,
    by_rule: Annotated[
        bool, typer.Option("--by-rule", help="Rank the rules by how many calls they stopped.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check the chain instead. Exits 1 on damage or loss.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the guard's decisions."""
    if verify:
        _verify(as_json=as_json)
    start, end = span(since, until, on)
    unreadable: list[str] = []
    records = (
        record
        for record in _in_time_order(log.read(Paths(), unreadable.append))
        if start <= record.timestamp < (end or "9")
        and (
            tier in (None, record.tier)
            or (tier is TierFilter.NOT_INSPECTED and record.not_inspected)
        )
        and fnmatchcase(record.rule, rule)
        and record.session_id.startswith(chat)
    )
    if by_rule:
        _print_ranking(ranked(records)[: limit or None], as_json=as_json)
    elif as_json:
        print_json_array(map(msgspec.to_builtins, latest(records, limit or 0)))
    elif rows := [_row(record) for record in latest(records, limit)]:
        headings = "TIME", "TIER", "DECISION", "RULE", "CHAT", "COMMAND"
        table(headings, rows, optional=("CHAT", "DECISION"))
    else:
        say("No decisions found.")
    if unreadable:
        complain(f"hookctl: {len(unreadable):,} could not be decrypted; run hookctl audit --verify")


def _in_time_order(records: Iterable[Record]) -> Iterator[Record]:
    """What was decided with no daemon reaches the log after the next daemon's first records."""
    held: list[tuple[str, int, Record]] = []
    for number, record in enumerate(records):
        heapq.heappush(held, (record.timestamp, number, record))
        if len(held) > _MAX_LATENESS:
            yield heapq.heappop(held)[2]
    yield from (record for *_, record in sorted(held))


def _print_ranking(rules: list[Noise], *, as_json: bool) -> None:
    if as_json:
        print_json(msgspec.to_builtins(rules))
    elif rules:
        rows = [
            (it.rule, it.stopped, it.approved, it.alerts, _time(it.last), one_line(it.example))
            for it in rules
        ]
        headings = "RULE", "STOPPED", "APPROVED", "ALERTS", "LAST", "EXAMPLE"
        table(headings, rows, optional=("ALERTS", "LAST"))
        suspects = (it for it in rules if it.approved and 3 * it.approved >= it.stopped)
        if noisiest := max(suspects, key=attrgetter("approved"), default=None):
            say(f"Approvals suggest false alarms; see hookctl rules {noisiest.rule}")
    else:
        say("No rule has fired in these records.")


def _time(timestamp: str) -> str:
    """Short on a terminal, where the command needs the room."""
    if not sys.stdout.isatty():
        return local_time(timestamp)
    moment, today = local(timestamp), date.today()
    if moment.date() == today:
        return f"{moment:%H:%M:%S}"
    return f"{moment:%b %d %H:%M}" if moment.year == today.year else f"{moment:%Y-%m-%d}"


def _row(record: Record) -> tuple[str, ...]:
    remarks = {
        "your approval": record.decision == "approve",
        "approved": record.approved,
        ANSWER_WORDS[record.answer]: record.answer,
        "paused": record.paused,
        "corrected": record.corrected,
        "no rule applies": record.no_rule_applies,
        "no daemon": record.fallback and record.decision != "approve",
        f"not inspected: {record.not_inspected}": record.not_inspected,
    }
    said = "".join(f" ({remark})" for remark, applies in remarks.items() if applies)
    what = one_line(record.call) + said
    tier = "not-inspected" if record.not_inspected and record.tier == "pass" else record.tier
    chat = record.session_id[:13]
    return _time(record.timestamp), tier, record.decision, record.rule, chat, what.strip()


def _verify(*, as_json: bool) -> None:
    result = log.verify(Paths())
    if as_json:
        print_json({"ok": not result.problems} | msgspec.to_builtins(result))
    else:
        for line in (*result.notes, *result.problems):
            say(line)
        verdict = "NOT intact" if result.problems else "intact"
        say(f"The audit log is {verdict}: {counted(result.records, 'record')} checked.")
    raise typer.Exit(bool(result.problems))
