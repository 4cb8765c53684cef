"""What an undo does about a path."""

from typing import Literal

from msgspec import Struct

from hookd.undo.records import Change
from hookd.undo.state import ABSENT, State


class Action(Struct):
    path: str
    current: State
    target: State
    source: Change | None = None
    """The first change that it reverses. None for what only makes way for other actions."""
    left: str = ""
    """Why the path is left alone."""
    is_conflict: bool = False
    is_merged: bool = False
    warning: str = ""
    is_packed: bool = False
    """A ref that has its `current` value in `packed-refs`, and no file."""

    @property
    def on_disk(self) -> State:
        return ABSENT if self.is_packed else self.current

    @property
    def verb(self) -> Literal["leave", "restore", "remove"]:
        return "leave" if self.left else "restore" if self.target.exists else "remove"

    def leave(self, why: str, *, is_conflict: bool = True) -> "Action":
        if not self.left:
            self.left, self.is_conflict = why, is_conflict
        return self


Actions = dict[str, Action]
"""By path."""
