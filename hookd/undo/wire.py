"""What the daemon and the undo worker say to each other: one JSON object a line.

The daemon's first line is the `Policy`.
"""

from typing import Literal

from msgspec import Struct

from hookd.store.custody import Answer, Question
from hookd.undo.records import Reach

Kind = Literal["start", "prompt", "weigh", "before", "hooks", "after", "stop hooks", "stop"]


class Targets(Struct, frozen=True):
    """What a call may change. The paths are absolute, and may hold globs."""

    paths: list[str] = []
    trees: list[str] = []
    repositories: list[str] = []
    """The work trees whose git state it changes."""
    destroys: bool = False
    """It is known to delete or overwrite something."""
    reach: Reach = Reach.ANYTHING
    lingers: bool = False


class Request(Struct, kw_only=True):
    id: int = 0
    kind: Kind
    root: str
    """Empty for a chat that runs in no project."""
    chat: str
    host: str
    sent: int
    deadline: int = 0
    """When the agent goes on without the answer."""
    text: str = ""
    """The prompt, the command or the files, redacted."""
    call_id: str = ""
    tool: str = ""
    targets: Targets = Targets()
    question: Question | None = None
    was_quiet: bool = False
    """The daemon saw that the store was level with the project, and so did not wait."""


class Reply(Struct, omit_defaults=True):
    id: int = 0
    """0 when it answers no request."""
    changed: list[str] = []
    """The files that the step or the turn is known to have changed."""
    trouble: str = ""
    """What is wrong with undo at present."""
    step: int = 0
    """The one that has begun."""
    answer: Answer | None = None
    lines: tuple[int, int] | None = None
    """Those that the turn added and removed, if all could be counted."""
