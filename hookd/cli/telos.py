"""context, telos."""

import os
import sys
from typing import Annotated, Any

import typer

from hookd.cli.config import in_force
from hookd.cli.output import Json, complain, plain, print_json, table
from hookd.paths import Paths

app = typer.Typer()


@app.command(epilog="Example: hookctl context --host kiro-v2 > sent.md")
def context(
    host: Annotated[
        str, typer.Option(help="kiro (V3), kiro-v2, kiro-v1, claude, codex or gemini.")
    ] = "kiro",
    as_json: Json = False,
) -> None:
    """Print the TELOS text that a new chat here would get. The account of it goes to stderr."""
    from hookd.config.document import suggest
    from hookd.hooks.load_context.preview import dialect_named, names, preview

    paths = Paths()
    if host not in names():
        raise typer.BadParameter(f"unknown host {host!r}; {suggest(host, names())}")
    report = preview(paths, in_force(paths).settings, dialect_named(host, paths), os.getcwd())
    if as_json:
        print_json(report)
        return
    if text := report["text"]:
        print(plain(text) if sys.stdout.isatty() else text)
    _explain(report)


def _explain(report: dict[str, Any]) -> None:
    import contextlib

    if report["off"]:
        complain(f"No context is sent: {report['off']}.")
        return
    if report["files"]:
        complain(f"\n{report['host']}: {report['size']:,} of {report['cap']:,} {report['unit']}")
        if report["steering_file"]:
            complain(f"The rest goes to {report['steering_file']}")
        rows = [
            (f["name"], f["hook_bytes"], f["steering_bytes"], f["note"]) for f in report["files"]
        ]
        with contextlib.redirect_stdout(sys.stderr):
            table(("FILE", "BYTES IN HOOK", "IN STEERING", "NOTE"), rows)
    if not report["text"]:
        complain(
            f"There is no TELOS text of yours in {report['folder']} yet.\n"
            "Write Markdown files there, or begin with: hookctl telos init"
        )
