"""sessions, tail."""

import json
import os
import sys
from typing import Any

import typer

from hookd.cli.options import Json
from hookd.cli.output import complain, local_time, one_line, print_json, say, table
from hookd.errors import HookdError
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


@app.command(epilog="Example: hookctl tail --json")
def tail(as_json: Json = False) -> None:
    """Print events and decisions as they happen, until Ctrl-C."""
    messages = control.messages(Paths(), "subscribe", None, seconds=None)
    next(messages)
    complain("Following events; Ctrl-C stops.")
    try:
        for message in messages:
            say(json.dumps(message["params"]) if as_json else _line(message["params"]))
            sys.stdout.flush()
    except control.NotRunning:
        raise HookdError("the daemon has stopped") from None
    except KeyboardInterrupt:
        pass


def _line(event: dict[str, Any]) -> str:
    rule = f" [{event['rule']}]" if event["rule"] else ""
    return (
        f"{local_time(event['timestamp'])[11:]}  {event['session_id'][:13]:13}  {event['event']:18}"
        f"  {event['decision']:5}{rule}  {one_line(event['detail'])}"
    ).rstrip()
