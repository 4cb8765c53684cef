"""What an event adds to the journal. Everything is redacted here, before it is stored anywhere."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from hookd.dispatch.hook import Call
from hookd.events import AFTER_TOOL, EventKind, Tier, Tool
from hookd.hosts.dialect import text
from hookd.paths import Paths, is_within
from hookd.store.journal.entries import CommandRun, Intervention
from hookd.store.journal.ledger import MAX_STEPS, Step
from hookd.support import redact, timestamps

MAX_PROMPT = 2000
MAX_COMMAND = 1000
MAX_ERROR = 300


def step_for(call: Call, paths: Paths, seconds: float | None) -> Step | None:
    """`seconds` is how long the tool ran, if that is known."""
    event, chat, tool = call.event, call.chat, call.event.tool
    if event.kind is EventKind.PRE_TOOL_USE and call.tier is Tier.PASS and not call.outcome.rule:
        return None
    if event.kind is EventKind.STOP and not call.outcome.allowed:
        return None  # a plugin has prolonged the turn
    step = Step(
        v=1,
        id=call.id,
        timestamp=timestamps.now(),
        session_id=chat.id,
        host=chat.host,
        project=chat.project,
        kind="work",
        agent=chat.agent,
    )
    if event.kind is EventKind.USER_PROMPT_SUBMIT:
        return replace(step, kind="prompt", text=redact.head(event.prompt.strip(), MAX_PROMPT))
    if event.kind in (EventKind.STOP, EventKind.SESSION_END):
        return replace(
            step,
            kind="stop" if event.kind is EventKind.STOP else "end",
            text=redact.head(text(event.payload, "summary"), MAX_PROMPT),
            reason=redact.head(text(event.payload, "reason"), 40),
            commands=_reported_commands(event.payload),
        )
    if tool is None:
        return None
    if event.kind not in AFTER_TOOL:
        allowed = "approved" if call.approved else "alert"
        decision = allowed if call.outcome.allowed else call.outcome.decision.value
        subject = redact.head(tool.subject or tool.name, MAX_COMMAND)
        return replace(step, intervention=Intervention(decision, call.outcome.rule, subject))
    if tool.command is not None:
        step = replace(step, commands=(_command(tool, tool.command, seconds),))
    if tool.failure is None and (changed := (*tool.writes, *tool.deletes)[:MAX_STEPS]):
        absolute = (os.path.normpath(paths.resolve(path, event.cwd)) for path in changed)
        step = replace(step, files=tuple(_short(path, chat.project) for path in absolute))
    return step if step.commands or step.files else None


def _command(tool: Tool, command: str, seconds: float | None) -> CommandRun:
    return CommandRun(
        redact.head(command, MAX_COMMAND),
        tool.exit_status,
        None if seconds is None else round(seconds * 1000),
        None if tool.failure is None else redact.tail(tool.failure.rstrip(), MAX_ERROR).strip(),
    )


def _short(path: str, project: str) -> str:
    inside = is_within(path, project)
    return redact.head(os.path.relpath(path, project) if inside else path, MAX_COMMAND)


def _reported_commands(payload: Mapping[str, Any]) -> tuple[CommandRun, ...]:
    """HookInput's `commands` and `outcomes`, from an agent that reports its work at the end."""
    commands, outcomes = (
        value[:MAX_STEPS] if isinstance(value := payload.get(key), list) else []
        for key in ("commands", "outcomes")
    )
    found = []
    for index, command in enumerate(commands):
        outcome = outcomes[index] if index < len(outcomes) else None
        status = outcome if type(outcome) is int and abs(outcome) < 2**31 else None
        if line := command if isinstance(command, str) else text(command, "command"):
            found.append(CommandRun(redact.head(line, MAX_COMMAND), status))
    return tuple(found)
