"""What came of an event. Everything is redacted here, before it is stored or sent anywhere."""

import json
import os
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from msgspec import Struct

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.tool_calls import ToolCall
from hookd.events import AFTER_TOOL, Decision, EventKind, Tier, Tool, UsersAnswer
from hookd.guard.effects import ON_FILES, Effects
from hookd.guard.globs import above_picks
from hookd.guard.marks import UNKNOWN
from hookd.hosts.dialect import exit_code, text
from hookd.hosts.results import was_interrupted
from hookd.paths import Paths, is_within
from hookd.store.journal.entries import CommandRun, Unfinished
from hookd.store.journal.ledger import MAX_STEPS
from hookd.support import redact, timestamps
from hookd.support.text import shortened

MAX_SUBJECT = 4000
MAX_PROMPT = 2000
MAX_COMMAND = 1000
MAX_ERROR = 300
_MAX_ITEMS = 12
_QUICKEST_ANSWER_MS = 500  # in less, nobody has read a permission prompt and said yes
_SECRET_KEY = re.compile(
    r"(?i)(?:secret(?:_?string|_?value)?|password|token|api_?key|credential)s?$"
)
_ENDS = frozenset({EventKind.STOP, EventKind.SESSION_END})


class CallRecord(Struct, frozen=True, kw_only=True):
    id: str
    call_id: str
    timestamp: str
    event: EventKind
    host: str
    session_id: str
    project: str
    cwd: str
    private: bool
    tool: str
    subject: str
    """The tool's command or files, the user's prompt, or the agent's summary of its work."""
    rewritten_from: str
    """The subject that the agent sent, if a plugin changed the call."""
    tier: Tier
    decision: Decision
    rule: str
    reason: str
    approved: bool
    paused: bool
    uninspected: str
    no_rule_applies: bool
    arguments: str
    """Of a tool that is about to run, if it has no subject."""
    commands: tuple[CommandRun, ...]
    files: tuple[str, ...]
    """What has run and what was changed, by the account of the host and of undo."""
    end_reason: str
    answer: UsersAnswer
    """After a tool: what the user answered, if the call was one that hookd asked about."""
    is_linked: bool
    """`call_id` is surely the one that the call had before it ran."""


def record_of(call: Call, ruling: Ruling, paths: Paths) -> CallRecord:
    event, tool, outcome = call.event, call.event.tool, ruling.outcome
    commands: tuple[CommandRun, ...] = ()
    changed: tuple[str, ...] = ()
    if tool:
        subject = redact.head(tool.subject, MAX_SUBJECT)
        if event.kind in AFTER_TOOL:
            commands = () if tool.command is None else (_command_run(call, tool, subject),)
            effects = call.tool_call.effects if call.tool_call else None
            changed = _changed_by(tool, effects)[:MAX_STEPS] if tool.failure is None else ()
    elif event.kind in _ENDS:
        subject = redact.head(text(event.payload, "summary"), MAX_PROMPT)
        commands = _reported_commands(event.payload)
    else:  # A prompt may have been blocked for the very secret that it holds.
        subject = "" if ruling.blocked else redact.head(event.prompt.strip(), MAX_PROMPT)
    is_before, sent = event.kind is EventKind.PRE_TOOL_USE, call.original
    changed_files = [*(paths.resolve(path, event.cwd) for path in changed), *call.changed]
    return CallRecord(
        id=call.id,
        call_id=call.tool_call.id if call.tool_call else "",
        timestamp=timestamps.now(),
        event=event.kind,
        host=event.host,
        session_id=call.chat.id,
        project=call.chat.project,
        cwd=event.cwd,
        private=call.chat.private,
        tool=tool.host_name[:200] if tool else "",
        subject=subject,
        rewritten_from=redact.head(sent.subject, MAX_SUBJECT) or _arguments(sent) if sent else "",
        tier=ruling.tier,
        decision=outcome.decision,
        rule=outcome.rule,
        reason=redact.head(ruling.why, MAX_COMMAND),
        approved=ruling.approved,
        paused=ruling.paused,
        uninspected=ruling.uninspected,
        no_rule_applies=ruling.no_rule_applies and not outcome.rule,
        arguments=_arguments(tool) if tool and is_before and not subject else "",
        commands=commands,
        files=tuple(dict.fromkeys(_short(path, call.chat.project) for path in changed_files)),
        end_reason=redact.head(text(event.payload, "reason"), 40) if event.kind in _ENDS else "",
        answer=_answer(tool) if tool and event.kind in AFTER_TOOL and call.dialect.can_ask else "",
        is_linked=bool(call.tool_call and call.tool_call.id != call.id),
    )


def _answer(tool: Tool) -> UsersAnswer:
    return "approved" if tool.failure is None or tool.exit_status is not None else "unclear"


def _arguments(tool: Tool) -> str:
    """Each text is redacted and cut by itself, so that a long one hides no other."""

    def brief(value: object, depth: int) -> object:
        if isinstance(value, dict) and depth:
            return {
                key[:80]: redact.MARK
                if _SECRET_KEY.search(key[:80])
                else brief(value[key], depth - 1)
                for key in islice(value, _MAX_ITEMS)
            }
        if isinstance(value, list) and value and all(type(each) is str for each in value[:200]):
            return brief(" ".join(value[:200]), depth)  # One word may tell that the next is secret.
        if isinstance(value, list) and depth:
            return [brief(each, depth - 1) for each in value[:_MAX_ITEMS]]
        if isinstance(value, str):
            return redact.head(value, MAX_COMMAND if depth > 1 else MAX_ERROR)
        return "…" if isinstance(value, dict | list) else value

    as_json = json.dumps(brief(dict(tool.input), 3), ensure_ascii=False) if tool.input else ""
    return redact.head(as_json, MAX_SUBJECT)


def _command_run(call: Call, tool: Tool, command: str) -> CommandRun:
    assert call.tool_call
    ms = _duration_ms(call, call.tool_call)
    error = tool.failure and redact.tail(tool.failure.rstrip(), MAX_ERROR).strip()
    command = shortened(command, MAX_COMMAND)
    unfinished: Unfinished = "interrupted" if was_interrupted(call.event) else ""
    return CommandRun(command, tool.exit_status, ms, error, call.tool_call.id, unfinished)


def _duration_ms(call: Call, tool_call: ToolCall) -> int | None:
    """The host's own figure. Else the time between two events, if that is the command's alone."""
    if call.event.tool and call.event.tool.input.get("run_in_background"):
        return None  # It has only been started.
    if type(told := call.event.payload.get("duration_ms")) is int and 0 <= told < 2**31:
        return told
    if tool_call.clock is None or tool_call.was_held:
        return None
    ms = round((call.received - tool_call.clock) * 1000)
    return None if tool_call.may_be_held and ms >= _QUICKEST_ANSWER_MS else ms


def _changed_by(tool: Tool, effects: Effects | None) -> tuple[str, ...]:
    """The host names its own file tools' files. Of another tool's, the guard knows some."""
    if tool.subject or effects is None:
        return *tool.writes, *tool.deletes
    changes = (each.path for each in effects.changes if each.access in ON_FILES)
    return tuple(path for path in changes if UNKNOWN not in path and above_picks(path) == path)


def _short(path: str, project: str) -> str:
    path = os.path.normpath(path)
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
        status = exit_code(outcomes[index]) if index < len(outcomes) else None
        if line := command if isinstance(command, str) else text(command, "command"):
            found.append(CommandRun(redact.head(line, MAX_COMMAND), status))
    return tuple(found)
