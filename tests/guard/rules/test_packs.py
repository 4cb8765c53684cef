from pathlib import Path

import pytest

from hookd.config.security import SecuritySettings
from hookd.guard.examples import run_examples
from hookd.guard.rules import packs
from hookd.guard.rules.rulebook import Rulebook
from tests.guard.rules.reference import reference
from tests.harness.home import REPOSITORY

RULEBOOK = Rulebook(SecuritySettings())
RULES = RULEBOOK.every_rule()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_a_rule_is_complete_and_its_examples_hold(rule):
    assert rule.reason and rule.safer
    assert packs.shipped_rule(rule.id) == rule
    # Those fire only on what is on the disk, or in the settings.
    needs_none = rule.id in ("shell.uninspected", "files.unsaved", "files.delete-work")
    needs_none |= rule.id in ("files.protected", "self.included")
    assert (rule.examples.match and rule.examples.no_match) or needs_none
    assert [trial for trial in run_examples(RULEBOOK, [rule]) if not trial.passed] == []


def test_ids_are_unique():
    assert len({rule.id for rule in RULES}) == len(RULES)


def test_the_index_names_exactly_the_programs_of_each_pack():
    indexed = {(each, name) for each, names in packs.packs_by_program().items() for name in names}
    assert indexed == {(each, rule.id.split(".")[0]) for rule in RULES for each in rule.program}


def test_the_index_names_every_pack():
    files = Path(packs.__file__).parent.glob("*.yaml")
    assert {path.stem for path in files} == {"index", *packs.PROGRAMS}


def test_the_rule_reference_is_current():
    page = REPOSITORY / "docs" / "rules.md"
    assert page.read_text() == reference(), (
        "run: python -m tests.guard.rules.reference > docs/rules.md"
    )
