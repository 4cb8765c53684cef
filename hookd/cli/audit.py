"""audit, approve."""

from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated

import msgspec
import typer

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
from hookd.cli.when import Since, Until, stored_time
from hookd.errors import HookdError
from hookd.events import ANSWER_WORDS
from hookd.paths import Paths
from hookd.protocol.frame import new_id
from hookd.store import audit as log
from hookd.store.approvals import Approvals
from hookd.store.audit import Record, spool_record
from hookd.store.audit.writer import approval_record
from hookd.support.text import counted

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
    tier: Annotated[TierFilter | None, typer.Option(help="Only this tier.")] = None,
    rule: Annotated[str, typer.Option(metavar="ID", help="Only this rule; a glob works.")] = "*",
    chat: Annotated[
        str,
        typer.Option("--session", "--chat", metavar="ID", help="Only this chat; a prefix works."),
    ] = "",
    limit: Limit = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check the chain instead. Exits 1 on damage or loss.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the guard's decisions."""

    if verify:
        _verify(as_json=as_json)
    start, end = stored_time(since) or "", stored_time(until) or "9"
    unreadable: list[str] = []
    records = (
        record
        for record in log.read(Paths(), unreadable.append)
        if start <= record.timestamp < end
        and (
            tier in (None, record.tier)
            or (tier is TierFilter.NOT_INSPECTED and record.not_inspected)
        )
        and fnmatchcase(record.rule, rule)
        and record.session_id.startswith(chat)
    )
    if as_json:
        print_json_array(map(msgspec.to_builtins, latest(records, limit or 0)))
    elif rows := [_row(record) for record in latest(records, limit)]:
        table(("TIME", "TIER", "DECISION", "RULE", "CHAT", "COMMAND"), rows)
    else:
        say("No decisions found.")
    if unreadable:
        complain(f"hookctl: {len(unreadable):,} could not be decrypted; run hookctl audit --verify")


def _row(record: Record) -> tuple[str, ...]:
    remarks = {
        "approved": record.approved,
        ANSWER_WORDS[record.answer]: record.answer,
        "corrected": record.corrected,
        "no rule applies": record.no_rule_applies,
        "no daemon": record.fallback and record.decision != "approve",
        f"not inspected: {record.not_inspected}": record.not_inspected,
    }
    said = "".join(f" ({remark})" for remark, applies in remarks.items() if applies)
    has_arguments = record.command.startswith('{"') or not record.command
    what = one_line(f"{record.tool} {record.command}" if has_arguments else record.command) + said
    time, chat = local_time(record.timestamp), record.session_id[:13]
    return time, record.tier, record.decision, record.rule, chat, what.strip()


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


@app.command(epilog="Example: hookctl approve K7M2X9")
def approve(
    codes: Annotated[list[str], typer.Argument(help="The codes in the agent's refusals.")],
) -> None:
    """Let a blocked call pass once. That holds in the same chat and folder, for ten minutes."""
    paths, unknown = Paths(), []
    for code in codes:
        if question := Approvals(paths).grant(code.strip(" ,")):
            say(f"Approved once, in {question.cwd}: {question.subject}")
            spool_record(paths, approval_record(new_id(), question))
        else:
            unknown.append(code)
    if unknown:
        which = " and ".join(unknown)
        raise HookdError(f"unknown, used or over an hour old: {which}; have the agent retry")
    say("Now tell the agent to try again.")
