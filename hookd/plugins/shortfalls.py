"""The parts of a hook's reply that a host does not honour at once, in words for the user.

No sentence names the host, so that `plugins test` can list together those that share one.
"""

from collections.abc import Iterator
from typing import Any

from hookd.events import AFTER_TOOL, TAKES_CONTEXT, Decision, Event, EventKind, Outcome
from hookd.hosts.dialect import GATES, TURN_ENDS, Dialect
from hookd.plugins.user_hook import Result, UserHook

MAY_OUTLAST = frozenset(EventKind) - GATES - AFTER_TOOL
"""Here a hook may run on once the agent can wait no longer: it decides nothing that cannot be
decided later, and is not at work on a file that the agent is about to edit again."""
ABOUT_WORK = AFTER_TOOL | TURN_ENDS
"""An objection to these is for the model, which can still mend its work."""
NO_SUCH_EVENT = "it never runs, as the agent has no such event"
CANNOT_GO_ON = "a block does not keep the agent going"


def foreseen(hook: UserHook, dialect: Dialect) -> Iterator[str]:
    """What is known before the hook has run."""
    if not dialect.sends(hook.event):
        yield NO_SUCH_EVENT
    elif "transcript_path" in hook.mentions and not dialect.has_common_keys:
        yield "its transcript is in the agent's own format, or holds the last reply at most"


def of(dialect: Dialect, event: Event, result: Result) -> Iterator[str]:
    kind, said = event.kind, result.outcome
    sent = decision_for(dialect, kind, said)
    is_unheeded = said.decision is Decision.BLOCK and sent.allowed
    yield from result.ignored
    if said.decision is Decision.ASK and sent.allowed:
        yield "an ask counts only before a tool"
    if said.halts and not sent.halts and (sent.allowed or kind is not EventKind.USER_PROMPT_SUBMIT):
        yield "`continue: false` does not end the turn"
    if is_unheeded and kind in TURN_ENDS:
        yield CANNOT_GO_ON
    if is_unheeded and kind not in ABOUT_WORK:
        yield f"{kind} cannot be blocked, so you are only told the reason"
    has_context = said.context and not (result.is_plain or kind in TAKES_CONTEXT)
    is_read = dialect.reaches_model(kind, sent) or kind in TURN_ENDS & dialect.blockable
    if (has_context or (is_unheeded and kind in ABOUT_WORK)) and not is_read:
        yield "the model reads it only later"
    if said.notice not in ("", sent.reason) and not dialect.shows_notice(kind, sent):
        how = "is shown only later" if dialect.notice_events else "can only be told to the model"
        yield f"`systemMessage` {how}"
    if said.updated_input is not None and not takes_input(dialect, kind):
        yield "`updatedInput` is not applied, so the call runs as it was"
    elif said.updated_input is not None and dialect.rewrites_since:
        yield f"`updatedInput` is not applied before version {dialect.rewrites_since}"
    if said.updated_output is not None and output_for(dialect, event, said) is None:
        yield "`updatedToolOutput` is not applied, so the model reads the original"


def of_late(hook: UserHook, result: Result) -> Iterator[str]:
    said = result.outcome
    yield from result.ignored
    if hook.event is EventKind.STATE_CHANGE:
        if said != Outcome() and not result.is_plain:
            yield "a reply to a change of state has no effect"
        return
    if hook.declared.is_awaited:  # the guard had blocked the call, or the hook has run on
        return
    is_heard = said.allowed or (said.decision is Decision.BLOCK and hook.declared.rewake)
    if not is_heard or said.updated_input is not None or said.updated_output is not None:
        yield "the agent did not wait for it, so its objection or rewrite had no effect"


def decision_for(dialect: Dialect, kind: EventKind, said: Outcome) -> Outcome:
    """Of what a hook said, only the decision, and that only if the host obeys it."""
    is_haltable = said.decision is Decision.BLOCK and kind in dialect.halt_events
    halts = said.halts and (is_haltable or kind in TURN_ENDS)
    if halts or dialect.heeds(kind, said.decision):
        return Outcome(said.decision, said.reason, rule=said.rule, halts=halts)
    return Outcome()


def takes_input(dialect: Dialect, kind: EventKind) -> bool:
    return dialect.rewrites_input and kind is EventKind.PRE_TOOL_USE


def output_for(dialect: Dialect, event: Event, said: Outcome) -> Any:
    """A hook's replacement for the result, as the host takes it, or None."""
    if said.updated_output is None or event.kind not in AFTER_TOOL or not event.tool:
        return None
    return dialect.write_output(event.tool, said.updated_output)
