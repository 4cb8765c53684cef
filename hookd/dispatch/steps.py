"""What an event means for the journal."""

import os
from itertools import islice

from msgspec.structs import replace

from hookd.dispatch import printed
from hookd.dispatch.call import Call
from hookd.dispatch.record import MAX_COMMAND, CallRecord
from hookd.events import AFTER_TOOL, Decision, EventKind, Tool
from hookd.guard.effects import Access, Effects
from hookd.guard.marks import UNKNOWN
from hookd.hosts import results, tools
from hookd.hosts.dialect import asks_permission
from hookd.store.journal.entries import CommandRun, Intervention, ToolUse
from hookd.store.journal.steps import Ending, Step, StepKind
from hookd.support import redact
from hookd.support.text import encodable, shortened
from hookd.worktree import reflog
from hookd.worktree.project import repository_root

KINDS: dict[EventKind, StepKind] = {
    EventKind.USER_PROMPT_SUBMIT: "prompt",
    EventKind.PRE_TOOL_USE: "work",
    EventKind.PERMISSION_REQUEST: "work",
    EventKind.NOTIFICATION: "work",
    **dict.fromkeys(AFTER_TOOL, "work"),
    EventKind.STOP: "stop",
    EventKind.SESSION_END: "end",
}
MAX_REPLY = 400
_MAX_WORK_TREES = 4


def step_of(call: Call, record: CallRecord, reflogs: dict[str, int]) -> Step | None:
    kind, allowed, tool = KINDS[record.event], record.decision is Decision.ALLOW, call.event.tool
    step = Step(
        v=1,
        id=record.id,
        timestamp=record.timestamp,
        session_id=record.session_id,
        host=record.host,
        project=record.project,
        kind=kind,
        reason=record.end_reason,
        agent=call.chat.agent,
        reflogs=reflogs,
    )
    if record.private:  # A chat that turned private is still closed, for what came before.
        return step if kind == "end" else None
    if record.event is EventKind.PRE_TOOL_USE:
        return _before_tool(step, call, record)
    if record.event in AFTER_TOOL and tool:
        return _after_tool(step, call, tool, record)
    if kind == "work":
        return replace(step, asked="yes") if allowed and asks_permission(call.event) else None
    if not allowed:
        return replace(step, kind="work")  # it neither begins nor ends anything
    if kind == "prompt" and not call.is_task:
        return replace(step, kind="resume")
    if kind == "prompt":
        return replace(step, text=record.subject)
    return replace(
        step,
        text=record.subject,
        reason="interrupted" if results.was_interrupted(call.event) else step.reason,
        commands=record.commands,
        files=record.files,
        lines=call.lines[-1] if call.lines else None,
        reply=redact.head(results.last_reply(call.event.payload).strip(), MAX_REPLY),
    )


def is_a_read(step: Step) -> bool:
    """It only adds to a count."""
    return bool(step.tools) and not (step.begins or step.ends or step.intervention)


def _before_tool(step: Step, call: Call, record: CallRecord) -> Step:
    tool, tool_call, allowed = call.event.tool, call.tool_call, record.decision is Decision.ALLOW
    subject = shortened(record.subject or record.tool, MAX_COMMAND)
    if record.rule:
        passed = "approved" if record.approved else "paused" if record.paused else "alert"
        decision = passed if allowed else record.decision.value
        step = replace(
            step, intervention=Intervention(decision, record.rule, subject, record.call_id)
        )
    if not (tool and tool_call) or record.decision is Decision.BLOCK:
        return step
    if _is_only_counted(tool):
        return replace(step, tools=(_use(tool),)) if allowed else step
    step = replace(step, begins=tool_call.id, asked="maybe" if tool_call.may_be_held else "no")
    if not allowed:
        return step  # unless it runs, the intervention says all that is known
    if tool.command is None:
        return replace(step, tools=(replace(_use(tool), unfinished="open"),))
    return replace(step, commands=(CommandRun(subject, call_id=tool_call.id, unfinished="open"),))


def _after_tool(step: Step, call: Call, tool: Tool, record: CallRecord) -> Step:
    assert call.tool_call
    if _is_only_counted(tool) and not call.tool_call.may_be_asked:
        return step  # it was counted when it began
    if record.answer:
        subject = "" if record.is_linked else shortened(record.subject or record.tool, MAX_COMMAND)
        ending = Ending(record.answer, record.call_id if record.is_linked else "", subject)
        step = replace(step, ending=ending)
    if _is_only_counted(tool):
        return replace(step, tools=(_use(tool),))
    use = _use(tool)
    if results.was_interrupted(call.event):
        use = replace(use, unfinished="interrupted")
    elif tool.failure is not None:
        use = replace(use, failed=1)
    return replace(
        step,
        ends=call.tool_call.id,
        commands=record.commands,
        tools=() if record.commands else (use,),
        files=record.files,
        commits=printed.commits(tool),
        pull_requests=printed.pull_requests(tool),
    )


def _is_only_counted(tool: Tool) -> bool:
    return tool.name in tools.CHANGE_NO_FILES


def _use(tool: Tool) -> ToolUse:
    is_routine = _is_only_counted(tool) or bool(tool.writes or tool.deletes)
    return ToolUse(redact.head(tool.host_name, 200) or "a tool", routine=is_routine)


def reflogs_for(call: Call) -> dict[str, int]:
    """Their lengths, where a commit may be made. Taken before the answer lets the agent go on."""
    effects = (call.tool_call and call.tool_call.effects) or Effects()
    named = [path for access, path in effects.each if access is Access.GIT_REFS]
    if call.chat.private or (effects.complete and not named):
        return {}
    named += [path for access, path in effects.each if access is Access.UNKNOWN][:1]
    known = (p for p in dict.fromkeys(named) if p != call.chat.project and UNKNOWN not in p)
    trees = [call.chat.project, *map(_work_tree, islice(known, _MAX_WORK_TREES))]
    return {encodable(tree): reflog.length(tree) for tree in dict.fromkeys(trees)}


def _work_tree(folder: str) -> str:
    """The folder itself if it is in none yet: the call may make one of it."""
    return repository_root(os.path.normpath(folder), "/", os.path.lexists) or folder
