"""Approve, allow, undo and redo. Each is first an offer, which says what it will do.

They do what the commands of the same names do, and raise HookdError if there is nothing to do.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from hookd.cli.allow import propose
from hookd.cli.audit import approve_code
from hookd.cli.ui.overview import Chat
from hookd.cli.ui.timeline import Row, Step, Timeline, Turn
from hookd.cli.undo.attempt import ROWS_SHOWN, attempt
from hookd.config import Settings
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.store.chats import Chats
from hookd.support import system
from hookd.support.text import counted
from hookd.undo import opening
from hookd.undo.records import StepKind
from hookd.undo.restore.history import Selection


class Offer(NamedTuple):
    verb: str
    lines: list[str]
    carry_out: Callable[[], str] | None
    """It returns what came of it. None if the lines say why nothing can be done."""


class Target(NamedTuple):
    chat: Chat
    timeline: Timeline
    row: Row | None
    """None if it is the chat as a whole that is meant."""


class Actions:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._paths, self._settings = paths, settings
        self._ancestors = {(each.pid, each.started) for each in system.ancestors(os.getppid())}

    def check_user(self) -> None:
        if any(chat.agent in self._ancestors for chat in Chats(self._paths, persistent=False)):
            raise HookdError("an agent started this screen, so it only shows; open your own")

    def approve(self, target: Target) -> Offer:
        chat, row = target.chat, target.row
        where = f" in pane {chat.pane}" if chat.pane else ""
        if not chat.codes:
            if chat.pending:
                raise HookdError(f"this agent asks you itself; answer it{where or ' in its tab'}")
            raise HookdError("nothing in this chat waits for a code")
        waiting = (isinstance(row, Step) and row.code_in(chat)) or chat.codes[-1]
        question = waiting.question

        def carry_out() -> str:
            if not approve_code(self._paths, waiting.code):
                raise HookdError(f"the code {waiting.code} has been used or has expired")
            return f"Approved. Now tell the agent{where} to try again."

        lines = [question.subject, "", f"in    {question.cwd}", f"rule  {question.rule}", ""]
        lines.append(f"With the code {waiting.code}, this call passes once, within ten minutes.")
        return Offer("Approve", lines, carry_out)

    def allow(self, target: Target) -> Offer:
        row = target.row
        steps = [row] if isinstance(row, Step) else (row or target.timeline).steps
        stopped = [step.record for step in steps if step.record and step.was_stopped]
        if not stopped:
            raise HookdError(f"nothing was stopped in {_name(row)}")
        proposal = propose(self._paths, stopped[-1])

        def carry_out() -> str:
            proposal.save()
            return "Allowed. To list and remove allowances: hookctl allow"

        return Offer("Allow", proposal.lines, carry_out)

    def undo(self, target: Target) -> Offer:
        row = target.row
        steps = [row] if isinstance(row, Step) else (row or target.timeline).steps
        changed = [step.changed for step in steps if step.changed]
        if not changed:
            raise HookdError(f"there are no changes to undo in {_name(row)}")
        last = ([each for each in changed if not each.is_undone] or changed)[-1]
        selection = (
            Selection(step=last.step.id) if isinstance(row, Step) else Selection(turn=last.turn.id)
        )
        return self._reverse(StepKind.UNDO, last.root, selection, target.chat)

    def redo(self, target: Target) -> Offer:
        changed = [step.changed for step in target.timeline.steps if step.changed]
        if not changed:
            raise HookdError("this chat has no changes, so there is no undo to reverse")
        return self._reverse(StepKind.REDO, changed[-1].root, Selection(), target.chat)

    def _reverse(self, kind: StepKind, root: str, selection: Selection, chat: Chat) -> Offer:
        with opening.opened(self._paths, self._settings, root) as project:
            shown = attempt(project, kind, selection, ROWS_SHOWN, act=False)

        def carry_out() -> str:
            with opening.opened(self._paths, self._settings, root) as project:
                plan = shown.plan
                done = attempt(project, kind, plan.selection, None, act=True, agreed=plan)
            said = "Undone; r reverses that." if kind is StepKind.UNDO else "Redone."
            if not (left := done.left):
                return said
            first = f"{left[0].name} ({left[0].note})"
            return f"{said} {counted(len(left), 'path')} left alone, such as {first}."

        warning = ["", "The agent is still at work."] * (chat.state == "working")
        lines = [*shown.lines(), *warning]
        return Offer(kind.capitalize(), lines, carry_out if shown.plan.doable else None)


def _name(row: Row | None) -> str:
    return "this chat" if row is None else "this turn" if isinstance(row, Turn) else "this step"
