"""Approve, allow, undo and redo. Each is first an offer, which says what it will do.

They do what the commands of the same names do, and raise HookdError if there is nothing to do.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from hookd.cli.allow import propose
from hookd.cli.approve import approve_code
from hookd.cli.output import one_line
from hookd.cli.ui.overview import ChatRow
from hookd.cli.ui.rows import call_text
from hookd.cli.ui.timeline import Row, StepRow, Timeline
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
    chat: ChatRow
    timeline: Timeline
    row: Row | None
    """None if it is the chat as a whole that is meant."""

    @property
    def steps(self) -> list[StepRow]:
        return [self.row] if isinstance(self.row, StepRow) else (self.row or self.timeline).steps

    @property
    def name(self) -> str:
        return f"this {'step' if isinstance(self.row, StepRow) else 'turn' if self.row else 'chat'}"


class Actions:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._paths, self._settings = paths, settings
        self._ancestors = {(each.pid, each.started) for each in system.ancestors(os.getppid())}

    def check_user(self) -> None:
        if any(chat.agent in self._ancestors for chat in Chats(self._paths, persistent=False)):
            raise HookdError("an agent started this screen, so it only shows; open your own")

    def approve(self, target: Target) -> Offer:
        chat = target.chat
        where = f" in pane {chat.pane}" if chat.pane else ""
        if not chat.codes:
            if chat.pending:
                raise HookdError(f"this agent asks you itself; answer it{where or ' in its tab'}")
            raise HookdError("nothing in this chat waits for a code")
        asking = [step for step in target.steps if step.code]
        if target.row and not asking:
            raise HookdError(f"nothing in {target.name} waits for a code, but another call does")
        waiting = (asking and asking[-1].code) or chat.codes[-1]
        question = waiting.question
        # The code keeps only the start of a call, and what matters may be at its end.
        call = call_text(asking[-1]) if asking else question.subject
        remedies = asking[-1].record.remedies if asking and asking[-1].record else ()
        targets = dict.fromkeys(one_line(it.command or it.path or it.tool, 200) for it in remedies)

        def carry_out() -> str:
            if not approve_code(self._paths, waiting.code):
                raise HookdError(f"the code {waiting.code} has been used or has expired")
            return f"Approved. Now tell the agent{where} to try again."

        lines = [
            f"With the code {waiting.code}, the call below passes once, within ten minutes.",
            f"  in    {question.cwd}",
            f"  rule  {question.rule}",
            *(f"  on    {target}" for target in targets if target not in ("", call)),
            "",
            *call.split("\n"),
        ]
        return Offer("Approve", lines, carry_out)

    def allow(self, target: Target) -> Offer:
        stopped = [step.record for step in target.steps if step.record and step.was_stopped]
        if not stopped:
            raise HookdError(f"nothing was stopped in {target.name}")
        asked = [record for record in stopped if record.tier == "confirm"]  # no block is lifted
        proposal = propose(self._paths, (asked or stopped)[-1])

        def carry_out() -> str:
            proposal.save()
            return "Allowed. To list and remove allowances: hookctl allow"

        return Offer("Allow", proposal.lines, carry_out)

    def undo(self, target: Target) -> Offer:
        changed = [step.changed for step in target.steps if step.changed]
        if not changed:
            raise HookdError(f"there are no changes to undo in {target.name}")
        last = ([each for each in changed if each.standing] or changed)[-1]
        is_step = isinstance(target.row, StepRow)
        selection = Selection(step=last.step.id) if is_step else Selection(turn=last.turn.id)
        return self._reverse(StepKind.UNDO, last.root, selection, target.chat)

    def redo(self, target: Target) -> Offer:
        changed = [step.changed for step in target.timeline.steps if step.changed]
        if not changed:
            raise HookdError("this chat has no changes, so there is no undo to reverse")
        return self._reverse(StepKind.REDO, changed[-1].root, Selection(), target.chat)

    def _reverse(self, kind: StepKind, root: str, selection: Selection, chat: ChatRow) -> Offer:
        with opening.opened(self._paths, self._settings, root) as project:
            shown = attempt(project, kind, selection, ROWS_SHOWN, act=False)

        def carry_out() -> str:
            with opening.opened(self._paths, self._settings, root) as project:
                plan = shown.plan
                done = attempt(project, kind, plan.selection, None, act=True, agreed=plan)
            said = "Undone; r reverses that." if kind is StepKind.UNDO else "Redone."
            if not done.plan.doable:
                raise HookdError("nothing was done, as the files have changed since; try again")
            if not (left := done.left):
                return said
            first = f"{left[0].name} ({left[0].note})"
            return f"{said} {counted(len(left), 'path')} left alone, such as {first}."

        warning = ["", "The agent is still at work."] * (chat.state == "working")
        lines = [*shown.lines(), *warning]
        return Offer(kind.capitalize(), lines, carry_out if shown.plan.doable else None)
