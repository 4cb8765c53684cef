"""doctor."""

import sys

import typer

from hookd.cli.options import Json
from hookd.cli.output import print_json, say
from hookd.doctor import examine
from hookd.paths import Paths

app = typer.Typer()

_LABELS = {"ok": "ok", "note": "note", "problem": "PROBLEM"}


@app.command(epilog="Example: hookctl doctor --json")
def doctor(as_json: Json = False) -> None:
    """Check that your agents call hookd, and that it works. Exits 1 on any problem."""
    findings = []
    for finding in examine(Paths()):
        findings.append(finding)
        if not as_json:
            say(f"{_LABELS[finding.level]:8} {finding.check:12} {finding.message}")
            if finding.fix:
                say(f"{'':21} fix: {finding.fix}")
            sys.stdout.flush()
    problems = sum(finding.level == "problem" for finding in findings)
    if as_json:
        print_json({"ok": not problems, "findings": [finding._asdict() for finding in findings]})
    else:
        say(f"\n{problems or 'No'} problem{'' if problems == 1 else 's'} found.")
    raise typer.Exit(1 if problems else 0)
