"""context, telos."""

import contextlib
import os
import sys
from collections import Counter
from operator import itemgetter
from typing import Annotated, Any

import msgspec
import typer

from hookd.cli.options import Json, Limit
from hookd.cli.output import (
    complain,
    latest,
    local_time,
    print_json,
    print_json_array,
    say,
    say_verbatim,
    table,
)
from hookd.cli.settings import settings_of
from hookd.config.document import suggest
from hookd.errors import HookdError, describe
from hookd.hosts import DEFAULT
from hookd.paths import Paths
from hookd.store import history
from hookd.support import files
from hookd.telos.backups import Backups
from hookd.telos.preview import delay, dialect_named, names, preview
from hookd.telos.versions import Versions, last_deleted_in

app = typer.Typer()
telos = typer.Typer(
    help="See and undo changes to your TELOS files. Works with no daemon.",
    epilog="Example: hookctl telos restore GOALS.md",
    no_args_is_help=True,
)
app.add_typer(telos, name="telos")

File = Annotated[str, typer.Argument(help="Relative to the TELOS folder.")]
Version = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="A number from `telos log`. Default: the one before the current."
    ),
]
_STARTERS = {
    "MISSION.md": ("Mission", "What are you trying to do, and why? A sentence or two."),
    "GOALS.md": ("Goals", "One line for each goal, the most important first."),
    "PROJECTS.md": ("Projects", "What are you working on, and where does each stand?"),
}


@app.command(epilog="Example: hookctl context --host kiro-v2 > sent.md")
def context(
    host: Annotated[str, typer.Option(help=f"One of: {', '.join(names())}.")] = DEFAULT.name,
    as_json: Json = False,
) -> None:
    """Print the TELOS text that a new chat here would start with. An account goes to stderr."""
    paths = Paths()
    if host not in names():
        raise typer.BadParameter(f"unknown host {host!r}; {suggest(host, names())}")
    report = preview(paths, settings_of(paths), dialect_named(host, paths), os.getcwd())
    if as_json:
        print_json(report)
        return
    if text := report["text"]:
        (say_verbatim if sys.stdout.isatty() else print)(text)
    _explain(report)


def _explain(report: dict[str, Any]) -> None:
    if report["off"]:
        complain(f"No context is sent: {report['off']}.")
        return
    if report["files"]:
        sys.stdout.flush()
        with contextlib.redirect_stdout(sys.stderr):
            _account(report)
    if not report["text"]:
        complain(
            f"There is no TELOS text of yours in {report['folder']} yet.\n"
            "Write Markdown files there, or begin with: hookctl telos init"
        )


def _account(report: dict[str, Any]) -> None:
    say(f"\n{report['host']}: {report['size']:,} of {report['cap']:,} {report['unit']}")
    sizes = {"START": "hook_bytes"}
    if late := delay(report):
        say(f"The rest comes in {late}. --json has their text.")
        sizes["LATER"] = "later_bytes"
    elif report["steering_file"] and not report["steering_skipped_by"]:
        say(f"The rest goes to {report['steering_file']}")
        sizes["STEERING"] = "steering_bytes"
    say("\nBytes sent of each file:")
    rows = map(itemgetter("name", *sizes.values(), "note"), report["files"])
    table(("FILE", *sizes, "NOTE"), rows, optional=[*reversed(sizes)])


@telos.command(epilog="Example: hookctl telos init")
def init() -> None:
    """Write three small starter files. Overwrites nothing."""
    paths = Paths()
    root = settings_of(paths).telos_folder(paths)
    present = {name.lower() for name in os.listdir(root)} if root.is_dir() else set()
    for name, (heading, question) in _STARTERS.items():
        if name.lower() in present:
            say(f"kept {root / name}")
        else:
            text = f"# {heading}\n\n<!-- {question} The agent does not see comments. -->\n"
            files.write_atomic(root / name, text.encode(), exclusive=True)
            say(f"created {root / name}")
    say("Fill them in, then see what your agent gets: hookctl context")


@telos.command(epilog="Example: hookctl telos log GOALS.md")
def log(
    file: Annotated[str | None, typer.Argument(help="Only this file.")] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List the changes. Each has its time, and its chat and tool if they are known."""
    backups = _up_to_date_backups()
    only = Versions(backups, file).name if file else None
    counts: Counter[str] = Counter()
    changes = []
    for change in backups.history():
        counts[change.file] += bool(change.backup)
        if only in (None, change.file):
            number = counts[change.file] if change.backup else None
            changes.append({"version": number} | msgspec.to_builtins(change))
            del changes[-1]["stamp"]
    if as_json:
        print_json_array(latest(changes, limit or 0))
    elif changes:
        keys = ("file", "version", "change", "size", "session_id", "tool")
        rows = [
            (local_time(each["timestamp"]), *("" if each[k] is None else each[k] for k in keys))
            for each in latest(changes, limit)
        ]
        headings = "TIME", "FILE", "VERSION", "CHANGE", "BYTES", "CHAT", "TOOL"
        table(headings, rows, optional=("CHAT", "BYTES", "TOOL", "TIME"))
    else:
        say(f"No versions yet: nothing in {backups.root} is backed up")
    for name, why in backups.gaps().items():
        if only in (None, name):
            complain(f"Not backed up: {name} ({why})")


@telos.command(epilog="Example: hookctl telos diff GOALS.md --version 2")
def diff(file: File, version: Version = None, as_json: Json = False) -> None:
    """Show how a file differs from an earlier version."""
    backups = _up_to_date_backups()
    versions = Versions(backups, file)
    chosen = versions.choose(version)
    number = versions.all.index(chosen) + 1
    old, new = backups.content(chosen), versions.current() or b""
    labels = f"{versions.name} (version {number}, {local_time(chosen.timestamp)})", versions.name
    text = "\n".join(history.diff(old, new, *labels))
    if as_json:
        print_json({"file": versions.name, "version": number, "same": old == new, "diff": text})
    elif old == new:
        say("No difference.")
    elif text:
        say_verbatim(text)
    else:
        say(f"The bytes differ ({len(old)} and {len(new)}), but no line of text does.")


@telos.command(epilog="Example: hookctl telos restore GOALS.md")
def restore(file: File, version: Version = None) -> None:
    """Bring back an earlier version, even of a deleted file. Restoring again undoes it.

    Given a folder, or `.` for all of TELOS, brings back the files of its latest deletion.
    """
    backups = _up_to_date_backups()
    failed = False
    deleted = last_deleted_in(backups, file) if version is None else []
    for versions in deleted or [Versions(backups, file)]:
        try:
            chosen, existed = versions.choose(version), versions.path.exists()
            versions.restore(chosen)
        except (OSError, HookdError) as error:
            complain(f"hookctl: {describe(error)}")
            failed = True
            continue
        number = versions.all.index(chosen) + 1
        say(f"Restored {versions.name} to version {number}, of {local_time(chosen.timestamp)}.")
        if existed:
            say("What it replaced is kept: restore again, without --version, to undo this.")
    if failed:
        raise typer.Exit(1)


def _up_to_date_backups() -> Backups:
    paths = Paths()
    settings = settings_of(paths)
    backups = Backups(settings.telos_folder(paths), settings.backup_folder(paths))
    if settings.hooks.telos_auto_update.enabled:
        try:
            backups.sync()
        except (OSError, HookdError) as error:
            complain(f"hookctl: cannot back up the latest changes: {describe(error)}")
    return backups
