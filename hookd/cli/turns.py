"""The journal's entries as people read them: a row of a table, or a turn in full."""

import os
from collections.abc import Iterable, Iterator

from hookd.cli.output import local_time, one_line, table
from hookd.cli.pleasantry import is_pleasantry
from hookd.store.journal import summary
from hookd.store.journal.entries import UNFINISHED_WORDS, Entry, Turn, mentions
from hookd.support.timestamps import duration

_SAMPLE = 60


def is_worth_a_row(entry: Entry) -> bool:
    if isinstance(entry, Turn):
        return entry.did_something or not is_pleasantry(entry.prompt)
    return not entry.turn_count  # then its summary is all that the chat left


def print_table(entries: Iterable[Entry], searched: str) -> None:
    rows = (_row(entry, searched) for entry in entries)
    table(("TIME", "PROJECT", "CHAT", "PROMPT", "RESULT"), rows, optional=("CHAT",))


def _row(entry: Entry, searched: str) -> tuple[str, ...]:
    where = local_time(entry.timestamp)[:16], os.path.basename(entry.project), entry.session_id[:13]
    if not isinstance(entry, Turn):
        return *where, "(chat ended)", one_line(entry.summary)
    prompt = one_line(entry.prompt, 60) or summary.no_prompt(entry)
    result = one_line(entry.summary, 160)
    sample = (
        _found(entry, searched) if searched and not mentions((prompt, result), searched) else ""
    )
    sample = sample or _sample(entry)
    return *where, prompt, f"{result}: {one_line(sample, _SAMPLE)}" if sample else result


def _sample(turn: Turn) -> str:
    """What tells most, where the summary has only counts."""
    if turn.commits or turn.pull_requests:
        return ""
    if turn.reply:
        return f'"{one_line(summary.gist(turn.reply), _SAMPLE - 2)}"'
    telling = [command for command in turn.commands if command.state] or turn.commands
    return telling[-1].command if telling else ""


def _found(turn: Turn, searched: str) -> str:
    """Why a search has found it."""
    commands = (text for each in turn.commands for text in (each.command, each.error or ""))
    for text in (*turn.commits, *turn.pull_requests, turn.reply, *commands, *turn.files_changed):
        if (place := text.lower().find(searched.lower())) >= 0:
            is_in_view = place + len(searched) < _SAMPLE
            return text if is_in_view else "…" + text[text.rfind(" ", 0, max(place - 15, 0)) + 1 :]
    return ""


def in_full(turn: Turn) -> Iterator[str]:
    unfinished = "" if turn.complete else " (unfinished)"
    yield f"\n{local_time(turn.started)}  turn {turn.turn}{unfinished}: {turn.summary}"
    yield from (f"  > {line}" for line in turn.prompt.splitlines())
    for command in turn.commands:
        facts = summary.joined(
            UNFINISHED_WORDS[command.unfinished],
            "" if command.exit_status is None else f"exit {command.exit_status}",
            "" if command.duration_ms is None else duration(command.duration_ms / 1000),
        )
        yield "  $ " + command.command.replace("\n", "\n    ") + (f"  ({facts})" if facts else "")
        yield from (f"      {line}" for line in (command.error or "").splitlines() if line)
    yield from (f"  used {summary.tool(use)}" for use in turn.tools)
    yield from (f"  changed {path}" for path in turn.files_changed)
    yield from (f"  committed {subject}" for subject in turn.commits)
    yield from (f"  opened {link}" for link in turn.pull_requests)
    yield from (f"  {i.outcome} [{i.rule}]: {one_line(i.command)}" for i in turn.interventions)
    yield from (f"  < {line}" for line in turn.reply.splitlines() if line)
