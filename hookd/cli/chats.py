"""sessions."""

import contextlib
import os
import subprocess
from typing import Any

import typer

from hookd.cli.options import Json
from hookd.cli.output import one_line, print_json, say, table
from hookd.paths import Paths
from hookd.service import control
from hookd.support import timestamps

app = typer.Typer()

_RANKS = "waiting", "stale", "done", "idle", "working"
_PANE_FORMAT = "#{pane_id} #{session_name}:#{window_index}.#{pane_index}"


@app.command(epilog="Example: hookctl sessions")
def sessions(as_json: Json = False) -> None:
    """List the open chats, those that wait for you first. Shows for how long, where and on what."""
    chats = waiting_first(control.call(Paths(), "sessions"))
    if as_json:
        print_json(chats)
    elif chats:
        _print_table(chats)
    else:
        say("No open chats.")


def state_of(chat: dict[str, Any]) -> str:
    """One word: waiting, working, done, idle or stale."""
    return "stale" if chat.get("stale") else "idle" if chat.get("idle") else str(chat["state"])


def waiting_first(chats: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Fresh waits, stale waits, and then the rest by state. Within each, the longest first."""
    return sorted(
        chats,
        key=lambda chat: (chat["state"] != "waiting", _RANKS.index(state_of(chat)), since_of(chat)),
    )


def pane_names(chats: list[dict[str, Any]]) -> dict[str, str]:
    """By chat: its pane as `session:window.pane`, or by its id if tmux does not say."""
    servers = {server: _panes_of(server) for server in {c.get("tmux") for c in chats} if server}
    return {
        chat["session_id"]: servers.get(chat.get("tmux"), {}).get(pane, pane)
        for chat in chats
        if (pane := chat.get("pane"))
    }


def _panes_of(server: str) -> dict[str, str]:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        listed = subprocess.run(
            ["tmux", "-u", "-S", server, "list-panes", "-a", "-F", _PANE_FORMAT],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=1,
        )
        lines = listed.stdout.decode(errors="replace").splitlines()
        return {pane: name for pane, _, name in (line.partition(" ") for line in lines)}
    return {}


def since_of(chat: dict[str, Any]) -> str:
    return str(chat.get("since") or chat["last_seen"])  # an older daemon may still be answering


def _print_table(chats: list[dict[str, Any]]) -> None:
    panes = pane_names(chats)
    rows = [
        {
            "CHAT": chat["session_id"][:13],
            "AGENT": chat["host"],
            "PROJECT": os.path.basename(chat["project"]),
            "STATE": state_of(chat),
            "FOR": timestamps.age(since_of(chat)),
            "PANE": panes.get(chat["session_id"], ""),
            "TURNS": str(chat["turns"]),
            "TITLE": chat["title"],
            "PENDING": one_line((chat.get("pending") or {}).get("command", "")),
        }
        for chat in chats
    ]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    optional = [heading for heading in ("TURNS", "CHAT", "AGENT") if heading in headings]
    table(headings, ([row[heading] for heading in headings] for row in rows), optional)
