"""A project's timeline: turns, their steps, and the steps' changes. Times are in nanoseconds."""

from enum import IntEnum, StrEnum

from msgspec import Struct

from hookd.store.history import Kind, kind_of
from hookd.undo.state import State

STILL_OPEN = 2**63 - 1


class Turn(Struct, frozen=True):
    id: int
    """Counts the project's turns, across its chats."""
    chat: str
    host: str
    prompt: str
    started: int


class StepKind(StrEnum):
    AGENT = "agent"
    OUTSIDE = "outside"
    """What changed while no tool ran: the user's edits, as a rule."""
    UNDO = "undo"
    REDO = "redo"


class Reach(IntEnum):
    """What a tool call can change."""

    NAMED = 0
    """A file tool: the paths that it names."""
    FORESEEN = 1
    """A command that the guard could follow to its end."""
    ANYTHING = 2
    HOOKS = 3
    """It is no command, but the user's hooks ran in its step, and they can change anything."""


class Step(Struct, frozen=True, kw_only=True):
    id: int = 0
    kind: StepKind
    turn: int = 0
    chat: str = ""
    call_id: str = ""
    tool: str = ""
    subject: str = ""
    """The command or the files, redacted. For an undo, what was selected."""
    paths: frozenset[str] = frozenset()
    trees: frozenset[str] = frozenset()
    """What the call names: single paths, and folders with all that they hold."""
    reach: Reach = Reach.NAMED
    lingers: bool = False
    started: int
    ended: int = STILL_OPEN
    finished: bool = False
    """Its end was reported. A call that was declined or interrupted has none."""
    partial: bool = False
    """It ran before the store had caught up with the disk."""
    until: int = STILL_OPEN
    """When its claim on changes ends: with the turn, if it left something running."""


class Claim(IntEnum):
    """How a change came to be put down to its step. The values are stored."""

    SHARED = 0
    """Another chat's step has as good a claim."""
    WEAK = 1
    """It may as well have been the user."""
    RUNNING = 2
    """The command was running."""
    WITHIN = 3
    """The call names a folder above it, or a path below it."""
    NAMED = 4


class Change(Struct, frozen=True):
    id: int
    step: int
    path: str
    before: State
    after: State
    claim: Claim = Claim.NAMED
    inode: int = 0
    """Of the file that was there before."""
    arrival: int = 0
    """The inode of a file from before the turn, if the change moved one here."""
    undone_by: int = 0
    """The last undo that set out to reverse it."""

    @property
    def kind(self) -> Kind:
        return kind_of(existed=self.before.exists, exists=self.after.exists)

    def doubt(self, step: Step) -> str:
        """Why it is uncertain that the step did this, or ""."""
        if step.kind is not StepKind.AGENT:
            return ""
        if self.claim is Claim.SHARED:
            return "another chat was at work too"
        if self.claim is Claim.WEAK:
            return "it may have been you, or a job in the background"
        is_plain = self.claim >= Claim.WITHIN and not self.after.exists
        return "" if step.finished or is_plain else "the call never reported its end"
