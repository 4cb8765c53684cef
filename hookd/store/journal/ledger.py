"""Folds the steps of open chats into journal entries. No I/O: equal steps give equal entries."""

from collections import Counter
from collections.abc import Container, Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from hookd.store.journal import summary
from hookd.store.journal.entries import ChatEnd, Entry, Intervention, Turn
from hookd.store.journal.steps import Step
from hookd.store.journal.turns import left_open, turn_of
from hookd.support.text import counted

MAX_STEPS = 500
"""A longer turn is written in parts, so that neither memory nor a line grows without bound."""


class OpenChat(Struct, kw_only=True, tag="tally"):
    """A chat that has not ended."""

    v: int = 1
    id: str
    started: str
    last: Step
    turns: int = 0
    commands: int = 0
    failed: int = 0
    files: int = 0
    interventions: int = 0
    continued: bool = False
    """The open steps carry on a turn whose first part has been written."""
    resumed: bool = False
    """A prompt came between changes to files, and undo counts lines only from the last prompt."""
    steps: list[Step] = field(default_factory=list)


class Ledger:
    """A step is taken in two moves, so that its entries can be made safe in between:

    for entry in ledger.closed_by(step): write(entry); ledger.settle(entry)
    ledger.add(step)
    """

    def __init__(self) -> None:
        self.chats: dict[str, OpenChat] = {}

    def apply(self, step: Step) -> list[Entry]:
        entries = []
        for entry in self.closed_by(step):
            self.settle(entry)
            entries.append(entry)
        self.add(step)
        return entries

    def is_news(self, step: Step, taken: Container[str]) -> bool:
        """Whether a step changes anything. Both the daemon and the fallback may have seen it."""
        if step.id in taken:
            return step.overrules and self.place_of(step) is not None
        if step.kind == "work":
            return step.has_content or self.place_of(step) is not None or bool(self._held_by(step))
        return step.has_content or step.session_id in self.chats  # empty chats leave nothing

    def closed_by(self, step: Step) -> Iterator[Entry]:
        """Each entry must be settled before the next is asked for."""
        chat = self.chats.get(step.session_id)
        if step.kind in ("stop", "end") and step.has_content and chat is None:
            chat = self._open(step)  # an agent that reports all of its work at the end
        if chat is None:
            return
        if step.kind == "stop" or (step.kind == "end" and (step.commands or step.files)):
            steps = left_open(_declined(chat.steps), is_cut_off=step.reason == "interrupted")
            last = replace(step, lines=None) if chat.resumed else step
            yield from _turn(chat, [*steps, last], step.timestamp, complete=True)
        elif step.ends_turn and chat.steps:
            steps = left_open(_declined(chat.steps), is_cut_off=True)
            last = replace(step.emptied(), commits=step.commits)
            yield from _turn(chat, [*steps, last], step.timestamp, complete=False)
        elif len(chat.steps) >= MAX_STEPS and not self._amends(step):
            yield from _turn(chat, chat.steps, step.timestamp, complete=False)
        if step.kind == "end" and (chat.turns or step.text):
            yield _chat_end(chat, step)

    def settle(self, entry: Entry) -> None:
        """Note that an entry is in the journal."""
        chat = self.chats[entry.session_id]
        if isinstance(entry, ChatEnd):
            del self.chats[entry.session_id]
            return
        chat.turns, chat.continued, chat.steps = entry.turn, not entry.complete, []
        chat.commands += len(entry.commands)
        chat.failed += sum(command.failed for command in entry.commands)
        chat.files += len(entry.files_changed)
        chat.interventions += len(entry.interventions)

    def is_unsettled(self, entry: Entry) -> bool:
        """Whether an entry in the journal was made of steps that are still open here."""
        chat = self.chats.get(entry.session_id)
        if chat is None:
            return False
        if isinstance(entry, ChatEnd):
            return entry.id == chat.id
        return bool(chat.steps) and entry.id == chat.steps[0].id

    def add(self, step: Step) -> None:
        chat = self.chats.get(step.session_id)
        if step.kind == "end":
            self.chats.pop(step.session_id, None)
            return
        if chat and (place := self.place_of(step)) is not None:
            if step.overrules:
                chat.steps[place : place + 1] = [step] if step.has_content else []
                return
            assert step.ending
            chat.steps[place] = _with(chat.steps[place], answer=step.ending.answer)
        if chat and step.begins and step.timestamp < chat.last.timestamp:
            # A daemon that stalled still had this start, while the fallback saw the call end.
            step = replace(step.emptied(), intervention=step.intervention)
        if chat and (place := self.start_of(step)) is not None:
            begun = replace(
                chat.steps[place].emptied(), intervention=chat.steps[place].intervention
            )
            # The first step tells when the turn began.
            chat.steps[place : place + 1] = [begun] if begun.has_content or not place else []
        if chat:
            for place in self._held_by(step):
                chat.steps[place] = replace(chat.steps[place], asked="yes")
        if chat and step.kind == "resume":
            chat.continued = chat.continued if chat.steps else chat.turns > 0
            chat.resumed = any(each.files for each in chat.steps)
        elif chat and step.ends_turn:
            chat.continued, chat.resumed, chat.steps = False, False, []
        if step.kind != "stop" and step.has_content:
            chat = chat or self._open(step)
            # Any commits that came with a prompt were the last turn's.
            chat.steps.append(replace(step, ending=None, commits=step.commits if step.ends else ()))
            if step.kind != "work" or step.timestamp >= chat.last.timestamp:  # else it came late
                chat.last = step.emptied()

    def start_of(self, step: Step) -> int | None:
        """The place of the step that began the call which this one ends, or announces again."""
        chat, call = self.chats.get(step.session_id), step.ends or step.begins
        if not (chat and call):
            return None
        begun = [(place, each) for place, each in enumerate(chat.steps) if each.begins]
        places = [place for place, each in begun if each.begins == call]
        if step.ends and not places:  # with no id from the host, each process makes up its own
            places = [place for place, each in begun if each.subject == step.subject]
        return max(places, default=None)

    def place_of(self, step: Step) -> int | None:
        """Among its chat's open steps, that of the one which it overrules or answers."""
        chat = self.chats.get(step.session_id)
        if chat and (step.overrules or step.ending):
            for place in reversed(range(len(chat.steps))):
                if _concerns(step, chat.steps[place]):
                    return place
        return None

    def disown(self, unanswered: Container[str]) -> bool:
        """Correct the rulings on these requests, which nobody heard. Returns whether any were."""
        found = False
        for chat in self.chats.values():
            for place, step in enumerate(chat.steps):
                if step.id in unanswered and step.intervention:
                    chat.steps[place] = _with(step, decision="not inspected", answer="")
                    found |= chat.steps[place] != step
        return found

    def open_turns(self) -> Iterator[Turn]:
        for chat in self.chats.values():
            yield from _turn(chat, chat.steps, chat.last.timestamp, complete=False)

    def _held_by(self, step: Step) -> list[int]:
        """The places of the calls that a host's request for permission may be about."""
        chat = self.chats.get(step.session_id) if step.asked == "yes" else None
        return [place for place, each in enumerate(chat.steps) if each.begins] if chat else []

    def _amends(self, step: Step) -> bool:
        is_about_earlier = self.place_of(step) is not None or self.start_of(step) is not None
        return is_about_earlier or step.asked == "yes"

    def _open(self, step: Step) -> OpenChat:
        chat = OpenChat(id=f"{step.id}-end", started=step.timestamp, last=step.emptied())
        self.chats[step.session_id] = chat
        return chat


def _concerns(step: Step, earlier: Step) -> bool:
    if not (ending := step.ending):
        return step.id == earlier.id
    if not (ask := _open_ask(earlier)):
        return False
    return ask.call_id == ending.call_id if ending.call_id else ask.command == ending.subject


def _open_ask(step: Step) -> Intervention | None:
    ask = step.intervention
    return ask if ask and ask.decision == "ask" and not ask.answer else None


def _declined(steps: list[Step]) -> list[Step]:
    """The steps of a turn that is over."""
    # An earlier release noted no endings, only commands.
    ran = {command.call_id for step in steps for command in step.commands}
    return [
        _with(step, answer="declined")
        if (ask := _open_ask(step)) and ask.call_id not in ran
        else step
        for step in steps
    ]


def _with(step: Step, **changes: str) -> Step:
    assert step.intervention
    return replace(step, intervention=replace(step.intervention, **changes))


def _turn(chat: OpenChat, steps: list[Step], ended: str, *, complete: bool) -> Iterator[Turn]:
    # A reply alone is worth an entry after a prompt that set no task, but not at a second Stop.
    if any(step.has_content or (step.reply and chat.continued) for step in steps):
        number = chat.turns + (not chat.continued)
        yield turn_of(steps, ended, number, complete=complete, continued=chat.continued)


def _chat_end(chat: OpenChat, step: Step) -> ChatEnd:
    facts = summary.joined(
        counted(chat.turns, "turn"),
        summary.commands(chat.commands, Counter(failed=chat.failed)),
        counted(chat.files, "file change") if chat.files else "",
        summary.interventions(chat.interventions),
    )
    return ChatEnd(
        id=chat.id,
        timestamp=step.timestamp,
        started=chat.started,
        session_id=step.session_id,
        host=chat.last.host,
        project=chat.last.project,
        repository=chat.last.repository,
        summary=step.text or facts,
        turn_count=chat.turns,
        reason=step.reason,
    )
