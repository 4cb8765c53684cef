"""status, reload, start, stop, restart."""

import typer

from hookd.cli.options import Json
from hookd.cli.output import print_json, say
from hookd.cli.status import settings_in_force, show_status
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.service import control

app = typer.Typer()


@app.command(epilog="Example: hookctl status --json")
def status(as_json: Json = False) -> None:
    """Show whether the daemon runs, and what it has seen. Exits 1 if it does not."""
    raise typer.Exit(show_status(as_json=as_json))


@app.command(epilog="Example: hookctl reload")
def reload(as_json: Json = False) -> None:
    """Read the settings and plugins again now. Exits 1 if the settings are broken."""
    paths = Paths()
    try:
        state = control.call(paths, "reload", seconds=30)
    except control.NotRunning:
        from hookd.dispatch.configuration import load_configuration

        # What is wrong with the file is the more useful answer.
        if error := load_configuration(paths).error:
            raise HookdError(error) from None
        raise
    if as_json:
        print_json(state)
        raise typer.Exit(not state["ok"])
    in_force = settings_in_force(state)
    if not state["ok"]:
        raise HookdError(f"{state['error']}\nStill using {in_force}")
    say(f"Reloaded; using {in_force}")


@app.command(epilog="Example: hookctl start")
def start() -> None:
    """Start the daemon. If hookd is installed as a service, its manager does that."""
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
