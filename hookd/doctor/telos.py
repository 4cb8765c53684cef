"""Whether each agent gets the TELOS that it is meant to, and how soon."""

from collections.abc import Iterator
from typing import Any

from hookd.doctor.setup import Setup
from hookd.hosts.host import Host
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.telos.preview import delay, dialect_named, preview

_NAMES_SHOWN = 5

Report = dict[str, Any]


def context(setup: Setup) -> Iterator[Diagnosis]:
    paths, settings = setup.paths, setup.settings
    reports = {
        host: preview(paths, settings, dialect_named(host.name, paths), setup.cwd)
        for host in setup.hosts
    }
    if not (report := next(iter(reports.values()), None)):
        return
    if report["off"]:
        yield note("context", f"none is sent: {report['off']}")
        return
    if report["text"]:
        for host, each in reports.items():
            yield _delivery(host, each)
    elif not _left_out(report, "unreadable"):
        is_begun = any(file["note"] in ("empty", "only template text") for file in report["files"])
        fix = "fill in the files" if is_begun else "hookctl telos init, then fill in the files"
        yield note("context", f"there is no TELOS text to send in {report['folder']}", fix)
    yield from _files(report)


def _delivery(host: Host, report: Report) -> Diagnosis:
    who = host.title if len(host.dialects) == 1 else f"{host.title} ({report['host']})"
    wanted = [file for file in report["files"] if file["left_out"] != "on purpose"]
    whole = sum(file["state"] == "whole" for file in wanted)
    late = delay(report)
    how = f"in the end. What outgrows a chat's start comes in {late}" if late else "in full"
    message = f"{who} gets {whole:,} of {len(wanted):,} TELOS files {how}"
    if short := _left_out(report, "no room"):
        fix = "raise `max_bytes`, or choose with `rank` and `exclude`"
        return note("context", f"{message}. There is no room for all of {_named(short)}", fix)
    if short := _left_out(report, "read-only"):
        message += f". The rest of {_named(short)} cannot follow while hookd cannot write"
    # The first prompt's part is there before the agent answers.
    is_fine = whole == len(wanted) and report["more_prompts"] <= 1
    return (ok if is_fine else note)("context", message)


def _files(report: Report) -> Iterator[Diagnosis]:
    """What is the same for every host."""
    if found := _left_out(report, "unreadable"):
        message = f"no chat gets these, in {report['folder']}: {_named(found, why=True)}"
        yield problem("context", message, "mend or remove each, or list it under `exclude`")
    if found := _left_out(report, "unread"):
        message = f"TELOS is so large that hookd does not read {_named(found)}"
        yield note("context", message, "choose with `rank` and `exclude`")
    if found := _left_out(report, "template"):
        message = f"chats get only the name of {_named(found)}"
        yield note("context", message, "remove `provenance: template` from the front matter")
    if found := _left_out(report, "on purpose"):
        yield ok("context", f"left out on purpose: {_named(found, why=True)}")


def _left_out(report: Report, cause: str) -> list[dict[str, Any]]:
    return [file for file in report["files"] if file["left_out"] == cause]


def _named(files: list[dict[str, Any]], *, why: bool = False) -> str:
    names = (f"{f['name']} ({f['note']})" if why else f["name"] for f in files[:_NAMES_SHOWN])
    more = len(files) - _NAMES_SHOWN
    return ", ".join(names) + (f" and {more:,} more" if more > 0 else "")
