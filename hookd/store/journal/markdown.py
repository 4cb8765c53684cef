"""The journal as Markdown: one file a day."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hookd.store.journal import summary
from hookd.store.journal.entries import Entry, Turn
from hookd.support import files, linefile, timestamps
from hookd.support.text import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~!$%=&]")
_BLOCK = re.compile(rb"\n?<!-- hookd (\S+) -->\n.*?\n<!-- /hookd -->\n", re.DOTALL)


def append(folder: Path, entry: Entry) -> None:
    """Add to the day's file, which may also hold the user's own notes, unless it is there."""
    ended = timestamps.local(entry.timestamp)
    heading = f"### {ended:%H:%M} {as_text(os.path.basename(entry.project))}"
    body = _turn(entry) if isinstance(entry, Turn) else [f"Chat ended: {as_text(entry.summary)}"]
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
        yield f"> {as_text(turn.prompt)}\n"
    yield as_text(turn.summary)
    yield from (f"- committed: {as_text(subject)}" for subject in turn.commits)
    yield from (f"- opened {as_link(link)}" for link in turn.pull_requests)
    for command in turn.commands:
        status = f"exit {command.exit_status}" if command.exit_status else ""
        yield f"- {as_code(command.command)} {summary.joined(command.state, status)}".rstrip()
    yield from (f"- used {as_text(summary.tool(use))}" for use in turn.tools)
    yield from (f"- changed {as_code(path)}" for path in turn.files_changed)
    for each in turn.interventions:
        yield f"- {each.outcome} ({as_text(each.rule)}): {as_code(each.command)}"
    if turn.reply:
        yield f"- replied: {as_text(turn.reply)}"


def as_link(url: str) -> str:
    return f"<{url}>" if re.fullmatch(r"https?://[\w.:@%~/-]+", url) else as_text(url)


def as_text(text: str) -> str:
    """One line, in which nothing is markup."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def as_code(text: str) -> str:
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
