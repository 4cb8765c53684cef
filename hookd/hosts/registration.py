"""How an adapter tells the installer where its host looks for hooks."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field

HOST_TIMEOUT_SECONDS = 60
"""Hosts run the command when a hook times out, so the daemon answers well before this."""

JsonObject = dict[str, Any]


class Registration(Struct, frozen=True, kw_only=True):
    """hookd's entries under the `hooks` key of one JSON file, or else a whole file of its own."""

    path: Path
    dialect: str
    hooks: list[JsonObject] | dict[str, JsonObject] = field(default_factory=list)
    """A flat list, or one entry for each event's list."""
    skeleton: dict[str, Any] = field(default_factory=dict)
    """What else the file needs, if hookd is the one to create it."""
    text: str = ""
    """The whole file, in any language, in place of `hooks`."""
    command: str = ""
    """What `text` runs, for the doctor to try."""
    shell: str = "sh"
    """What the host runs the command with."""


def command_line(shim: Path, *arguments: str) -> str:
    return shlex.join([str(shim), *arguments])


def group(shim: Path, host: str, timeout: int, **settings: object) -> JsonObject:
    """An entry in Claude Code's layout. Having no matcher, it sees every tool."""
    command = command_line(shim, "--host", host)
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout, **settings}]}


def folder(env: Mapping[str, str], variable: str, default: Path) -> Path:
    """Where an environment variable has moved a host's settings to."""
    return Path(moved).absolute() if (moved := env.get(variable)) else default
