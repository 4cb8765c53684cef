"""Tracks whether each chat is working, waiting for its user, or done."""

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook, Severity
from hookd.dispatch.record import CallRecord
from hookd.events import AFTER_TOOL, Decision, EventKind
from hookd.hosts.dialect import asks_permission
from hookd.store.chats import Chats, State

_WORK = AFTER_TOOL | {EventKind.USER_PROMPT_SUBMIT, EventKind.PRE_TOOL_USE}


class Progress(Hook):
    name = "progress"
    severity = Severity.INFO
    events = frozenset(EventKind) - {EventKind.SESSION_END}

    def __init__(self, chats: Chats) -> None:
        self._chats = chats

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        chat, is_prompt = call.chat, record.event is EventKind.USER_PROMPT_SUBMIT
        if is_prompt and ruling.blocked:
            chat.turns -= call.is_task  # the agent never gets it
            return
        is_answered = call.is_task or ruling.granted or ruling.approved
        chat.awaits_code = ruling.offered_code or (chat.awaits_code and not is_answered)
        state = _state_after(call, ruling) or chat.state
        if state != chat.state or is_prompt:
            chat.state = state
            self._chats.save(chat)


def _state_after(call: Call, ruling: Ruling) -> State | None:
    kind = call.event.kind
    if ruling.offered_code or ruling.outcome.decision is Decision.ASK:
        return "waiting"
    if kind in _WORK or ruling.blocked:  # a blocked Stop prolongs the turn
        return "working"
    if kind is EventKind.STOP:  # an agent that was given a code stops in order to ask for it
        return "waiting" if call.chat.awaits_code else "done"
    return "waiting" if asks_permission(call.event) else None
