"""The lines of the two lists, the chart and the top bar. Words say all that colours do."""

import math
import os

from rich.text import Text

from hookd.cli.ui.changes import Changed
from hookd.cli.ui.overview import EARLIER, ChatRow, Overview
from hookd.cli.ui.timeline import Row, StepRow, TurnRow
from hookd.hosts.tools import SHELL_NAMES
from hookd.store.journal.selection import name_of
from hookd.support.text import counted, printable
from hookd.support.timestamps import local
from hookd.titles.wording import MARKERS

_MARKERS = MARKERS | {EARLIER: "·"}
_STATE_STYLES = {
    "waiting": "bold yellow",
    "working": "cyan",
    "done": "green",
    "stale": "magenta",
    "idle": "dim",
    EARLIER: "dim",
}
VERDICT_STYLES = {
    "ask": "bold yellow",
    "block": "bold red",
    "alert": "yellow",
    "approved": "green",
    "declined": "red",
    "unchecked": "magenta",
    "paused": "magenta",
}
_ENDINGS = {"failed": "failed ", "interrupted": "interrupted ", "unclear": "cut short "}
_BARS = "·▁▂▃▄▅▆▇"  # a full block would touch the row above
_MAX_PROJECTS = 4
_MAX_TEXT = 400


def chat_lines(chat: ChatRow, width: int) -> list[Text]:
    mark, style = _MARKERS[chat.state], _STATE_STYLES[chat.state]
    state = f"{chat.state} {chat.age}".strip()
    if chat.state == EARLIER:
        state = f"{chat.age} ago" if chat.age else "just now"
    name = Text.assemble((f"{mark} ", style), (_line(os.path.basename(chat.project)), "bold"))
    title = Text(f"  {_line(chat.title) or 'No prompt yet'}")
    return [
        _between(name, Text(state, style), width),
        _between(title, Text(_line(chat.pane), "dim"), width),
    ]


def timeline_line(row: Row, width: int) -> list[Text]:
    if isinstance(row, TurnRow):
        left = Text.assemble((f"{local(row.time):%a %H:%M} ", "blue"), (_line(row.heading), "bold"))
        return [_between(left, Text(_extent(row.changed), "dim"), width)]
    word = verdict(row)
    left = Text.assemble((f"{word:>9} ", VERDICT_STYLES.get(word, "dim")), _line(call_text(row)))
    ending = _ENDINGS.get(row.run.unfinished or row.run.state, "") if row.run else ""
    right = Text.assemble((ending, "red"), (_extent([row.changed] if row.changed else []), "dim"))
    right.rstrip()
    return [_between(left, right, width)]


def verdict(step: StepRow) -> str:
    if not (record := step.record):
        word = step.intervention.decision if step.intervention else ""
        return word.replace("not inspected", "unchecked")
    if record.approved or record.decision == "approve":
        return "approved"
    if record.paused:
        return "paused"
    if record.decision == "allow":
        return "unchecked" if record.not_inspected else record.tier
    if record.answer in ("approved", "declined"):
        return record.answer
    # Where the host cannot ask, a question is a refusal with a code.
    return "ask" if record.decision == "ask" or record.tier == "confirm" else "block"


def call_text(step: StepRow) -> str:
    """A command speaks for itself. Files and arguments need their tool."""
    record = step.record
    if record and record.decision == "approve":
        return f"by you: {step.subject}"
    if step.tool.lower() in SHELL_NAMES:
        return step.subject
    folder = record.cwd if record else step.changed.root if step.changed else ""
    return f"{step.tool} {step.subject.replace(f'{folder}/', '') if folder else step.subject}"


def chart(overview: Overview, width: int) -> Text:
    week = overview.week
    if not week.turns:
        return Text("None in seven days.")
    rows = [(name_of(project), counts) for project, counts in week.turns.items()]
    if len(rows) > _MAX_PROJECTS:
        rest = [counts for _, counts in rows[_MAX_PROJECTS - 1 :]]
        others = f"{len(rest)} others", [sum(day) for day in zip(*rest, strict=True)]
        rows[_MAX_PROJECTS - 1 :] = [others]
    peak = max(max(counts) for _, counts in rows)
    digits = len(str(max(sum(counts) for _, counts in rows)))
    initials = " ".join(f"{day:%a}"[0] for day in week.days)
    lines = [_between(Text(), Text(f"{initials} {'':{digits}}", "dim"), width)]
    for name, counts in rows:
        bars = " ".join(_BARS[math.ceil(count * (len(_BARS) - 1) / peak)] for count in counts)
        right = Text.assemble((bars, "cyan"), f" {sum(counts):{digits}}")
        lines.append(_between(Text(_line(name)), right, width))
    return Text("\n").join(lines)


def top_bar(overview: Overview, width: int) -> Text:
    parts = [Text("hookd", "bold")]
    if overview.trouble:
        parts.append(Text(f"{overview.trouble}; waiting for it to return", "bold red"))
    else:
        parts += [
            Text(f"{overview.states[state]} {state}", style)
            for state, style in _STATE_STYLES.items()
            if overview.states[state]
        ]
    paused = f"confirms paused, {overview.paused_minutes} min left" * bool(overview.paused_minutes)
    return _between(Text("  ").join(parts), Text(paused, "bold magenta"), width)


def undone(changed: list[Changed]) -> str:
    if not any(each.undone for each in changed):
        return ""
    return "partly undone" if any(each.standing for each in changed) else "undone"


def _extent(changed: list[Changed]) -> str:
    if not changed:
        return ""
    count = counted(len({path for each in changed for path in each.paths}), "file")
    return undone(changed) or (count if all(it.is_counted for it in changed) else f"over {count}")


def _line(text: str) -> str:
    return printable(text[:_MAX_TEXT])


def _between(left: Text, right: Text, width: int) -> Text:
    """The left gives way, and its cut is marked."""
    gap = " " * bool(right)
    left.truncate(max(width - right.cell_len - len(gap), 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, gap, right)
