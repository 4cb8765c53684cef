"""Folds the steps of open chats into journal entries. No I/O: equal steps give equal entries."""

from collections.abc import Container, Iterator
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from hookd.events import UsersAnswer
from hookd.store.journal.entries import ChatEnd, CommandRun, Entry, Intervention, Turn
from hookd.support.text import counted

MAX_STEPS = 500
"""A longer turn is written in parts, so that neither memory nor a line grows without bound."""
StepKind = Literal["prompt", "resume", "work", "stop", "end"]
"""`resume` is a prompt that sets no task: the work after it belongs to the turn before."""


class Ending(Struct, frozen=True):
    """What the end of a tool call shows, if the user was asked about it."""

    answer: UsersAnswer
    call_id: str
    """Empty if the call is known only by its subject."""
    subject: str


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="step"):
    """What one event adds to the journal."""

    v: int
    id: str
    timestamp: str
    session_id: str
    host: str
    project: str
    kind: StepKind
    text: str = ""
    """The prompt; or a summary that the agent supplied."""
    reason: str = ""
    commands: tuple[CommandRun, ...] = ()
    files: tuple[str, ...] = ()
    intervention: Intervention | None = None
    agent: tuple[int, int] | None = None
    ending: Ending | None = None
    overrules: bool = False
    """It is the fallback's ruling, so the daemon's on the same request was never heard."""

    @property
    def has_content(self) -> bool:
        return bool(self.text or self.commands or self.files or self.intervention)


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
            return step.has_content or self.place_of(step) is not None
        return step.has_content or step.session_id in self.chats  # empty chats leave nothing

    def closed_by(self, step: Step) -> Iterator[Entry]:
        """Each entry must be settled before the next is asked for."""
        chat = self.chats.get(step.session_id)
        if step.kind in ("stop", "end") and step.has_content and chat is None:
            chat = self._open(step)  # an agent that reports all of its work at the end
        if chat is None:
            return
        if step.kind == "stop" or (step.kind == "end" and (step.commands or step.files)):
            yield from _turn(chat, [*_declined(chat.steps), step], step.timestamp, complete=True)
        elif step.kind not in ("work", "resume"):
            yield from _turn(chat, _declined(chat.steps), step.timestamp, complete=False)
        elif len(chat.steps) >= MAX_STEPS and self.place_of(step) is None:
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
        if chat and step.kind == "resume":
            chat.continued = chat.continued if chat.steps else chat.turns > 0
        elif chat and step.kind != "work":
            chat.continued, chat.steps = False, []
        if step.kind != "stop" and step.has_content:
            chat = chat or self._open(step)
            chat.steps.append(replace(step, ending=None))
            chat.last = _without_content(step)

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

    def _open(self, step: Step) -> OpenChat:
        chat = OpenChat(id=f"{step.id}-end", started=step.timestamp, last=_without_content(step))
        self.chats[step.session_id] = chat
        return chat


def _without_content(step: Step) -> Step:
    return replace(step, text="", commands=(), files=(), intervention=None, ending=None)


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
    if not any(step.has_content for step in steps):
        return
    first, last = steps[0], steps[-1]
    commands = tuple(command for step in steps for command in step.commands)
    files = tuple(dict.fromkeys(path for step in steps for path in step.files))
    interventions = tuple(step.intervention for step in steps if step.intervention)
    facts = _facts(len(commands), sum(c.failed for c in commands), len(files), len(interventions))
    yield Turn(
        id=first.id,
        timestamp=ended,
        started=first.timestamp,
        session_id=first.session_id,
        host=first.host,
        project=first.project,
        summary=(last.text if last.kind == "stop" else "") or facts.capitalize() or "No tools used",
        turn=chat.turns + (not chat.continued),
        prompt=first.text if first.kind == "prompt" else "",
        commands=commands,
        files_changed=files,
        interventions=interventions,
        complete=complete,
    )


def _chat_end(chat: OpenChat, step: Step) -> ChatEnd:
    facts = _facts(chat.commands, chat.failed, chat.files, chat.interventions, "file change")
    return ChatEnd(
        id=chat.id,
        timestamp=step.timestamp,
        started=chat.started,
        session_id=step.session_id,
        host=chat.last.host,
        project=chat.last.project,
        summary=step.text or ", ".join(filter(None, (counted(chat.turns, "turn"), facts))),
        turn_count=chat.turns,
        reason=step.reason,
    )


def _facts(commands: int, failed: int, files: int, interventions: int, file_noun: str = "") -> str:
    parts = (
        commands and counted(commands, "command") + (f" ({failed} failed)" if failed else ""),
        files and (counted(files, file_noun) if file_noun else f"{counted(files, 'file')} changed"),
        interventions and counted(interventions, "guard intervention"),
    )
    return ", ".join(part for part in parts if isinstance(part, str))
