"""What one event adds to the journal, before its turn is over. Every text has been redacted."""

from typing import Literal

from msgspec import Struct

from hookd.events import UsersAnswer
from hookd.store.journal.entries import CommandRun, Intervention, ToolUse
from hookd.worktree.reflog import Commit

StepKind = Literal["prompt", "resume", "work", "stop", "end"]
"""`resume` is a prompt that sets no task: the work after it belongs to the turn before."""
Asked = Literal["no", "maybe", "yes"]
"""Whether the host asked the user's permission for a call. Some hosts would not say."""


class Ending(Struct, frozen=True):
    """What the end of a tool call shows, if the user was asked about it."""

    answer: UsersAnswer
    call_id: str
    """Empty if the call is known only by its subject."""
    subject: str


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="step"):
    v: int
    id: str
    timestamp: str
    session_id: str
    host: str
    project: str
    repository: str = ""
    kind: StepKind
    text: str = ""
    """The prompt; or a summary that the agent supplied."""
    reason: str = ""
    commands: tuple[CommandRun, ...] = ()
    tools: tuple[ToolUse, ...] = ()
    files: tuple[str, ...] = ()
    intervention: Intervention | None = None
    agent: tuple[int, int] | None = None
    ending: Ending | None = None
    overrules: bool = False
    """It is the fallback's ruling, so the daemon's on the same request was never heard."""
    begins: str = ""
    """The id of a tool call. Its command or tool stands here until its end takes this place."""
    ends: str = ""
    asked: Asked = "no"
    """About the call that it begins. With none, `yes` is about those that are open."""
    reflogs: dict[str, int] = {}
    """By work tree, how long its reflog was."""
    commits: tuple[Commit, ...] = ()
    pull_requests: tuple[str, ...] = ()
    lines: tuple[int, int] | None = None
    """Added to `files` and removed from them, over the whole turn."""
    reply: str = ""

    @property
    def has_content(self) -> bool:
        return bool(self.text or self.commands or self.tools or self.files or self.intervention)

    @property
    def subject(self) -> str:
        """The command or the tool of the call that it begins or ends."""
        return "".join([*(c.command for c in self.commands), *(t.name for t in self.tools)])

    @property
    def ends_turn(self) -> bool:
        return self.kind not in ("work", "resume")

    def emptied(self) -> "Step":
        """Only where and when it was."""
        kept = "v", "id", "timestamp", "session_id", "host", "project", "repository", "kind"
        return Step(**{name: getattr(self, name) for name in kept}, agent=self.agent)
