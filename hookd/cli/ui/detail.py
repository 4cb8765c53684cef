"""The selected turn or step in full."""

import contextlib
from collections.abc import Iterable, Iterator

from rich.text import Text

from hookd.cli.ui.changes import Changes
from hookd.cli.ui.overview import ChatRow
from hookd.cli.ui.rows import VERDICT_STYLES, call_text, undone, verdict
from hookd.cli.ui.timeline import Row, StepRow, TurnRow
from hookd.errors import HookdError, describe
from hookd.guard import Guard
from hookd.support.text import encodable, escaped
from hookd.support.timestamps import duration, local
from hookd.undo.restore.history import Selection

Line = tuple[str, str]
"""Its text, and its style."""
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", " ": ""}


def as_text(lines: Iterable[Line]) -> Text:
    """No markup or escape in them takes effect."""
    return Text("\n").join(Text(encodable(escaped(text)), style) for text, style in lines)


def details(chat: ChatRow, row: Row, changes: Changes, guard: Guard) -> Text:
    if isinstance(row, TurnRow):
        lines = list(_turn(row))
        diffs = {(each.root, Selection(turn=each.turn.id)): None for each in row.changed}
    else:
        lines = list(_step(row, guard))
        diffs = {(c.root, Selection(step=c.step.id)): None for c in filter(None, [row.changed])}
    for root, selection in diffs:
        try:
            lines += [("", ""), *_styled(changes.diff(root, chat.id, selection))]
        except (HookdError, OSError) as error:
            lines.append((f"The changes cannot be shown: {describe(error)}", "red"))
    return as_text(lines)


def _turn(turn: TurnRow) -> Iterator[Line]:
    yield turn.heading, "bold"
    entry = turn.entry
    yield f"{local(turn.time):%Y-%m-%d %H:%M}  {entry.summary if entry else ''}".rstrip(), "dim"
    if entry:
        yield from ((f"commit  {subject}", "yellow") for subject in entry.commits)
        yield from ((f"opened  {link}", "yellow") for link in entry.pull_requests)
        yield from [(f"reply   {entry.reply}", "")] * bool(entry.reply)


def _step(step: StepRow, guard: Guard) -> Iterator[Line]:
    record, run, word = step.record, step.run, verdict(step)
    rule_id = record.rule if record else step.intervention.rule if step.intervention else ""
    yield call_text(step), "bold"
    facts = (
        f"{local(step.time):%H:%M:%S}",
        ": ".join(filter(None, (word, rule_id))),
        run and run.unfinished and run.state,
        run and run.exit_status is not None and f"exit {run.exit_status}",
        run and run.duration_ms is not None and duration(run.duration_ms / 1000),
        undone([step.changed]) if step.changed else "",
    )
    yield "  ".join(fact for fact in facts if fact), VERDICT_STYLES.get(word, "dim")
    if step.code:
        yield "Press a to approve it once, or A to allow it from now on.", "yellow"
    if record and record.not_inspected:
        yield f"Not inspected: {record.not_inspected}", ""
    if record and record.rewritten_from:
        yield f"A plugin rewrote it from: {record.rewritten_from}", ""
    if record and rule_id:
        with contextlib.suppress(HookdError):  # a plugin's, or one that is gone
            rule = guard.rules_at(record.cwd).rulebook.named(rule_id)
            yield rule.reason, ""
            yield from [(f"Safer: {rule.safer}", "")] * bool(rule.safer)
    if run and run.error:
        yield run.error, "red"


def _styled(diff: list[str]) -> Iterator[Line]:
    for line in diff:
        is_heading = line.startswith(("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null"))
        yield line, "bold" if is_heading else _DIFF_STYLES.get(line[:1], "bold")
