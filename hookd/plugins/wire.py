"""What the daemon and a plugin's worker say to each other: one JSON object a line."""

from typing import Any

from msgspec import Struct

from hookd.events import Event, Outcome
from hookd.plugins.api import Role

MAX_ANSWER = 8 << 20


class PluginFunction(Struct):
    name: str
    role: Role
    declaration: dict[str, Any]


class Loaded(Struct):
    """The worker's first line."""

    functions: list[PluginFunction]
    error: str = ""


class Task(Struct):
    function: int
    awaited: bool
    event: Event | None = None
    entry: dict[str, Any] | None = None
    id: int = 0


class TaskResult(Struct):
    id: int
    outcome: Outcome | None = None
    title: str | None = None
    error: str = ""
