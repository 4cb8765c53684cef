"""One chat's turns and steps.

The journal has the turns, the audit log each call and its verdict, and undo what a call changed.
Any of them may be switched off or have expired, so each can do without the others.
"""

from bisect import bisect
from collections.abc import Iterator

from msgspec import Struct, field

from hookd.cli.ui.changes import Changed, Changes
from hookd.cli.ui.journal import Turns
from hookd.cli.ui.overview import EARLIER, ChatRow
from hookd.errors import HookdError, describe
from hookd.paths import Paths
from hookd.store.approvals import Waiting
from hookd.store.audit import Record
from hookd.store.audit.by_chat import RecordsByChat
from hookd.store.journal import entries, summary
from hookd.store.journal.entries import CommandRun, Intervention, mentions
from hookd.support import timestamps


class StepRow(Struct, kw_only=True):
    id: str
    time: str
    tool: str = ""
    subject: str
    record: Record | None = None
    intervention: Intervention | None = None
    run: CommandRun | None = None
    changed: Changed | None = None
    code: Waiting | None = None
    """The one that would let it pass."""

    @property
    def was_stopped(self) -> bool:
        return bool(self.record and self.record.was_stopped)

    def is_retry_of(self, first: "StepRow") -> bool:
        ours, theirs = self.record, first.record
        is_alike = (self.tool, self.subject) == (first.tool, first.subject)
        return bool(ours and theirs and is_alike and ours.cwd == theirs.cwd and self.was_stopped)


class TurnRow(Struct, kw_only=True):
    id: str
    time: str
    prompt: str
    entry: entries.Turn | None = None
    steps: list[StepRow] = field(default_factory=list)

    @property
    def changed(self) -> list[Changed]:
        return [step.changed for step in self.steps if step.changed]

    @property
    def heading(self) -> str:
        return self.prompt or summary.no_prompt(self.entry)


Row = TurnRow | StepRow


class Timeline(Struct, frozen=True):
    turns: list[TurnRow] = []
    trouble: str = ""

    @property
    def steps(self) -> list[StepRow]:
        return [step for turn in self.turns for step in turn.steps]

    def rows(self, query: str) -> list[Row]:
        """The turns that fit the query, or all if it is only the chat that does."""
        fitting = [turn for turn in self.turns if _fits(turn, query)] if query else []
        rows: list[Row] = []
        for turn in fitting or self.turns:
            rows += [turn, *turn.steps]
        return rows


class TimelineReader:
    def __init__(self, paths: Paths, turns: Turns, changes: Changes) -> None:
        self._turns, self._changes, self._audit = turns, changes, RecordsByChat(paths)

    def read(self, chat: ChatRow) -> Timeline:
        journalled = sorted(self._journalled(chat), key=lambda entry: entry.started)
        since = min(filter(None, [chat.started, *(e.started for e in journalled)]), default="")
        until = journalled[-1].timestamp if journalled and chat.state == EARLIER else "9"
        records, changed, trouble = self._audit.read(chat.id, since, until), list[Changed](), ""
        try:
            projects = {chat.project, *(entry.project for entry in journalled)}
            for root in set(map(self._changes.root_of, projects)):
                changed += self._changes.of_chat(root, chat.id) if root is not None else ()
        except (HookdError, OSError) as error:
            trouble = f"Changes cannot be shown: {describe(error)}"
        turns = [TurnRow(id=e.id, time=e.started, prompt=e.prompt, entry=e) for e in journalled]
        steps = _steps(records, journalled, changed)
        _hand_out(chat.codes, steps)
        return Timeline(_filled(turns or _turns_of(changed), steps), trouble)

    def _journalled(self, chat: ChatRow) -> Iterator[entries.Turn]:
        seen: set[str] = set()
        for place, turns in enumerate(self._turns.by_file(chat.id)):
            own = [turn for turn in turns if turn.session_id == chat.id and turn.id not in seen]
            seen.update(turn.id for turn in own)
            yield from own
            if place and any(turn.turn == 1 and turn.prompt for turn in own):
                return


def _steps(
    records: list[Record], journalled: list[entries.Turn], changed: list[Changed]
) -> list[StepRow]:
    steps: dict[str, StepRow] = {}

    def step(id: str, time: str, subject: str, tool: str = "") -> StepRow:
        return steps.setdefault(id, StepRow(id=id, time=time, subject=subject, tool=tool))

    for record in records:
        id = record.call_id or record.id
        step(id, record.timestamp, record.command, record.tool).record = record
    for each in changed:
        time = timestamps.iso(max(each.step.started, each.turn.started) / 1e9)
        id = each.step.call_id or f"step {each.step.id}"
        step(id, time, each.step.subject, each.step.tool).changed = each
    for entry in journalled:
        for place, stop in enumerate(entry.interventions):
            id = stop.call_id or f"{entry.id} stop {place}"
            step(id, entry.started, stop.command).intervention = stop
        for place, run in enumerate(entry.commands):
            step(run.call_id or f"{entry.id} run {place}", entry.started, run.command).run = run
    return sorted(steps.values(), key=lambda step: step.time)


def _hand_out(codes: tuple[Waiting, ...], steps: list[StepRow]) -> None:
    """Each to the call that it was made for, and to later tries that have none of their own."""
    by_call, asked = {each.question.call_id: each for each in codes}, list[StepRow]()
    for step in steps:
        if step.id in by_call:
            step.code = by_call[step.id]
            asked.append(step)
        else:
            # Two calls that differ only in what is redacted or cut look alike.
            alike = [first.code for first in asked if step.is_retry_of(first)]
            step.code = alike[0] if len(alike) == 1 else None


def _turns_of(changed: list[Changed]) -> list[TurnRow]:
    turns = sorted({each.turn for each in changed}, key=lambda turn: turn.started)
    return [
        TurnRow(id=f"turn {turn.id}", time=timestamps.iso(turn.started / 1e9), prompt=turn.prompt)
        for turn in turns
    ]


def _filled(turns: list[TurnRow], steps: list[StepRow]) -> list[TurnRow]:
    if steps and not turns:
        turns = [TurnRow(id="no turn", time=steps[0].time, prompt="")]
    starts = [turn.time for turn in turns]
    for step in steps:
        turns[max(bisect(starts, step.time) - 1, 0)].steps.append(step)
    return turns


def _fits(turn: TurnRow, query: str) -> bool:
    in_steps = any(is_found(step, query) for step in turn.steps)
    return in_steps or is_found(turn, query) or mentions(turn.entry, query)


def is_found(row: Row, query: str) -> bool:
    text = row.subject if isinstance(row, StepRow) else row.prompt
    return bool(query) and mentions(text, query)
