"""Gets the words of users' hooks to the model and the user: at once, or else at the next chance."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook
from hookd.events import NO_OBJECTION, Decision, EventKind, Outcome, paragraphs
from hookd.hosts.dialect import TURN_ENDS, subagent
from hookd.store.approvals import fingerprint
from hookd.store.chats import Chats
from hookd.store.history import Pruning
from hookd.store.inbox import Inbox, Mail, Note
from hookd.store.problems import Problems
from hookd.support.text import counted, encodable

_SPARED = 500
"""Of the host's cap, for what hookd has to say itself."""
# TELOS needs a start's room, and before a tool the answer may yet be left to the fallback.
_NO_MAIL_ON = EventKind.SESSION_START, EventKind.PRE_TOOL_USE, EventKind.PERMISSION_REQUEST


class Feedback(Hook):
    name = "feedback"
    job = "passing on what plugins said"
    events = frozenset(EventKind)

    def __init__(self, inbox: Inbox, chats: Chats, problems: Problems) -> None:
        self._inbox, self._chats, self._problems = inbox, chats, problems
        self._pruning = Pruning()

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        kind = call.event.kind
        # In the first case the hooks will run again. A nested agent may have its parent's chat.
        if (ruling.hand_over and ruling.outcome.allowed) or call.is_nested:
            return ruling
        if kind not in TURN_ENDS and ruling.notes:
            ruling = _with_notes(call, ruling, ruling.notes)
        is_going_on = kind in TURN_ENDS and ruling.blocked
        has_mail = _reads_mail(call) and self._inbox.has_mail(call.chat)
        if not (ruling.notes or is_going_on or has_mail):
            return ruling
        if call.is_derived or call.caller.has_left():  # nobody would read the answer
            call = replace(call, dialect=call.dialect.deafened())
        try:
            return await self._inbox.edit(call.chat, partial(_exchange, call, ruling))
        except Exception as error:
            self.failed(error, self._problems)
            # A turn whose continuations cannot be counted might never end.
            return replace(ruling, outcome=NO_OBJECTION) if is_going_on else ruling

    async def refresh(self) -> None:
        if self._pruning.is_due():
            await self._inbox.expire(self._chats)


def _reads_mail(call: Call) -> bool:
    """A subagent is not given what was meant for the agent."""
    return call.event.kind not in _NO_MAIL_ON and not subagent(call.event)


def _exchange(call: Call, ruling: Ruling, mail: Mail) -> Ruling:
    """Deliver what the host takes now, and leave the rest in the mail."""
    kind, fresh = call.event.kind, ruling.notes
    mail.outdate(ruling.topics)
    if call.is_task and fingerprint(encodable(call.event.prompt.strip())) != mail.sent_back:
        mail.continuations = {}
    is_prompt = kind is EventKind.USER_PROMPT_SUBMIT
    due = (note for note in mail.notes if is_prompt or not note.is_outdated)
    waiting = sorted(due, key=lambda note: not note.is_urgent) if _reads_mail(call) else []
    notes = [*waiting, *fresh]
    if kind in TURN_ENDS:
        ruling, notes = _at_turn_end(call, ruling, notes, mail)
    ruling = _with_notes(call, ruling, notes, fresh)
    mail.notes = [note for note in mail.notes if note in ruling.notes or note not in waiting]
    mail.add(note for note in ruling.notes if note not in waiting)
    unread = sum(not note.is_for_user for note in ruling.notes)
    if unread and ruling.outcome.context:
        more = f"hookd: {counted(unread, 'more message')} of plugins will follow."
        ruling = ruling.joined(Outcome(context=more))
    if mail.left_out and ruling.outcome.context:
        lost = f"hookd: {counted(mail.left_out, 'earlier message')} of plugins had to give way."
        ruling, mail.left_out = ruling.joined(Outcome(context=lost)), 0
    if kind in TURN_ENDS and ruling.blocked:
        mail.sent_back = fingerprint(call.dialect.honoured(kind, ruling.outcome).reason)
    if kind is EventKind.SESSION_END:  # the notes wait for it to be resumed
        mail.continuations = {}
    return ruling


def _at_turn_end(
    call: Call, ruling: Ruling, notes: list[Note], mail: Mail
) -> tuple[Ruling, list[Note]]:
    """Whether the agent goes on: for an objection or for urgent notes, and up to the limit."""
    who, outcome = subagent(call.event), ruling.outcome
    so_far = mail.continuations.pop(who, 0)
    has_cause = ruling.blocked or any(note.is_urgent for note in notes)
    if has_cause and call.event.kind in call.dialect.blockable and not outcome.halts:
        if so_far < call.configuration.settings.plugins.max_continuations:
            mail.continuations[who] = so_far + 1
            return replace(ruling, outcome=replace(outcome, decision=Decision.BLOCK)), notes
        if ruling.blocked:
            said = (
                f"hookd let the agent stop, as hooks had kept it going {counted(so_far, 'time')}"
                f" (`plugins.max_continuations`). {outcome.rule} still objects: {outcome.reason}"
            )
            notes = [*notes, Note(text=said, plugin="", occasion="", is_for_user=True)]
    return replace(ruling, outcome=Outcome(notice=outcome.notice)), notes


def _with_notes(
    call: Call, ruling: Ruling, notes: Sequence[Note], fresh: Sequence[Note] | None = None
) -> Ruling:
    """The ruling with those notes in its outcome that this event can carry, and the rest left."""
    dialect, kind, outcome = call.dialect, call.event.kind, ruling.outcome
    cap, is_shown = dialect.context_cap, dialect.shows_notice(kind, outcome)
    is_read, left = dialect.reaches_model(kind, outcome), list[Note]()
    for_model, for_user = outcome.context, outcome.notice
    for note in notes:
        is_fresh = fresh is None or note in fresh
        if note.is_for_user and is_shown:
            for_user = paragraphs(for_user, note.text if is_fresh else _labelled(note))
        elif note.text in outcome.reason:
            continue
        elif is_read and not (note.is_for_user and dialect.notice_events):
            words = note.text if is_fresh and not note.is_for_user else _labelled(note, relay=True)
            size = cap.measure(outcome.reason + for_model + words)
            if size + _SPARED > cap.size and (outcome.reason or for_model):
                left.append(note)
            else:
                for_model = paragraphs(for_model, words)
        else:
            left.append(note)
    outcome = replace(outcome, context=for_model, notice=for_user)
    return replace(ruling, outcome=outcome, notes=tuple(left))


def _labelled(note: Note, *, relay: bool = False) -> str:
    """As facts, since models take an order that arrives this way for an injection."""
    label = f"The plugin {note.plugin} said this {note.occasion}" if note.plugin else "hookd"
    if note.is_for_user and relay:
        label += ". It is meant for the user, who has not seen it"
    if note.is_outdated:
        label += ". It did not say so again afterwards, so this may be mended"
    return f"{label}:\n{note.text}"
