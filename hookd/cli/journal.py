"""journal, and its subcommands. Filters may stand before or after a subcommand."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer
from msgspec import to_builtins
from msgspec.structs import replace

from hookd.cli import forgetting
from hookd.cli.config import in_force
from hookd.cli.options import Json, Limit, Yes
from hookd.cli.output import latest, local_time, one_line, print_json, print_json_array, say, table
from hookd.cli.when import Since, Until, stored_time
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.store.journal import markdown
from hookd.store.journal.entries import Entry, Turn
from hookd.store.journal.reader import JournalFiles, line_may_mention, read
from hookd.store.journal.selection import Selection
from hookd.support.text import encodable
from hookd.support.timestamps import duration
from hookd.titles.summary import summarise

app = typer.Typer()
journal = typer.Typer(epilog="Example: hookctl journal --since yesterday --failed")
app.add_typer(journal, name="journal")

Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only this project: a folder's name, or a path.")
]
Failed = Annotated[bool, typer.Option("--failed", help="Only turns in which a command failed.")]


@journal.callback(invoke_without_command=True)
def list_entries(
    context: typer.Context,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    failed: Failed = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List what your agents did, turn by turn. Works with no daemon."""
    if context.invoked_subcommand is None:
        _print(context, _read(_selection(context)))


@journal.command(epilog="Example: hookctl journal search migration --failed")
def search(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="Literal text, in any letter case.")],
    since: Since = None,
    until: Until = None,
    project: Project = None,
    failed: Failed = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Find text in prompts, commands, errors and file names. Exits 1 if there is none."""
    raise typer.Exit(not _print(context, _read(_selection(context))))


@journal.command(epilog="Example: hookctl journal show sess_4f1c")
def show(
    context: typer.Context,
    chat: Annotated[str, typer.Argument(help="A chat's id, or the start of it.")],
    as_json: Json = False,
) -> None:
    """Show one chat in full."""
    entries = _one_chat(chat, _read(_selection(context)))
    if _option(context, "as_json"):
        _print(context, entries)
        return
    say(f"Chat {entries[0].session_id} ({entries[0].host}) in {entries[0].project}")
    for entry in entries:
        if isinstance(entry, Turn):
            say("\n".join(_in_full(entry)))
        else:
            say(f"\n{local_time(entry.timestamp)}  ended: {entry.summary}")


@journal.command(epilog="Example: hookctl journal report --since monday")
def report(
    context: typer.Context,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Write a stand-up summary in Markdown, by day and project. From yesterday, by default."""

    selection = _selection(context)
    if not (selection.since or selection.until):
        selection = replace(selection, since=stored_time("yesterday") or "")
    turns = (entry for entry in _read(selection) if isinstance(entry, Turn))
    topics = ((turn, one_line(turn.prompt) if summarise(turn.prompt) else "") for turn in turns)
    text = "\n".join(markdown.report(topics)).rstrip()
    if _option(context, "as_json"):
        print_json({"markdown": text})
    else:
        say(text or "No work was recorded in that time.")


@journal.command(epilog="Example: hookctl journal forget hunter2")
def forget(
    context: typer.Context,
    text: Annotated[
        str, typer.Argument(help="Literal text, such as a secret or a chat's id.")
    ] = "",
    chat: Annotated[str, typer.Option("--session", metavar="ID", help="Only this chat.")] = "",
    since: Since = None,
    until: Until = None,
    project: Project = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List them; remove none.")] = False,
    yes: Yes = False,
) -> None:
    """Remove the matching entries for good. Titles and undo forget them; the audit log cannot."""
    selection = _selection(context)
    if selection == Selection():
        raise typer.BadParameter(
            "say what to forget: TEXT, --session, --project, --since or --until"
        )
    if dry_run or (sys.stdin.isatty() and not yes):
        found = _print(context, _read(selection))
        if dry_run:
            forgetting.tell_of_audit_log(selection)
            return
        elsewhere = "Forget what matches in titles and undo's history?"
        typer.confirm("Forget these for good?" if found else elsewhere, abort=True)
    count = forgetting.forget(selection)
    say(f"Forgot {count} {'entry' if count == 1 else 'entries'}." if count else "Nothing matched.")
    forgetting.tell_of_audit_log(selection)
    forgetting.tell_of_files(selection.text)
    raise typer.Exit(not count)


def _option(context: typer.Context, name: str) -> Any:
    """From after the subcommand, else from before it."""
    given = context.params.get(name)
    unset = given is None or given is False
    return context.parent.params.get(name) if unset and context.parent else given


def _selection(context: typer.Context) -> Selection:
    project = _option(context, "project") or ""
    if "/" in project or project in (".", ".."):
        project = os.path.realpath(os.path.expanduser(project))
    return Selection(
        text=encodable(_option(context, "text") or ""),
        chat=_option(context, "chat") or "",
        project=project,
        since=stored_time(_option(context, "since")) or "",
        until=stored_time(_option(context, "until")) or "",
        failed=bool(_option(context, "failed")),
    )


def _read(selection: Selection) -> Iterator[Entry]:
    paths = Paths()
    where = JournalFiles(paths, in_force(paths).settings.journal_file(paths))
    word = selection.text or selection.chat
    return filter(selection, read(where, line_may_mention(word) if word else None))


def _one_chat(chat: str, found: Iterable[Entry]) -> list[Entry]:
    entries = list(found)
    entries = [entry for entry in entries if entry.session_id == chat] or entries
    chats = sorted({entry.session_id for entry in entries})
    if len(chats) != 1:
        others = f"it could be {', '.join(chats[:5])}" if chats else "`hookctl journal` lists them"
        raise HookdError(f"no single chat has the id {chat}; {others}")
    return entries


def _print(context: typer.Context, entries: Iterable[Entry]) -> bool:
    """Returns whether there were any."""
    limit = _option(context, "limit")
    if _option(context, "as_json"):
        return print_json_array(map(to_builtins, latest(entries, limit or 0)))
    if rows := [_row(entry) for entry in latest(entries, limit)]:
        table(("TIME", "PROJECT", "CHAT", "PROMPT", "RESULT"), rows)
    else:
        say("No entries found.")
    return bool(rows)


def _row(entry: Entry) -> tuple[str, ...]:
    where = local_time(entry.timestamp)[:16], os.path.basename(entry.project), entry.session_id[:13]
    if not isinstance(entry, Turn):
        return *where, "(chat ended)", one_line(entry.summary)
    telling = [command for command in entry.commands if command.failed] or entry.commands
    sample = f": {one_line(telling[-1].command, 50)}" if telling else ""
    return *where, one_line(entry.prompt, 60) or "(continued)", one_line(entry.summary) + sample


def _in_full(turn: Turn) -> Iterator[str]:
    unfinished = "" if turn.complete else " (unfinished)"
    yield f"\n{local_time(turn.started)}  turn {turn.turn}{unfinished}: {turn.summary}"
    yield from (f"  > {line}" for line in turn.prompt.splitlines())
    for command in turn.commands:
        status = "" if command.exit_status is None else f"exit {command.exit_status}"
        took = "" if command.duration_ms is None else duration(command.duration_ms / 1000)
        facts = ", ".join(filter(None, (status, took)))
        yield "  $ " + command.command.replace("\n", "\n    ") + (f"  ({facts})" if facts else "")
        yield from (f"      {line}" for line in (command.error or "").splitlines() if line)
    yield from (f"  changed {path}" for path in turn.files_changed)
    yield from (f"  {i.outcome} [{i.rule}]: {one_line(i.command)}" for i in turn.interventions)
