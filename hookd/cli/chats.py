"""sessions."""

import os

import typer

from hookd.cli.options import Json
from hookd.cli.output import local_time, print_json, say, table
from hookd.paths import Paths
from hookd.service import control

app = typer.Typer()


@app.command(epilog="Example: hookctl sessions")
def sessions(as_json: Json = False) -> None:
    """List the open chats. Each has its project, title and state: working, waiting or done."""
    chats = control.call(Paths(), "sessions")
    if as_json:
        print_json(chats)
    elif chats:
        rows = [
            (
                chat["session_id"][:13],
                chat["host"],
                os.path.basename(chat["project"]),
                chat["state"],
                chat["turns"],
                local_time(chat["last_seen"]),
                chat["title"],
            )
            for chat in chats
        ]
        table(("CHAT", "AGENT", "PROJECT", "STATE", "TURNS", "LAST EVENT", "TITLE"), rows)
    else:
        say("No open chats.")
