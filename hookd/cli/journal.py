"""journal, and its subcommands. Filters may stand before or after a subcommand."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any

import typer
from msgspec import to_builtins
from msgspec.structs import replace
from typer.core import TyperGroup

from hookd.cli import turns
from hookd.cli.options import DryRun, Json, Limit, Yes, can_ask, confirm
from hookd.cli.output import (
    complain,
    latest,
    local_time,
    one_line,
    print_json,
    print_json_array,
    say,
)
from hookd.cli.pleasantry import is_go_on
from hookd.cli.settings import settings_of
from hookd.cli.when import On, Since, Until, day_named, span, stored_time
from hookd.config import Settings
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.store.journal.entries import Entry, Turn
from hookd.store.journal.reader import JournalFiles, line_may_mention, read
from hookd.store.journal.report import report as stand_up
from hookd.store.journal.selection import Selection
from hookd.support.text import encodable


class _SearchByDefault(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        return super().resolve_command(ctx, args if args[0] in self.commands else ["search", *args])


app = typer.Typer()
journal = typer.Typer(cls=_SearchByDefault, epilog="Example: hookctl journal --on thursday")
app.add_typer(journal, name="journal")

Project = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only this project and its worktrees: a name, or a path."),
]
Failed = Annotated[bool, typer.Option("--failed", help="Only turns in which a command failed.")]


@journal.callback(invoke_without_command=True)
def list_entries(
    context: typer.Context,
    since: Since = None,
    until: Until = None,
    on: On = None,
    project: Project = None,
    failed: Failed = False,
    limit: Limit = None,
    everything: Annotated[
        bool, typer.Option("--all", help='Also the ends of chats, and turns such as "thanks".')
    ] = False,
    as_json: Json = False,
) -> None:
    """List what your agents did, turn by turn; with TEXT, search. Works with no daemon."""
    if context.invoked_subcommand is None:
        entries = _read(_selection(context))
        _print(context, entries if everything or as_json else filter(turns.is_worth_a_row, entries))


@journal.command(epilog="Example: hookctl journal search migration --failed")
def search(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="Literal text, in any letter case.")],
    since: Since = None,
    until: Until = None,
    on: On = None,
    project: Project = None,
    failed: Failed = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Find text in prompts, replies, commits, commands and file names. Exits 1 if there is none."""
    raise typer.Exit(not _print(context, _read(_selection(context)), text))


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
            say("\n".join(turns.in_full(entry)))
        else:
            say(f"\n{local_time(entry.timestamp)}  ended: {entry.summary}")


@journal.command(epilog="Example: hookctl journal report --since monday")
def report(
    context: typer.Context,
    since: Since = None,
    until: Until = None,
    on: On = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Write a stand-up summary in Markdown, by day and repository. From yesterday, by default."""
    selection = _selection(context)
    if not (selection.since or selection.until):
        selection = replace(selection, since=stored_time("yesterday") or "")
    work = (
        each for each in _read(selection) if isinstance(each, Turn) and turns.is_worth_a_row(each)
    )
    topics = ((turn, "" if is_go_on(turn.prompt) else one_line(turn.prompt)) for turn in work)
    text = "\n".join(stand_up(topics)).rstrip()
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
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Before this time. A day itself is kept.")
    ] = None,
    on: On = None,
    project: Project = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Remove the matching entries for good. Titles and undo forget them; the audit log cannot."""
    from hookd.cli import forgetting  # which loads undo and the audit log

    if _option(context, "limit") is not None:
        raise typer.BadParameter("forget removes all that matches; use --since instead of --limit")
    selection = _selection(context, _span_to_forget)
    if selection == Selection():
        raise typer.BadParameter(
            "say what to forget: TEXT, --session, --project, --on, --since or --until"
        )
    settings = settings_of(paths := Paths())
    if selection.project:
        trees = {entry.project for entry in _read(Selection(project=selection.project), settings)}
        selection = replace(selection, work_trees=tuple(trees))
    if dry_run:
        _print(context, _read(selection, settings), text)
        forgetting.tell_of_audit_log(paths, settings, selection)
        return
    if can_ask() and not yes:
        found = _print(context, _read(selection, settings), text)
        elsewhere = "Forget what matches in titles and undo's history?"
        confirm("Forget these for good?" if found else elsewhere)
    count = forgetting.forget(paths, settings, selection)
    say(f"Forgot {count} {'entry' if count == 1 else 'entries'}." if count else "Nothing matched.")
    forgetting.tell_of_audit_log(paths, settings, selection)
    forgetting.tell_of_files(paths, settings, selection.text)
    raise typer.Exit(not count)


def _option(context: typer.Context, name: str) -> Any:
    """From after the subcommand, else from before it."""
    given = context.params.get(name)
    unset = given is None or given is False
    return context.parent.params.get(name) if unset and context.parent else given


def _span_to_forget(since: str | None, until: str | None, on: str | None) -> tuple[str, str]:
    """What is erased cannot come back, so "until Friday" is read the way that erases less."""
    day = day_named(until) if until else None
    if on is not None or (day and since and day == day_named(since)):
        return span(since, until, on)
    if day:
        complain(f"This stops before {day:%A} {day}. To forget that day too, use --on {day}.")
    return stored_time(since) or "", stored_time(until) or ""


def _selection(context: typer.Context, period: Callable[..., tuple[str, str]] = span) -> Selection:
    since, until = period(*(_option(context, name) for name in ("since", "until", "on")))
    project = _option(context, "project") or ""
    if "/" in project or project in (".", ".."):
        project = os.path.realpath(os.path.expanduser(project))
    return Selection(
        text=encodable(_option(context, "text") or ""),
        chat=encodable(_option(context, "chat") or ""),
        project=project,
        since=since,
        until=until,
        failed=bool(_option(context, "failed")),
    )


def _read(selection: Selection, settings: Settings | None = None) -> Iterator[Entry]:
    paths = Paths()
    where = JournalFiles(paths, (settings or settings_of(paths)).journal_file(paths))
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


def _print(context: typer.Context, entries: Iterable[Entry], searched: str = "") -> bool:
    """Returns whether there were any."""
    limit = _option(context, "limit")
    if _option(context, "as_json"):
        return print_json_array(map(to_builtins, latest(entries, limit or 0)))
    if shown := list(latest(entries, limit)):
        turns.print_table(shown, searched)
    else:
        say("No entries found.")
    return bool(shown)
