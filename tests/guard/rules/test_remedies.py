"""What the allowance for one stopped call covers, and what it does not. Nothing is run."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hookd.config.document import Document
from hookd.config.security import SecuritySettings
from hookd.errors import SettingError
from hookd.guard import Guard
from hookd.guard.tools.calls import written_call
from tests.harness.guard import judge
from tests.harness.home import write

DOWN = "docker compose down -v"
SETTINGS = """
patterns: {confirm: ['ship now']}
rules: [{id: team.copy, tier: confirm, reason: No., program: copydb, flags: --wipe|-w}]
"""
CASES = Path(__file__).with_name("remedies.txt").read_text().split("\n\n")[1:]
LONG = f"psql -c '{'SELECT 1; ' * 200} DROP TABLE %s'"


def allow(world, entries, settings=SETTINGS):
    known = Document(settings, "hooks.yaml").read(SecuritySettings)
    world.guard = Guard(replace(known, allow=replace(known.allow, rules=entries)), world.paths)


def verdict(world, text):
    return world.guard.inspect(written_call(text), str(world.project), {})


@pytest.mark.parametrize("case", [*CASES, f"{LONG % 'a'}\n- {LONG % 'b'}"], ids=lambda it: it[:30])
def test_an_allowance_covers_every_spelling_and_no_other_target(world, case):
    call, *others = case.splitlines()
    passing, stopped = ([each[2:] for each in others if each[0] == sign] for sign in "+-")
    write(world.project / "dev/main.tf", "")
    write(world.project / "stack/compose.yaml", "")
    write(world.project / ".git/HEAD", "ref: refs/heads/wip\n")
    (other := world.home / "code/other").joinpath(".git").mkdir(parents=True)
    world.configure(SETTINGS)
    assert not [each for each in (call, *passing) if not verdict(world, each).remedies()]
    allow(world, verdict(world, call).remedies())
    assert [each for each in (call, *passing) if verdict(world, each).asks] == []
    assert [each for each in stopped if verdict(world, each).tier < 2] == []
    assert world.guard.inspect(written_call(call), str(other), {}).asks


def test_a_push_that_names_no_branch_is_allowed_for_the_current_one(world):
    head = write(world.project / ".git/HEAD", "ref: refs/heads/wip\n")
    allow(world, world.judge("git push -f origin HEAD").remedies())
    assert world.tier("git push -f origin HEAD") == "pass"
    head.write_text("ref: refs/heads/main\n")
    assert world.tier("git push -f origin HEAD") == "confirm"


@pytest.mark.parametrize("line", ["git push -f origin %s", "ssh dev rm -rf /srv/%s"])
def test_a_script_is_not_allowed_what_is_later_written_into_it(world, line):
    write(world.project / "Makefile", f"reset:\n\t{line % 'a'}\n")
    allow(world, world.judge("make reset").remedies())
    assert world.tier("make reset") == "pass"
    write(world.project / "Makefile", f"reset:\n\t{line % 'other'}\n")
    assert world.tier("make reset") == "confirm"


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf ~",
        f"{DOWN}; hookctl undo -y",
        "; ".join(f"chmod 777 {number}" for number in range(30)),
    ],
)
def test_blocks_own_rules_and_very_many_questions_have_no_remedy(world, command):
    assert world.judge(command).remedies() == ()


def test_a_secret_in_a_variable_is_in_no_remedy(world):
    verdict = world.judge(
        "git push -f $API_TOKEN $NAME", env={"API_TOKEN": "x7Kq2mZp", "NAME": "main"}
    )
    assert [each.command for each in verdict.remedies()] == ["git push -f [REDACTED] main"]


def test_entries_written_by_hand(world):
    (link := world.home / "shop").symlink_to(world.project)
    world.configure(f"""
        tiers: {{git.clean: block}}
        allow:
          rules:
            - {{rule: git.stash-drop, project: '{link}/'}}
            - {{rule: git.clean}}
            - {{rule: files.startup, path: ~/.zshrc}}
            - {{rule: container.down-volumes, command: docker-compose down --volumes}}
    """)
    commands = "git stash clear", "rm ~/.zshrc", f"cd /srv; {DOWN}", "git clean -f"
    assert list(map(world.tier, commands)) == ["pass", "pass", "pass", "block"]
    assert judge(world.guard, "git stash clear", str(world.home)).asks


@pytest.mark.parametrize(
    "entry",
    [
        "rule: self.undo",
        "rule: a, project: shop",
        "rule: a, path: a, tool: b",
        "rule: a, folder: b",
    ],
)
def test_an_entry_that_could_not_work_is_refused(world, entry):
    with pytest.raises(SettingError):
        world.configure(f"allow: {{rules: [{{{entry}}}]}}")


def test_a_project_cannot_allow(world):
    text = "hooks: {security_validator: {allow: {rules: [{rule: container.down-volumes}]}}}"
    write(world.project / ".kiro/config/hooks.yaml", text)
    assert world.tier(DOWN) == "confirm"
    assert "ignored: allow" in world.judge(DOWN).project_problem
