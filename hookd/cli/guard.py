"""check, rules."""

import os
from typing import Annotated

import typer

from hookd.cli.config import in_force
from hookd.cli.output import Json, print_json, say
from hookd.paths import Paths

app = typer.Typer()


@app.command(epilog="Example: hookctl check 'git push --force'")
def check(
    command: Annotated[str, typer.Argument(help="Shell text, which is judged and never run.")],
    as_json: Json = False,
) -> None:
    """Show what the guard makes of a command. Exits 1 if it would be stopped."""
    from hookd.events import Tier

    verdict = in_force(Paths()).guard.judge_command(command, os.getcwd(), env=os.environ)
    if as_json:
        print_json({"tier": str(verdict.tier), "rule": verdict.rule, "reason": verdict.reason})
    else:
        say(f"{verdict.tier!s}: {verdict.message}" if verdict.rule else str(verdict.tier))
    raise typer.Exit(verdict.tier >= Tier.CONFIRM)
