"""The options that many commands share, and the question that `--yes` answers."""

import sys
from typing import Annotated

import typer

from hookd.cli.output import complain

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Only the latest N; 0 for all. A table shows 50, JSON all."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]


def confirm(question: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        complain("hookctl: with no terminal to ask in, this needs --yes")
        raise typer.Exit(2)
    typer.confirm(question, abort=True, err=not sys.stdout.isatty())
