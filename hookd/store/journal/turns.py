"""Makes one entry of a turn's steps."""

from collections.abc import Iterable

from msgspec.structs import replace

from hookd.store.journal.entries import ToolUse, Turn, Unfinished
from hookd.store.journal.steps import Step
from hookd.store.journal.summary import summary

MAX_OUTCOMES = 100
"""Of commits, and of pull requests."""
LATEST = "HEAD"
"""Stands for the commit that an amend replaced, where its id is not known."""


def turn_of(steps: list[Step], ended: str, number: int, *, complete: bool, continued: bool) -> Turn:
    first, last = steps[0], steps[-1]
    files = tuple(dict.fromkeys(path for step in steps for path in step.files))
    # The count is undo's, and says nothing of a file that only the host knows to have changed.
    added, removed = last.lines if last.lines and set(files) == set(last.files) else (None, None)
    links = dict.fromkeys(link for step in steps for link in step.pull_requests)
    turn = Turn(
        id=first.id,
        timestamp=ended,
        started=first.timestamp,
        session_id=first.session_id,
        host=first.host,
        project=first.project,
        repository=first.repository,
        summary="",
        turn=number,
        prompt=first.text if first.kind == "prompt" else "",
        commands=tuple(command for step in steps for command in step.commands),
        tools=by_name(use for step in steps for use in step.tools),
        files_changed=files,
        interventions=tuple(step.intervention for step in steps if step.intervention),
        commits=_subjects(steps)[:MAX_OUTCOMES],
        pull_requests=tuple(links)[:MAX_OUTCOMES],
        lines_added=added,
        lines_removed=removed,
        reply=last.reply,
        complete=complete,
        continued=continued,
    )
    return replace(turn, summary=(last.text if last.kind == "stop" else "") or summary(turn))


def by_name(uses: Iterable[ToolUse]) -> tuple[ToolUse, ...]:
    totals: dict[str, ToolUse] = {}
    for use in uses:
        so_far = totals.get(use.name) or ToolUse(use.name, calls=0)
        totals[use.name] = replace(
            use,
            calls=so_far.calls + use.calls,
            failed=so_far.failed + use.failed,
            unfinished=use.unfinished or so_far.unfinished,
        )
    return tuple(totals.values())


def left_open(steps: list[Step], *, is_cut_off: bool) -> list[Step]:
    """The steps of a turn that is over, with what is known of the calls that never ended."""

    def why(step: Step) -> Unfinished:
        # An agent that carried on was not interrupted: something refused the call, as a rule.
        was_stopped = is_cut_off and step is steps[-1]
        if step.asked == "yes" or (step.asked == "maybe" and was_stopped):
            return "unclear"
        return "interrupted" if was_stopped else "unreported"

    return [
        replace(
            step,
            commands=tuple(replace(each, unfinished=why(step)) for each in step.commands),
            tools=tuple(replace(each, unfinished=why(step)) for each in step.tools),
        )
        if step.begins
        else step
        for step in steps
    ]


def _subjects(steps: list[Step]) -> tuple[str, ...]:
    made: dict[str, str] = {}
    for commit in (each for step in steps for each in step.commits):
        made.pop(next(reversed(made), "") if commit.amends == LATEST else commit.amends, None)
        made[commit.id] = commit.subject
    return tuple(made.values())
