"""Showing and applying a plan of changes to the agents' files."""

import typer

from hookd.cli.output import complain, say, say_verbatim
from hookd.install.plan import Plan


def show(plan: Plan) -> None:
    for change in plan.shown:
        say_verbatim("\n".join(change.diff()))


def apply(plan: Plan) -> None:
    for line in dict.fromkeys(f"{change.verb}d {change.path}" for change in plan.apply()):
        say(line)


def carry_out(plan: Plan, *, dry_run: bool, if_empty: str) -> None:
    if not plan.changes and not plan.errors:
        say(if_empty)
    (show if dry_run else apply)(plan)


def exit_with(errors: list[str]) -> None:
    for error in errors:
        complain(f"hookctl: {error}")
    raise typer.Exit(1 if errors else 0)
