"""ui: the live screen. Textual is loaded only once it is asked for."""

import gc
import sys

import typer

from hookd.cli.output import complain
from hookd.paths import Paths

app = typer.Typer()


@app.command(epilog="Example: hookctl ui")
def ui() -> None:
    """Watch the chats live. Single keys approve, allow, undo and redo."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        complain("hookctl: ui needs a terminal; scripts have sessions, journal, audit and changes")
        raise typer.Exit(2)
    gc.set_threshold(100_000)  # to collect as often as usual would take a tenth of the start
    from hookd.cli.settings import in_force
    from hookd.cli.ui.dashboard import Dashboard

    paths = Paths()
    dashboard = Dashboard(paths, in_force(paths))
    if error := dashboard.run():
        raise error
    raise typer.Exit(dashboard.return_code or 0)
