"""allow."""

import os
import time
from functools import cache
from typing import Annotated, Any

import typer
from msgspec import to_builtins

from hookd.cli.allow.proposal import AlreadyAllowedError, is_liftable, propose
from hookd.cli.allow.saving import rewrite, settings_file
from hookd.cli.options import Json, Yes, confirm
from hookd.cli.output import complain, local_time, one_line, print_json, say, table
from hookd.cli.settings import settings_of
from hookd.config.allow import Allow
from hookd.config.settings_file import SettingsFile
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.store.audit import Record
from hookd.store.audit.stops import last_stop
from hookd.support import timestamps
from hookd.worktree.project import project_root

app = typer.Typer()


@app.command(epilog="Example: hookctl allow --last")
def allow(
    last: Annotated[
        bool, typer.Option("--last", help="Allow the call that was stopped last.")
    ] = False,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="With --last: in every project, not only its own.")
    ] = False,
    remove: Annotated[
        int | None, typer.Option(metavar="N", help="Remove the allowance with this number.")
    ] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """End a false alarm for good. With no option, list what is allowed."""
    if last and remove is not None:
        raise typer.BadParameter("give --last or --remove, not both")
    if everywhere and not last:
        raise typer.BadParameter("--everywhere needs --last")
    paths = Paths()
    if last:
        _allow_last(paths, everywhere=everywhere, yes=yes, as_json=as_json)
    elif remove is not None:
        _remove(paths, remove, as_json=as_json)
    else:
        listed = _numbered(settings_of(paths).hooks.security_validator.allow)
        (print_json if as_json else _print_list)(listed)


def _allow_last(paths: Paths, *, everywhere: bool, yes: bool, as_json: bool) -> None:
    project_of = cache(lambda folder: os.path.realpath(project_root(folder, paths.home)))
    here = project_of(os.getcwd())
    record = last_stop(paths, lambda each: project_of(each.cwd) == here)
    if record is None:
        raise HookdError("no call has been stopped, so there is nothing to allow")
    tell, project = complain if as_json else say, project_of(record.cwd)

    def is_wanted(each: Record) -> bool:
        return is_liftable(each) and project_of(each.cwd) == project

    if not is_liftable(record) and (earlier := last_stop(paths, is_wanted)) and is_wanted(earlier):
        tell(f"Nothing can allow the last stop, by {record.rule}, so here is an earlier one.")
        record = earlier
    ago = timestamps.ago(time.time() - timestamps.local(record.timestamp).timestamp())
    tell(f"Stopped {ago} ({local_time(record.timestamp)}) by {record.rule}")
    tell(f"in {project}{'' if project == here else ', which is not where you are'}:")
    tell(f"  {one_line(record.call, 400)}\n")
    try:
        proposal = propose(paths, record, everywhere=everywhere)
    except AlreadyAllowedError as error:
        tell(f"{str(error).capitalize()}.")
        saved = []
    else:
        tell("\n".join(proposal.lines))
        if not yes:
            confirm("Save it?")
        proposal.save()
        tell("Saved. Tell the agent to try again; `hookctl allow` lists what is allowed.")
        saved = proposal.entries
    if as_json:
        print_json({"stopped": to_builtins(record), "saved": to_builtins(saved)})


def _remove(paths: Paths, number: int, *, as_json: bool) -> None:
    listed = _numbered(settings_file(paths).allow)
    if not 1 <= number <= len(listed):
        raise HookdError(f"there is no allowance {number}; `hookctl allow` lists them")
    entry = listed[number - 1]

    def change(file: SettingsFile) -> bytes:
        if _numbered(file.allow) != listed:
            raise HookdError("the allowances have just changed; list them again")
        index = sum(each["kind"] == entry["kind"] for each in listed[: number - 1])
        return file.removing(entry["kind"], index)

    rewrite(paths, change)
    if as_json:
        print_json(entry)
    else:
        _, rule, what, project = _row(entry)
        say(f"Removed: {what} ({rule}, {project})")


def _numbered(allow: Allow) -> list[dict[str, Any]]:
    entries = [
        *({"kind": "commands", "command": each} for each in allow.commands),
        *({"kind": "paths", "path": each} for each in allow.paths),
        *({"kind": "rules"} | to_builtins(each) for each in allow.rules),
    ]
    return [{"number": number} | each for number, each in enumerate(entries, 1)]


def _row(entry: dict[str, Any]) -> tuple[int, str, str, str]:
    forms = {
        **dict.fromkeys(("access", "command", "path", "tool"), "{}"),
        "input": "< {}",
        "branch": "(on {})",
        "folder": "(in {})",
    }
    what = " ".join(
        form.format(one_line(entry[key])) for key, form in forms.items() if key in entry
    )
    rule, project = entry.get("rule", "any rule"), entry.get("project", "everywhere")
    return entry["number"], rule, what or "anything", project


def _print_list(listed: list[dict[str, Any]]) -> None:
    if not listed:
        say("Nothing is allowed yet. After a false alarm, run: hookctl allow --last")
        return
    table(("N", "RULE", "ALLOWS", "PROJECT"), map(_row, listed), optional=("RULE",))
    complain("To remove one: hookctl allow --remove N")
