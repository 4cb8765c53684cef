"""What a check looks at, and what it reports."""

from typing import Any, Literal, NamedTuple

from hookd.config import SettingsSource
from hookd.dispatch.configuration import Configuration
from hookd.hosts import Host
from hookd.paths import Paths

Status = dict[str, Any]
"""The daemon's answer to `status`."""


class Finding(NamedTuple):
    check: str
    level: Literal["ok", "note", "problem"]
    """A note is worth knowing, but may be what the user wants."""
    message: str
    fix: str = ""


class Setup(NamedTuple):
    paths: Paths
    source: SettingsSource[Configuration]
    hosts: list[Host]
    """Those that hookd is registered with."""
    cwd: str


def ok(check: str, message: str) -> Finding:
    return Finding(check, "ok", message)


def note(check: str, message: str, fix: str = "") -> Finding:
    return Finding(check, "note", message, fix)


def problem(check: str, message: str, fix: str) -> Finding:
    return Finding(check, "problem", message, fix)
