"""Planning an undo or a redo, carrying it out, and the report of either."""

from typing import NamedTuple

from hookd.cli.undo.wording import Row, Wording, gathered, lines_of
from hookd.errors import HookdError
from hookd.undo import opening
from hookd.undo.project import Project
from hookd.undo.records import StepKind
from hookd.undo.restore.history import Selection
from hookd.undo.restore.reversal import Plan, Reversal

ROWS_SHOWN = 40
_PARTIAL = "A step ran before the project was saved in full, so this may not be all of it."


class Report(NamedTuple):
    plan: Plan
    title: str
    rows: dict[str, Row]
    """By path."""
    hidden: int
    footnotes: list[str]
    is_partial: bool

    @property
    def left(self) -> list[Row]:
        return [row for row in self.rows.values() if row.verb == "leave"]

    def lines(self) -> list[str]:
        more = [f"  and {self.hidden:,} more; --dry-run lists all"] * bool(self.hidden)
        rows = lines_of(list(self.rows.values()), "  ")
        return [self.title, *rows, *more, *self.footnotes]


def attempt(
    project: Project,
    kind: StepKind,
    selection: Selection,
    limit: int | None,
    *,
    act: bool,
    agreed: Plan | None = None,
) -> Report:
    with opening.caught_up(project):
        reversal = Reversal(project, kind)
        if not (plan := reversal.plan(selection)):
            raise HookdError(f"there is nothing to {kind}; see: hookctl changes")
        if agreed and not plan.is_within(agreed):
            raise HookdError("the project has changed since the plan was shown; run this again")
        if act:
            reversal.carry_out(plan)
        return _report(reversal, plan, limit)


def _report(reversal: Reversal, plan: Plan, limit: int | None) -> Report:
    """Past the `limit`, only what is left alone gets a row."""
    wording, rows, hidden = Wording(reversal.history, reversal.repositories), dict[str, Row](), 0
    sources = [action.source for action in plan.actions if action.source]
    listed = (action for action in plan.actions if action.source or action.left)
    for path, group in gathered(listed, reversal.repositories.whole(plan.changes)):
        action = next((each for each in group if each.left), group[0])
        if action.left or limit is None or len(rows) < limit:
            note = wording.note(action, plan.selection)
            rows[path] = Row(action.verb, wording.name(path, group), note)
        else:
            hidden += 1
    is_partial = any(reversal.history.steps[source.step].partial for source in sources)
    footnotes = [_PARTIAL] * is_partial
    if not plan.doable and plan.selection.turn:
        turns = [each.turn for each in reversal.history.latest_turns(Selection())]
        earlier = turns[turns.index(plan.selection.turn) + 1 :][:1]
        footnotes += [f"For the turn before it: hookctl undo --turn {turn}" for turn in earlier]
    return Report(plan, wording.title(plan.selection), rows, hidden, footnotes, is_partial)
