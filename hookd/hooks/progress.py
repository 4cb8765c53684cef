"""Tracks whether each chat is working, waiting for its user, or done."""

from hookd.dispatch.hook import Call, Hook, Severity
from hookd.events import AFTER_TOOL, Decision, EventKind
from hookd.hosts.dialect import text
from hookd.store.chats import Chats, State


class Progress(Hook):
    name = "progress"
    severity = Severity.INFO
    events = frozenset(EventKind) - {EventKind.SESSION_END}

    def __init__(self, chats: Chats) -> None:
        self._chats = chats

    async def handle(self, call: Call) -> None:
        chat = call.chat
        if call.event.kind is EventKind.USER_PROMPT_SUBMIT or call.approved:
            chat.awaits_code = False
        chat.awaits_code = chat.awaits_code or call.offered_code
        state = _state_after(call) or chat.state
        if state != chat.state or call.event.kind is EventKind.USER_PROMPT_SUBMIT:
            chat.state = state
            self._chats.save(chat)


def _state_after(call: Call) -> State | None:
    kind = call.event.kind
    if kind is EventKind.PRE_TOOL_USE:
        return (
            "waiting" if call.offered_code or call.outcome.decision is Decision.ASK else "working"
        )
    if kind is EventKind.USER_PROMPT_SUBMIT or kind in AFTER_TOOL:
        return "working"
    if kind is EventKind.STOP:  # an agent that was given a code stops in order to ask for it
        return "waiting" if call.chat.awaits_code else "done"
    about_permission = "permission" in text(call.event.payload, "notification_type").lower()
    return "waiting" if kind is EventKind.PERMISSION_REQUEST or about_permission else None
