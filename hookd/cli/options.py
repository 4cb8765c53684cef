"""The options that many commands share, and the questions that `--yes` answers."""

import sys
from typing import Annotated

import typer

from hookd.cli.output import complain
from hookd.cli.wrapping import fitted
from hookd.support.text import escaped

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Only the latest N; 0 for all. A table shows 50, JSON all."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change; change nothing.")]


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def agrees(question: str, *, err: bool = False) -> bool:
    """Only for where one `can_ask`."""
    text = fitted(escaped(f"{question} [y/N]"), sys.stderr if err else sys.stdout)
    return typer.confirm(text, show_default=False, err=err)


def confirm(question: str) -> None:
    """Ends the command, unless the user says yes."""
    if not can_ask():
        complain("hookctl: with no terminal to ask in, this needs --yes")
        raise typer.Exit(2)
    sys.stdout.flush()
    if not agrees(question, err=not sys.stdout.isatty()):
        raise typer.Abort
