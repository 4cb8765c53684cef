"""doctor."""

import re
import sys

import typer

from hookd.cli.options import Json
from hookd.cli.output import print_json, say
from hookd.doctor import examine
from hookd.paths import Paths
from hookd.support.diagnosis import Diagnosis
from hookd.support.text import counted

app = typer.Typer()

_LABELS = {"ok": "ok", "note": "note", "problem": "PROBLEM"}


@app.command(epilog="Example: hookctl doctor --json")
def doctor(as_json: Json = False) -> None:
    """Check that your agents call hookd, and that it works. Exits 1 on any problem."""
    paths, findings = Paths(), []
    for finding in examine(paths):
        findings.append(finding)
        if not as_json:
            _show(finding, paths)
    problems = sum(finding.level == "problem" for finding in findings)
    if as_json:
        print_json({"ok": not problems, "findings": [finding._asdict() for finding in findings]})
    else:
        say(f"\n{counted(problems, 'problem') if problems else 'No problems'} found.")
    raise typer.Exit(1 if problems else 0)


def _show(finding: Diagnosis, paths: Paths) -> None:
    message = finding.message
    if sys.stdout.isatty():
        message = re.sub(rf"(?<![^\s`(]){re.escape(str(paths.home))}/", "~/", message)
    say(message, f"{_LABELS[finding.level]:8} {finding.check:12} ")
    if finding.fix:
        say(finding.fix, f"{'':21} fix: ")
    sys.stdout.flush()
