"""The journal as Markdown: one file a day, and the stand-up report."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hookd.store.journal.entries import Entry, Turn
from hookd.support import files, linefile, timestamps
from hookd.support.text import counted, printable

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~!$%=&]")
_BLOCK = re.compile(rb"\n?<!-- hookd (\S+) -->\n.*?\n<!-- /hookd -->\n", re.DOTALL)
_PROMPTS_IN_REPORT = 15


def append(folder: Path, entry: Entry) -> None:
    """Add to the day's file, which may also hold the user's own notes, unless it is there."""
    ended = timestamps.local(entry.timestamp)
    heading = f"### {ended:%H:%M} {_text(os.path.basename(entry.project))}"
    body = _turn(entry) if isinstance(entry, Turn) else [f"Chat ended: {_text(entry.summary)}"]
    opening, path = f"<!-- hookd {entry.id} -->", folder / f"{ended:%Y-%m-%d}.md"
    if opening.encode() not in linefile.lines(path):
        with contextlib.closing(linefile.LineFile(path)) as day:
            day.append("\n".join(["", opening, heading, *body, "<!-- /hookd -->"]).encode())


def forget(folder: Path, ids: Iterable[str]) -> None:
    gone = {id.encode() for id in ids}
    for path in folder.glob("????-??-??.md"):
        before = path.read_bytes()
        after = _BLOCK.sub(lambda block: b"" if block[1] in gone else block[0], before)
        if after != before:
            files.replace_users_file(path, after)


def _turn(turn: Turn) -> Iterator[str]:
    if turn.prompt:
        yield f"> {_text(turn.prompt)}\n"
    yield _text(turn.summary)
    for command in turn.commands:
        status = f" failed, exit {command.exit_status}" if command.exit_status else " failed"
        yield f"- {_code(command.command)}{status if command.failed else ''}"
    for path in turn.files_changed:
        yield f"- changed {_code(path)}"
    for each in turn.interventions:
        yield f"- {each.outcome} ({_text(each.rule)}): {_code(each.command)}"


class _Work:
    """One project's day."""

    def __init__(self) -> None:
        self.turns = self.commands = self.failed = self.interventions = 0
        self.topics: dict[str, None] = {}
        self.files: dict[str, None] = {}


def report(turns: Iterable[tuple[Turn, str]]) -> Iterator[str]:
    """By day and project. Each turn comes with its topic, which is empty for a mere "go on"."""
    days: dict[str, dict[str, _Work]] = {}
    for turn, topic in turns:
        day = days.setdefault(f"{timestamps.local(turn.started):%Y-%m-%d, %A}", {})
        work = day.get(turn.project) or day.setdefault(turn.project, _Work())
        work.turns += 1
        work.commands += len(turn.commands)
        work.failed += sum(command.failed for command in turn.commands)
        work.interventions += len(turn.interventions)
        work.topics |= dict.fromkeys(filter(None, [topic]))
        work.files |= dict.fromkeys(turn.files_changed)
    for date, projects in sorted(days.items()):
        yield f"## {date}\n"
        for project, work in projects.items():
            yield f"### {_text(os.path.basename(project) or project)}\n"
            yield from map("- {}".format, _first(map(_text, work.topics), _PROMPTS_IN_REPORT))
            if work.files:
                yield f"- Changed {', '.join(_first(map(_code, work.files), 8))}"
            failed = f" ({work.failed} failed)" if work.failed else ""
            totals = [counted(work.turns, "turn"), counted(work.commands, "command") + failed]
            if work.interventions:
                totals.append(counted(work.interventions, "guard intervention"))
            yield f"- {', '.join(totals)}\n"


def _first(items: Iterable[str], count: int) -> list[str]:
    listed = list(items)
    return listed if len(listed) <= count else [*listed[:count], f"and {len(listed) - count} more"]


def _text(text: str) -> str:
    """One line, in which nothing is markup."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _code(text: str) -> str:
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
