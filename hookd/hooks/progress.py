"""Tracks what its events say of each chat: working, waiting for its user, done or idle."""

import time

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook, Severity
from hookd.dispatch.record import CallRecord
from hookd.events import AFTER_TOOL, FROM_AGENTS, Decision, EventKind
from hookd.hosts.dialect import asks_permission, subagent, text
from hookd.hosts.results import was_interrupted
from hookd.store.chats import Chat, Chats, Pending, Run
from hookd.support import redact
from hookd.support.text import encodable, shortened
from hookd.titles import notification
from hookd.titles.terminal import device_of

_TOOL_USE = AFTER_TOOL | {EventKind.PRE_TOOL_USE}
_MAX_COMMAND = 300  # as much as is kept with a code
_MAX_RUNNING = 32
_MAX_VARIABLE = 1024


class Progress(Hook):
    name = "progress"
    severity = Severity.INFO
    events = FROM_AGENTS - {EventKind.SESSION_END}

    def __init__(self, chats: Chats) -> None:
        self._chats = chats

    async def record(self, call: Call, ruling: Ruling, record: CallRecord) -> None:
        chat, kind = call.chat, record.event
        is_prompt = kind is EventKind.USER_PROMPT_SUBMIT
        if is_prompt and ruling.blocked:
            chat.turns -= call.is_task  # the agent never gets it
            return
        if call.is_nested and not chat.nested:  # a hook's agent may have inherited the chat's id
            return
        command = shortened(record.subject or record.tool, _MAX_COMMAND) if record.tool else ""
        if is_prompt or kind is EventKind.SESSION_START or chat.idle:
            _locate(call)
        if call.is_task or ruling.granted or ruling.approved:
            chat.awaits_code, chat.refused = False, None
        if is_prompt or kind in _TOOL_USE or ruling.blocked:
            chat.has_stopped = False
        self._follow(call, ruling, record, command)
        if chat.stale:
            self._chats.move(chat, chat.state, "It was heard from", chat.pending, is_news=False)
        _note_running(call, ruling, command)
        if call.is_task:  # after Esc it never stopped working
            chat.since = time.time()
        if is_prompt or kind in (EventKind.SESSION_START, EventKind.STOP):
            self._chats.save(chat)

    def _follow(self, call: Call, ruling: Ruling, record: CallRecord, command: str) -> None:
        chat, event, kind = call.chat, call.event, record.event
        notice = text(event.payload, "notification_type") if kind is EventKind.NOTIFICATION else ""
        if ruling.offered_code:
            is_news = not chat.awaits_code
            chat.awaits_code, chat.refused = True, Pending(command, record.rule)
            self._wait(chat, chat.refused, record.reason, is_news=is_news)
        elif ruling.outcome.decision is Decision.ASK:
            self._wait(chat, Pending(command, record.rule), record.reason, is_news=True)
        elif ruling.blocked:  # a blocked Stop prolongs the turn
            self._work(chat, "It went on")
        elif was_interrupted(event) and not subagent(event):
            self._stop(chat, "It was interrupted")
        elif kind is EventKind.STOP:
            self._stop(chat)
        elif notice == "idle_prompt" and chat.state != "done":
            self._stop(chat, "It stopped without finishing")
        elif asks_permission(event) or notice == "elicitation_dialog":
            self._hear_question(call, command)
        elif kind is EventKind.USER_PROMPT_SUBMIT:
            self._work(chat, "It got a prompt")
        elif kind in _TOOL_USE and not _is_beside_question(call, command):
            self._work(chat, "It went on")

    def _hear_question(self, call: Call, command: str) -> None:
        """The host's own. It may tell of one question twice, and of hookd's too."""
        chat, payload = call.chat, call.event.payload
        pending = chat.pending
        if pending and pending != chat.refused and command in ("", pending.command):
            return
        command = (
            command
            or redact.head(text(payload.get("details"), "command"), _MAX_COMMAND)
            or next(reversed(chat.running), "")
            or redact.head(text(payload, "message"), _MAX_COMMAND)
        )
        self._wait(chat, Pending(command), "The agent asks for permission", is_news=True)

    def _wait(self, chat: Chat, pending: Pending | None, reason: str, *, is_news: bool) -> None:
        if is_news or chat.status != "waiting":
            self._chats.move(chat, "waiting", reason, pending, is_news=is_news)
        elif pending != chat.pending:
            chat.pending = pending
            self._chats.save(chat)

    def _work(self, chat: Chat, reason: str) -> None:
        if chat.status != "working":
            self._chats.move(chat, "working", reason, is_news=chat.state != "working")

    def _stop(self, chat: Chat, cut_short: str = "") -> None:
        chat.has_stopped = True
        if chat.awaits_code:  # an agent that was given a code stops in order to ask for it
            self._wait(chat, chat.refused, "It stopped to ask for a code", is_news=False)
        elif cut_short and chat.status != "idle":
            self._chats.move(chat, "idle", cut_short)
        elif not cut_short and chat.status != "done":
            self._chats.move(chat, "done", "It finished its turn")


def _is_beside_question(call: Call, command: str) -> bool:
    """Other calls may end, and subagents may go on, while the host's question is on the screen."""
    chat, pending = call.chat, call.chat.pending
    if not pending or pending == chat.refused or pending.command not in chat.running:
        return False
    is_beside = call.event.kind in AFTER_TOOL or bool(subagent(call.event))
    return is_beside and command != pending.command


def _note_running(call: Call, ruling: Ruling, command: str) -> None:
    chat, kind, tool = call.chat, call.event.kind, call.event.tool
    if tool and kind is EventKind.PRE_TOOL_USE and not ruling.blocked:
        chat.running.pop(command, None)  # the latest comes last
        chat.running[command] = Run(chat.last_seen, tool.command is not None)
        if len(chat.running) > _MAX_RUNNING:
            del chat.running[next(iter(chat.running))]
    elif kind in AFTER_TOOL:
        chat.running.pop(command, None)
    elif kind in (EventKind.USER_PROMPT_SUBMIT, EventKind.STOP):
        chat.running.clear()


def _locate(call: Call) -> None:
    """From the agent's environment, which is not kept. A shared server has another chat's."""
    chat, env, server = call.chat, call.caller.env, call.dialect.shared_server
    if not call.caller.pid or (server and not (chat.agent and device_of(chat.agent[0], server))):
        return
    pane, tmux = (encodable(env.get(name) or "")[:_MAX_VARIABLE] for name in ("TMUX_PANE", "TMUX"))
    chat.pane, chat.tmux = pane, tmux.rsplit(",", 2)[0]
    chat.notified_by = notification.method_for(env)
