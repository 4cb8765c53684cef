"""check, rules."""

import os
import shlex
import sys
from functools import partial
from typing import Annotated, Any

import typer
from msgspec.structs import asdict

from hookd.cli.explanation import explanation, print_explanation
from hookd.cli.options import Json
from hookd.cli.output import complain, one_line, print_json, say, table
from hookd.cli.pause import pause_remark
from hookd.cli.settings import in_force
from hookd.config import Settings
from hookd.dispatch.configuration import load_configuration
from hookd.events import Tier
from hookd.guard import Verdict
from hookd.guard.effects import ON_FILES
from hookd.guard.examples import run_examples
from hookd.guard.losses import Ask, weigh
from hookd.guard.marks import legible
from hookd.guard.rules.rulebook import Rulebook
from hookd.guard.tools.calls import written_call
from hookd.paths import Paths

_MAX_LISTED = 500
_WEIGHING_SECONDS = 3
_INTERNAL = "firm", "stakes", "notice", "settled"
app = typer.Typer()


@app.command(epilog="Example: hookctl check 'git push --force'")
def check(
    command: Annotated[
        str,
        typer.Argument(
            help="Shell text, or an MCP tool and its JSON. It is never run; - reads it from stdin."
        ),
    ],
    cwd: Annotated[
        str, typer.Option(metavar="FOLDER", help="Judge it as if the agent worked there.")
    ] = ".",
    as_json: Json = False,
) -> None:
    """Show what the guard makes of a command. Exits 1 if it would be stopped."""
    paths = Paths()
    configuration = in_force(paths)
    if not configuration.settings.hooks.security_validator.enabled:
        complain("hookctl: security_validator is switched off, so the agent is not held to this")
    if command == "-":
        command = sys.stdin.buffer.read().decode(errors="replace")
    folder = os.path.abspath(paths.resolve(cwd, ""))
    verdict = configuration.guard.inspect(written_call(command), folder, os.environ)
    if verdict.stakes:
        undo = _undo(configuration.settings, paths, verdict.project, folder)
        verdict = weigh(verdict, str(paths.home), _WEIGHING_SECONDS, undo)
    if verdict.project_problem:
        complain(f"hookctl: {verdict.project_problem}")
    if remark := pause_remark(paths, verdict):
        complain(f"hookctl: {remark}")
    (print_json if as_json else _print_verdict)(_report(verdict))
    raise typer.Exit(int(verdict.tier >= Tier.CONFIRM))


def _undo(settings: Settings, paths: Paths, project: str, folder: str) -> Ask | None:
    """What undo would answer a new chat in `folder`, which has made nothing yet."""
    from hookd.store.chats import Privacy
    from hookd.undo.foresight import foresee
    from hookd.undo.policy import policy_of

    if Privacy(paths, settings).covers(folder, os.environ) or not settings.hooks.undo.enabled:
        return None
    root = project and os.path.realpath(project)
    return partial(foresee, policy_of(settings, paths), root, str(paths.home))


def _report(verdict: Verdict) -> dict[str, Any]:
    shown = {key: value for key, value in asdict(verdict).items() if key not in _INTERNAL}
    effects = [{"access": each.access, "path": legible(each.path)} for each in verdict.effects.each]
    return shown | {
        "tier": str(verdict.tier),
        "commands": [list(map(legible, words)) for words in verdict.commands[:_MAX_LISTED]],
        "paths": [each for each in effects if each["access"] in ON_FILES],
        "effects": effects,
        "complete": verdict.effects.complete,
        "read_only": verdict.effects.read_only,
    }


def _print_verdict(report: dict[str, Any]) -> None:
    rule = "no rule applies" if report["no_rule_applies"] else ""
    say(": ".join(filter(None, (report["tier"], report["rule"] or rule))))
    extent = "only the paths below" if report["complete"] else "not fully known"
    details = [
        ("in", report["script"]),
        ("stake", report["stake"]),
        ("why", report["reason"]),
        ("safer", report["safer"]),
        ("not inspected", report["uninspected"]),
        ("project", report["project"] or "none"),
        *(("runs", one_line(shlex.join(words), 200)) for words in report["commands"]),
        ("changes", "nothing" if report["read_only"] else extent),
        *(("path", "{path} ({access})".format(**each)) for each in report["effects"]),
    ]
    for label, text in details:
        if text:
            say(text, f"  {label + ':':<8} ")


@app.command(epilog="Example: hookctl rules git.push-force")
def rules(
    rule_id: Annotated[
        str | None,
        typer.Argument(
            metavar="ID|test",
            help="A rule to explain. `test` runs every rule's examples, and exits 1 if one fails.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """List, explain or test the guard's rules. The tiers shown are those in force here."""
    paths = Paths()
    configuration = in_force(paths)
    here = configuration.guard.rules_at(os.getcwd())
    for fault in here.faults:
        complain(f"hookctl: {fault.message}")
    if rule_id is None:
        _list_rules(here.rulebook, as_json=as_json)
    elif rule_id == "test":
        _test_rules(here.rulebook, as_json=as_json)
    else:
        layers = [*configuration.policies.layers, *here.layers]
        report = explanation(rule_id, here.rulebook, layers, paths)
        (print_json if as_json else print_explanation)(report)


def _list_rules(rulebook: Rulebook, *, as_json: bool) -> None:
    listed = [
        {
            "id": rule.id,
            "tier": str(rulebook.tier(rule)),
            "reason": rule.reason,
            "safer": rule.safer,
            "shipped": rulebook.is_shipped(rule),
        }
        for rule in [*rulebook.every_rule(), *(rule for rule, _ in rulebook.patterns)]
    ]
    if as_json:
        print_json(listed)
    else:
        table(("RULE", "TIER", "WHY"), ((row["id"], row["tier"], row["reason"]) for row in listed))


def _test_rules(rulebook: Rulebook, *, as_json: bool) -> None:
    trials = list(run_examples(rulebook, rulebook.every_rule()))
    failures = [trial for trial in trials if not trial.passed]
    if as_json:
        print_json({"examples": len(trials), "failures": [asdict(each) for each in failures]})
    else:
        for each in failures:
            fault = "missed" if each.should_fire else "wrongly fired on"
            say(f"{each.rule} {fault}: {each.command}")
        say(f"{len(trials) - len(failures)} of {len(trials)} examples hold")
    # Rules in a file that did not load were not tested at all.
    raise typer.Exit(int(bool(failures or load_configuration(Paths()).error)))
