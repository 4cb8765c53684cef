"""approve."""

import os
import time
from typing import Annotated, Any

import typer

from hookd.cli.options import Json
from hookd.cli.output import (
    one_line,
    print_json,
    say,
    table,
)
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.protocol.frame import new_id
from hookd.store.approvals import Approvals, Question
from hookd.store.audit import spool_record
from hookd.store.audit.writer import approval_record
from hookd.store.chats import Chats
from hookd.support.timestamps import iso
from hookd.worktree.project import project_root

app = typer.Typer()


@app.command(epilog="Example: hookctl approve K7M2X9")
def approve(
    codes: Annotated[
        list[str] | None,
        typer.Argument(help="The codes in the agent's refusals. With none, lists what is waiting."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Let a blocked call pass once. That holds in the same chat and folder, for ten minutes."""
    paths = Paths()
    if not codes:
        _list_waiting(paths, as_json=as_json)
        return
    given = dict.fromkeys(code.strip(" ,") for code in codes)
    answers = {code: approve_code(paths, code) for code in given}
    granted = {code.upper(): question for code, question in answers.items() if question}
    if as_json:
        print_json([_described(paths, *each) for each in granted.items()])
    else:
        for question in granted.values():
            say(f"Approved once, in {question.cwd}: {question.subject}")
    if unknown := " and ".join(code for code, question in answers.items() if not question):
        raise HookdError(f"unknown, used or over an hour old: {unknown}; have the agent retry")
    if not as_json:
        say("Now tell the agent to try again.")


def approve_code(paths: Paths, code: str) -> Question | None:
    """Grants it, and records that. None if the code is unknown, used or too old."""
    if question := Approvals(paths).grant(code):
        spool_record(paths, approval_record(new_id(), question))
    return question


def _list_waiting(paths: Paths, *, as_json: bool) -> None:
    now, chats = time.time(), Chats(paths, persistent=False)
    listed = [
        _described(paths, each.code, each.question)
        | {"asked": iso(each.asked), "waiting_seconds": max(round(now - each.asked), 0)}
        | {"chat_is_open": each.question.session_id in chats}
        for each in Approvals(paths).waiting()
    ]
    # A code outlasts its chat, since that may be resumed.
    listed.sort(key=lambda each: not each["chat_is_open"])
    if as_json:
        print_json(listed)
    elif listed:
        headings = "CODE", "WAITING", "CHAT", "PROJECT", "RULE", "COMMAND"
        table(headings, map(_waiting_row, listed), optional=("CHAT", "RULE"))
        say(f"To let one pass once: hookctl approve {listed[0]['code']}")
    else:
        say("Nothing is waiting. A call that is refused with a code shows here for an hour.")
        say("To see what was stopped earlier: hookctl audit --tier confirm")


def _described(paths: Paths, code: str, question: Question) -> dict[str, Any]:
    return {
        "code": code,
        "session_id": question.session_id,
        "project": project_root(question.cwd, paths.home),
        "cwd": question.cwd,
        "rule": question.rule,
        "command": question.subject,
    }


def _waiting_row(each: dict[str, Any]) -> tuple[str, ...]:
    minutes, seconds = divmod(each["waiting_seconds"], 60)
    waited = f"{minutes} min" if minutes else f"{seconds} s"
    waited += "" if each["chat_is_open"] else " (chat not open)"
    chat, project = each["session_id"][:13], os.path.basename(each["project"]) or "/"
    return each["code"], waited, chat, project, each["rule"], one_line(each["command"], 300)
