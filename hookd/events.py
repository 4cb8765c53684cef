"""What an agent tells hookd, what hookd answers, and how several answers become one."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum
from typing import Any, Literal, get_args

from msgspec import Struct, field
from msgspec.structs import replace


class EventKind(StrEnum):
    """The eleven lifecycle events, a change of working directory, and one of a chat's state."""

    SESSION_START = "SessionStart"
    USER_PROMPT_SUBMIT = "UserPromptSubmit"
    PRE_TOOL_USE = "PreToolUse"
    PERMISSION_REQUEST = "PermissionRequest"
    POST_TOOL_USE = "PostToolUse"
    POST_TOOL_USE_FAILURE = "PostToolUseFailure"
    NOTIFICATION = "Notification"
    SUBAGENT_STOP = "SubagentStop"
    PRE_COMPACT = "PreCompact"
    STOP = "Stop"
    SESSION_END = "SessionEnd"
    CONTEXT_CHANGE = "ContextChange"
    STATE_CHANGE = "StateChange"


FROM_AGENTS = frozenset(EventKind) - {EventKind.STATE_CHANGE}
"""A change of state is what hookd itself tells plugins."""
AFTER_TOOL = frozenset({EventKind.POST_TOOL_USE, EventKind.POST_TOOL_USE_FAILURE})
TAKES_CONTEXT = frozenset({EventKind.SESSION_START, EventKind.USER_PROMPT_SUBMIT})


class Tool(Struct, frozen=True, kw_only=True):
    """A tool call, in the same words whichever agent made it."""

    name: str
    """Claude Code's name for it (Bash, Write, Edit, Read), else the agent's own."""
    host_name: str
    """The agent's own name for it."""
    input: Mapping[str, Any] = field(default_factory=dict)
    """The arguments, under Claude Code's keys where it has such a tool."""
    command: str | None = None
    """The shell text that it runs."""
    cwd: str | None = None
    """Where the command runs, if not in the event's directory."""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    """The files that it touches, as the model spelt them."""
    response: Any = None
    exit_status: int | None = None
    failure: str | None = None
    """What it printed, if it failed."""

    @property
    def subject(self) -> str:
        """The command, or else the files."""
        return self.command or " ".join((*self.writes, *self.deletes, *self.reads))


class Event(Struct, frozen=True, kw_only=True):
    """One hook event."""

    kind: EventKind
    host: str = "api"
    session_id: str = ""
    cwd: str = ""
    prompt: str = ""
    tool: Tool | None = None
    payload: Mapping[str, Any] = field(default_factory=dict)
    """What the agent sent, untouched."""
    project: str = ""
    turn_count: int = 0
    """The chat's project folder and its prompts so far, as plugins are told them."""
    stop_hook_active: bool = False
    """On a stop: a hook has kept this turn going already."""


class Tier(IntEnum):
    """How seriously the guard takes something."""

    PASS = 0
    ALERT = 1
    CONFIRM = 2
    BLOCK = 3

    def __str__(self) -> str:
        return self.name.lower()


class Decision(StrEnum):
    """What the agent may do, from the most lenient to the strictest."""

    ALLOW = "allow"
    ASK = "ask"
    BLOCK = "block"


_STRICTNESS = {decision: rank for rank, decision in enumerate(Decision)}

UsersAnswer = Literal["", "declined", "unclear", "approved"]
"""What later events show of the user's answer to an ask. Each overrules those before it.

`declined`: the turn ended, and the call had not run. `unclear`: the host told of a failure with
no exit status, which may be its word for a refusal. `approved`: it ran.
"""
ANSWERS: tuple[UsersAnswer, ...] = get_args(UsersAnswer)
ANSWER_WORDS: dict[UsersAnswer, str] = {
    "": "",
    "declined": "declined or cancelled",
    "unclear": "declined, or failed",
    "approved": "approved, and ran",
}


class Outcome(Struct, frozen=True):
    """An answer to an event. The default one raises no objection and says nothing."""

    decision: Decision = Decision.ALLOW
    reason: str = ""
    context: str = ""
    """Text for the model."""
    rule: str = ""
    """The rule or plugin behind the decision."""
    notice: str = ""
    """Text for the user."""
    updated_input: Mapping[str, Any] | None = None
    """Before a tool: the arguments to run it with instead."""
    updated_output: Any = None
    """After a tool: what the model is to read in place of its result."""
    halts: bool = False
    """With a block: the agent is to end its turn, too."""

    @property
    def allowed(self) -> bool:
        return self.decision is Decision.ALLOW


NO_OBJECTION = Outcome()


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def combine(first: Outcome, second: Outcome) -> Outcome:
    """The stricter decision, the texts of both, and on a tie or a second rewrite the first one."""
    winner = second if _STRICTNESS[second.decision] > _STRICTNESS[first.decision] else first
    return replace(
        winner,
        context=paragraphs(first.context, second.context),
        notice=paragraphs(first.notice, second.notice),
        updated_input=(second if first.updated_input is None else first).updated_input,
        updated_output=(second if first.updated_output is None else first).updated_output,
        halts=first.halts or second.halts,
    )
