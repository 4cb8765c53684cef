"""tail."""

import contextlib
import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import typer

from hookd.cli.options import Json
from hookd.cli.output import complain, local_time, one_line, say_verbatim
from hookd.paths import Paths
from hookd.service import control

_RETRY_SECONDS = 0.25
_REPLAY = 100
app = typer.Typer()


@app.command(epilog="Example: hookctl tail --json")
def tail(as_json: Json = False) -> None:
    """Print events and decisions as they happen, until Ctrl-C. It outlasts a restart."""
    paths = Paths()
    messages = _subscribe(paths, replay=0)
    complain("Following events; Ctrl-C stops.")
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            with contextlib.suppress(control.NotRunning):
                for message in messages:
                    say_verbatim((json.dumps if as_json else _line)(message["params"]))
                    sys.stdout.flush()
            complain("Waiting for hookd to return.")
            messages = _rejoin(paths)
            complain("Following again.")


def _subscribe(paths: Paths, *, replay: int) -> Iterator[Any]:
    messages = control.messages(paths, "subscribe", {"replay": replay}, seconds=None)
    next(messages)
    return messages


def _rejoin(paths: Paths) -> Iterator[Any]:
    while True:
        time.sleep(_RETRY_SECONDS)
        with contextlib.suppress(control.NotRunning, OSError):
            # The event that starts a new daemon comes before anyone can subscribe to it.
            return _subscribe(paths, replay=_REPLAY)


def _line(event: dict[str, Any]) -> str:
    rule = f" [{event['rule']}]" if event["rule"] else ""
    return (
        f"{local_time(event['timestamp'])[11:]}  {event['session_id'][:13]:13}  {event['event']:18}"
        f"  {event['decision']:5}{rule}  {one_line(event['detail'])}"
    ).rstrip()
