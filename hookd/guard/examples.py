"""Runs the examples that rules carry."""

from collections.abc import Iterator

from msgspec import Struct

from hookd.config.allow import Allow
from hookd.config.security import Rule
from hookd.guard.disk import EmptyDisk
from hookd.guard.inspection import Inspection
from hookd.guard.paths.access import PathPolicy
from hookd.guard.paths.own_files import OwnFiles
from hookd.guard.paths.places import Places
from hookd.guard.rules.allowance import Allowance
from hookd.guard.rules.project import Rulebooks
from hookd.guard.rules.rulebook import Rulebook
from hookd.guard.scope import Scope
from hookd.guard.tool_call import inspect_call
from hookd.guard.tools.calls import written_call
from hookd.paths import Paths

# Examples mean the same on every machine: they run in an imaginary project, with nothing allowed.
_HOME = "/home/example"
_PROJECT = f"{_HOME}/project"


class Trial(Struct, frozen=True):
    rule: str
    command: str
    should_fire: bool
    fired: bool

    @property
    def passed(self) -> bool:
        return self.fired == self.should_fire


def run_examples(rulebook: Rulebook, rules: list[Rule]) -> Iterator[Trial]:
    paths = Paths({"HOME": _HOME})
    allowance, own = Allowance(Allow(), paths, EmptyDisk()), OwnFiles(paths, EmptyDisk())
    places = Places(_HOME, _PROJECT, EmptyDisk())
    rulebooks = Rulebooks(rulebook, _PROJECT, EmptyDisk(), lambda _: rulebook)
    for rule in rules:
        for should_fire, commands in ((True, rule.examples.match), (False, rule.examples.no_match)):
            for command in commands:
                tool, policy = written_call(command), PathPolicy(EmptyDisk(), places, own)
                inspection = Inspection(tool, _PROJECT, rulebooks, allowance, policy)
                scope = Scope((_PROJECT,), {}, {"HOME": [_HOME]})
                inspect_call(tool, inspection, scope, paths)
                yield Trial(rule.id, command, should_fire, rule.id in inspection.findings.fired)
