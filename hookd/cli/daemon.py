"""status, reload, start, stop, restart."""

from typing import Any

import typer

from hookd import control, relay
from hookd.cli.output import Json, duration, local_time, print_json, say, table
from hookd.errors import HookdError
from hookd.paths import Paths

app = typer.Typer()


@app.command(epilog="Example: hookctl status --json")
def status(as_json: Json = False) -> None:
    """Show whether the daemon runs, and what it has seen. Exits 1 if it does not."""
    paths = Paths()
    try:
        report = control.call(paths, "status", seconds=3)
    except HookdError as error:
        from hookd.problems import Problems

        report = {
            "running": False,
            "pid": None,
            "error": str(error),
            "shim": relay.installed_shim(),
            "problems": Problems(paths).current(),
        }
    (print_json if as_json else _print_status)(report)
    raise typer.Exit(not report["running"])


def _print_status(report: dict[str, Any]) -> None:
    if report["running"]:
        config = report["config"]
        under = f" under {report['manager']}" if report["manager"] else ""
        say(
            f"hookd {report['version']} is running{under}: pid {report['pid']},"
            f" up {duration(report['uptime_seconds'])}, {report['memory_bytes'] / 1e6:.1f} MB"
        )
        state = "ok" if config["ok"] else "broken"
        say(f"settings: {state}, using {_IN_FORCE[config['in_force']].format(config['path'])}")
    else:
        say(report["error"])
    say(f"shim: {_SHIMS[report['shim']]}")
    for problem in report["problems"]:
        say(f"problem: {problem}")
    if events := report.get("events"):
        say()
        table(
            ("EVENT", "COUNT", "LAST", "P50 MS", "P99 MS"),
            [
                (
                    name,
                    e["count"],
                    local_time(e["last"]),
                    f"{e['p50_ms']:.2f}",
                    f"{e['p99_ms']:.2f}",
                )
                for name, e in events.items()
            ],
        )
    elif report["running"]:
        say("no events since it started")


_IN_FORCE = {"file": "{}", "defaults": "the defaults", "last good": "the last good version of {}"}
_SHIMS = {
    "native": "native (C)",
    "python": "python (slower; reinstall with a C compiler for the native one)",
    "missing": "missing; reinstall hookd",
}


@app.command(epilog="Example: hookctl reload")
def reload(as_json: Json = False) -> None:
    """Read the settings and plugins again now. Exits 1 if the settings are broken."""
    paths = Paths()
    try:
        state = control.call(paths, "reload", seconds=30)
    except control.NotRunning:
        from hookd.hooks.configuration import load_configuration

        # What is wrong with the file is the more useful answer.
        if error := load_configuration(paths).error:
            raise HookdError(error) from None
        raise
    if as_json:
        print_json(state)
        raise typer.Exit(not state["ok"])
    in_force = _IN_FORCE[state["in_force"]].format(state["path"])
    if not state["ok"]:
        raise HookdError(f"{state['error']}\nStill using {in_force}")
    say(f"Reloaded; using {in_force}")


@app.command(epilog="Example: hookctl start")
def start() -> None:
    """Start the daemon, through the service manager if hookd is installed as a service."""
    say(f"hookd is running (pid {control.start(Paths())})")


@app.command(epilog="Example: hookctl stop")
def stop() -> None:
    """Stop the daemon. The next hook event starts it again; `uninstall` is the off switch."""
    pid = control.stop(Paths())
    say(f"Stopped hookd (pid {pid})" if pid else "hookd was not running")


@app.command(epilog="Example: hookctl restart")
def restart() -> None:
    """Replace the daemon with a fresh one. Events sent meanwhile are still answered."""
    say(f"hookd is running (pid {control.restart(Paths())})")
