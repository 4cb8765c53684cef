"""What `hookctl status` prints. It must not import Typer, which would take most of its time."""

import math
from typing import Any

from hookd import relay
from hookd.cli.output import local_time, print_json, say, table
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.service import control
from hookd.store import pause
from hookd.support.timestamps import duration

_IN_FORCE = {"file": "{}", "defaults": "the defaults", "last good": "the last good version of {}"}
_SHIMS = {
    "native": "native (C)",
    "python": "python (slower; reinstall with a C compiler for the native one)",
    "missing": "missing; reinstall hookd",
}


def show_status(*, as_json: bool) -> int:
    """Returns the exit code."""
    paths = Paths()
    try:
        report = control.call(paths, "status", seconds=3)
    except HookdError as error:
        from hookd.store.problems import Problems
        from hookd.undo import notes

        report = {
            "running": False,
            "pid": None,
            "error": str(error),
            "shim": relay.installed_shim(),
            "problems": Problems(paths).current(),
            "undo_gaps": notes.all_gaps(paths),
        }
    report["pause_seconds_left"] = math.ceil(pause.seconds_left(paths))
    (print_json if as_json else _print_status)(report)
    return 0 if report["running"] else 1


def _print_status(report: dict[str, Any]) -> None:
    if report["running"]:
        config = report["config"]
        under = f" under {report['manager']}" if report["manager"] else ""
        say(
            f"hookd {report['version']} is running{under}: pid {report['pid']},"
            f" up {duration(report['uptime_seconds'])}, {report['memory_bytes'] / 1e6:.1f} MB"
        )
        state = "ok" if config["ok"] else "broken"
        say(f"settings: {state}, using {settings_in_force(config)}")
        if off := report.get("switched_off"):
            say(f"switched off: {', '.join(off)}")
    else:
        say(report["error"])
    if left := report["pause_seconds_left"]:
        say(f"paused: the guard does not ask for {pause.in_words(left)} more; blocks stay on")
    say(f"shim: {_SHIMS[report['shim']]}")
    for problem in report["problems"]:
        say(f"problem: {problem}")
    for each in report.get("undo_gaps", ()):
        say(f"undo in {each['project']}: {'; '.join(each['gaps'])}")
    if events := report.get("events"):
        say()
        rows = [
            (name, e["count"], local_time(e["last"]), f"{e['p50_ms']:.2f}", f"{e['p99_ms']:.2f}")
            for name, e in events.items()
        ]
        table(("EVENT", "COUNT", "LAST", "P50 MS", "P99 MS"), rows, ("P50 MS", "P99 MS", "LAST"))
    elif report["running"]:
        say("no events since it started")


def settings_in_force(config: dict[str, Any]) -> str:
    return _IN_FORCE[config["in_force"]].format(config["path"])
