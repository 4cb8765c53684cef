"""What the allowance for one stopped call covers, and what it does not. Nothing is run."""

import venv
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


@pytest.mark.parametrize("ref", ["HEAD", "@", "$(git branch --show-current)"])
def test_a_push_that_names_no_branch_is_allowed_for_the_current_one(world, ref):
    head, push = (
        write(world.project / ".git/HEAD", "ref: refs/heads/wip\n"),
        f"git push -f origin {ref}",
    )
    allow(world, world.judge(push).remedies())
    assert world.tier(push) == "pass"
    head.write_text("ref: refs/heads/main\n")
    assert world.tier(push) == "confirm"


@pytest.mark.parametrize(
    "line",
    [
        "git push -f origin %s",
        "ssh dev rm -rf /srv/%s",
        "aws-vault exec %s -- terraform destroy",
        "kubectx %s; kubectl delete namespace app",
    ],
)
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


@pytest.mark.parametrize(
    "command",
    [
        "export DB_PASSWORD='two words x9'; dropdb b",
        'mysql -p"$MYSQL_PWD" -e "DROP TABLE a"',
        'sqlcmd -P "$DB" -Q "DROP TABLE a"',
        'ssh dev sqlcmd -P "$DB" -Q "\'DROP TABLE a\'"',
        "sh reset.sh",
        "python x.py",
    ],
)
def test_secrets_scripts_and_the_environment_are_kept_only_as_a_digest(world, command):
    env = {"MYSQL_PWD": "it's x9", "DB": "Qwertyx9"}
    write(world.project / "reset.sh", "export LICENCE=ABx9\ndropdb dev\n")
    write(world.project / "x.py", "import psycopg2\npsycopg2.connect('x9').execute('DROP TABLE a')")
    (entry,) = world.judge(command, env=env).remedies()
    assert entry.digest and "x9" not in repr(entry) and "words" not in entry.command
    allow(world, (entry,))
    assert world.tier(command, env=env) == "pass"


def test_a_digest_needs_the_key_and_a_plain_entry_does_not(world):
    secret = "mysql -pHunter2x9 -e 'DROP TABLE a'"
    plain = world.judge(DOWN).remedies()
    assert not world.paths.audit_key.exists()
    allow(world, (*plain, *(first := world.judge(secret).remedies())))
    world.paths.audit_key.unlink()
    write(world.paths.audit_head, "")
    assert (world.tier(DOWN), world.tier(secret)) == ("pass", "confirm")
    assert world.judge(secret).remedies() == () and not world.paths.audit_key.exists()
    world.paths.audit_key.write_bytes(b"k" * 32)
    (second,) = world.judge(secret).remedies()
    assert second.digest != first[0].digest


def test_a_virtual_environment_is_no_part_of_the_target(world):
    venv.create(world.project / ".venv", symlinks=True)
    allow(world, world.judge("source .venv/bin/activate && dropdb dev").remedies())
    assert world.tier("dropdb dev") == world.tier(". .venv/bin/activate; dropdb dev") == "pass"
    with (world.project / ".venv/bin/activate").open("a") as script:
        script.write("export PGHOST=prod\n")
    assert world.tier("source .venv/bin/activate && dropdb dev") == "confirm"


def test_a_variable_of_the_environment_that_is_set_anew_counts(world):
    allow(world, world.judge("terraform destroy").remedies())
    assert world.tier("AWS_PROFILE=prod; terraform destroy", env={"AWS_PROFILE": "a"}) == "confirm"


@pytest.mark.parametrize(
    "command", ["find . -type f -empty -delete", "rm -r m*", "git clean -fd ."]
)
def test_allowing_a_pick_of_protected_files_does_not_allow_their_folder(world, command):
    write(world.project / "migrations/1.sql", "")
    world.configure(protect := "protect: migrations/")
    allow(world, world.judge(command).remedies(), protect)
    assert not [hit for hit in world.judge(command).asks if hit.rule.id == "files.protected"]
    assert world.judge("rm -rf migrations").rule == "files.protected"


@pytest.mark.parametrize(
    ("command", "stands"),
    [
        ("find ~ -name hooks.yaml -delete", True),
        ("find ~ -name '*.json' -exec rm {} +", True),
        ("find ~ -mtime +9 -delete", True),
        ("rm -rf ~/code/shop", True),
        ("find ~ -name '*.orig' -delete", False),
        ("rm -rf ~/data", False),
        ("git clean -fd", False),
    ],
)
def test_only_a_listed_command_lifts_a_question_on_what_may_be_hookds_own(world, command, stands):
    write(world.paths.settings, "")
    write(world.paths.kiro / "hooks/hookd.json", "")
    write(world.project / ".kiro/config/hooks.yaml", "")
    asked = world.judge(command)
    assert str(asked.tier) == "confirm"
    assert (asked.while_paused().tier == asked.tier, not asked.remedies()) == (stands, stands)
    world.configure(f"allow: {{rules: [{{rule: {asked.rule}}}]}}")
    assert (world.tier(command) == "confirm") == stands
    world.configure(f"allow: {{commands: ['{command.split()[0]} **']}}")
    assert world.tier(command) == "pass"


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
