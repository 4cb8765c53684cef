"""The commands of undo. None of them needs the daemon."""

import typer

from hookd.cli.undo import changes, diff, reverse, save

app = typer.Typer()
for module in (changes, diff, reverse, save):
    app.add_typer(module.app)
