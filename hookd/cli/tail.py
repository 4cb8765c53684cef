"""tail."""

import contextlib
import json
import sys
from typing import Any

import typer

from hookd.cli.options import Json
from hookd.cli.output import complain, local_time, one_line, say
from hookd.paths import Paths
from hookd.service import control
from hookd.service.feed import Link, follow

app = typer.Typer()


@app.command(epilog="Example: hookctl tail --json")
def tail(as_json: Json = False) -> None:
    """Print events and decisions as they happen, until Ctrl-C. It outlasts a restart."""
    news = follow(Paths())
    if next(news) is Link.DOWN:
        raise control.NotRunning
    complain("Following events; Ctrl-C stops.")
    with contextlib.suppress(KeyboardInterrupt):
        for each in news:
            if isinstance(each, Link):
                complain("Following again." if each is Link.UP else "Waiting for hookd to return.")
            else:
                say(json.dumps(each) if as_json else _line(each))
                sys.stdout.flush()


def _line(event: dict[str, Any]) -> str:
    rule = f" [{event['rule']}]" if event["rule"] else ""
    return (
        f"{local_time(event['timestamp'])[11:]}  {event['session_id'][:13]:13}  {event['event']:18}"
        f"  {event['decision']:5}{rule}  {one_line(event['detail'])}"
    ).rstrip()
