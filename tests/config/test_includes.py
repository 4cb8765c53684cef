import pytest

from hookd.config.source import load_settings
from hookd.dispatch.configuration import guard_for, load_configuration
from tests.harness import kiro
from tests.harness.guard import judge
from tests.harness.home import write

POLICY = """\
rules:
  - {id: team.deploy, tier: block, program: shipit, reason: This goes live.}
patterns: {confirm: ['^make release']}
tiers: {git.push-force: block, shell.sudo: pass}
protect: [migrations/]
"""


def wrapped(text):
    return "hooks:\n  security_validator:\n" + "".join(f"    {it}\n" for it in text.splitlines())


def load(home, own="", include="~/team.yaml"):
    home.configure(wrapped(f"include: {include}\n{own}"))
    return load_configuration(home.paths, remember=True)


def tiers(home, source, *commands):
    return [str(judge(source.current.guard, each, str(home.project)).tier) for each in commands]


@pytest.mark.parametrize(
    "saved", [POLICY, wrapped(POLICY), POLICY.replace("\n", "\r\n").encode("utf-16")]
)
def test_a_policy_applies(home, saved):
    write(home.root / "team.yaml", saved)
    source = load(home)
    commands = "shipit", "make release", "git push -f", "sudo ls", "touch migrations/1"
    assert tiers(home, source, *commands) == ["block", "confirm", "block", "pass", "confirm"]
    assert (source.error, source.current.policies.ignored) == ("", [])


def test_the_users_own_settings_win(home):
    write(home.root / "team.yaml", POLICY.replace("migrations/", "migrations/, '!mine/a'"))
    own = "tiers: {team.deploy: alert, shell.sudo: confirm}\nprotect: [mine/, '!migrations/x']"
    commands = "shipit", "sudo ls", "touch mine/a", "touch migrations/x"
    assert tiers(home, load(home, own), *commands) == ["alert", "confirm", "confirm", "pass"]
    own = "rules: [{id: team.deploy, tier: confirm, program: shipit, reason: Mine.}]"
    assert tiers(home, load(home, own), "shipit") == ["confirm"]


def test_a_policy_cannot_switch_hookd_off_or_run_code(home):
    text = "enabled: no\nallow: {commands: [git push -f]}\n"
    text += (
        "tiers: {self.control: pass, self.included: pass, files.protected: pass, disk.format: pass}"
    )
    write(home.root / "team.yaml", wrapped(text) + "plugins: {hooks: [{event: Stop, command: x}]}")
    source = load(home, "protect: [mine]")
    settings = source.current.settings
    assert settings.hooks.security_validator.enabled and not settings.plugins.hooks
    assert settings.hooks.security_validator.tiers == {}
    assert tiers(home, source, "git push -f") == ["confirm"]
    [ignored] = source.current.policies.ignored
    assert "enabled, allow, tiers.self.control" in ignored and ignored.endswith("plugins")


def test_includes_nest_from_their_own_folder_and_a_cycle_is_harmless(home):
    write(home.root / "team/base.yaml", POLICY + "include: [web.yaml, ~/.kiro/config/hooks.yaml]")
    write(home.root / "team/web.yaml", "include: base.yaml\ntiers: {team.deploy: confirm}")
    source = load(home, include="../../team/web.yaml")
    assert (source.error, tiers(home, source, "shipit")) == ("", ["confirm"])
    changes = "rm ~/team/base.yaml", "git -C ~/team rm web.yaml", f"rm {home.paths.settings}"
    assert tiers(home, source, *changes, "cat ~/team/web.yaml") == [
        *["confirm"] * 2,
        "block",
        "pass",
    ]


def test_a_relative_path_is_found_beside_linked_settings(home):
    write(home.root / "dotfiles/team.yaml", POLICY)
    home.paths.settings.parent.mkdir(parents=True)
    home.paths.settings.symlink_to(write(home.root / "dotfiles/hooks.yaml", ""))
    assert tiers(home, load(home, include="team.yaml"), "shipit") == ["block"]


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (None, "hooks.yaml:3: hooks.security_validator.include[0]: No such file"),
        ("", "team.yaml:1: the file is empty"),
        ("\n# soon\n", "team.yaml:1: the file is empty"),
        ("---\nnull\n", "team.yaml:1: the file is empty"),
        ("rules: [\n", "team.yaml:2: not valid YAML"),
        ("protect: [*.lock]", "starts with * in 'single quotes'"),
        ("protect:\n- !keep", "team.yaml:2: protect: '' can never match; write it in quotes"),
        ("\nprotekt: a", "team.yaml:2: protekt: unknown key; did you mean `protect`?"),
        ("\npatterns: {alert: ['(']}", "team.yaml:2: patterns.alert[0]: not a valid"),
        (wrapped("tiers: {git.clen: block}"), "team.yaml:3: hooks.security_validator.tiers.git"),
    ],
)
def test_a_bad_include_is_named_and_costs_nothing_else(home, broken, complaint):
    def spoil():
        policy.unlink(missing_ok=True) if broken is None else write(policy, broken)

    policy, own = home.root / "team.yaml", "tiers: {team.deploy: confirm, shell.sudo: block}"
    spoil()
    source = load(home, own)
    assert complaint in source.error and "do not apply" in source.error
    assert tiers(home, source, "shipit", "sudo ls") == ["pass", "block"]

    write(policy, POLICY)
    assert load(home).error == ""
    spoil()
    source = load(home, own)
    assert complaint in source.error and "last good version stays" in source.error
    assert tiers(home, source, "shipit", "sudo ls") == ["confirm", "block"]


def test_a_rule_that_leaves_the_policy_does_not_break_the_settings_that_name_it(home):
    write(home.root / "team.yaml", "rules: []")
    source = load(home, "tiers: {team.deploy: pass, shell.sudo: block}")
    assert "tiers.team.deploy: no rule has this id" in source.error
    assert tiers(home, source, "sudo ls") == ["block"]


def test_settings_that_are_not_saved_yet_get_their_includes(home):
    write(home.root / "team.yaml", POLICY)
    text = wrapped("include: ~/team.yaml\ntiers: {team.deploy: confirm}").encode()
    guard = load_settings(text, "draft", lambda own: guard_for(home.paths, own))
    assert str(judge(guard, "shipit", str(home.project)).tier) == "confirm"


def test_a_projects_own_file_can_be_included(home):
    path = write(home.project / ".kiro/config/hooks.yaml", wrapped(POLICY.split("tiers")[0]))
    assert load(home, include=path).current.guard.rules_at(str(home.project)).problem == ""


def test_a_project_and_a_policy_may_use_one_id(home):
    write(home.root / "team.yaml", POLICY)
    own = "rules: [{id: team.deploy, tier: confirm, program: launch, reason: Ours.}]"
    write(home.project / ".kiro/config/hooks.yaml", wrapped(f"{own}\ntiers: {{git.clean: block}}"))
    commands = "shipit", "launch", "git clean -f"
    assert tiers(home, load(home), *commands) == ["block", "confirm", "block"]
    lowered = load(home, "tiers: {team.deploy: pass}")
    assert tiers(home, lowered, *commands) == ["pass", "confirm", "block"]


def test_a_daemon_follows_the_policy_and_keeps_its_last_good_version(warm):
    def blocks(word):
        return kiro.decision(warm.shim(kiro.shell(word))) == "block"

    policy = write(warm.root / "team.yaml", "patterns: {blocked: ^one}")
    warm.configure(wrapped("include: ~/team.yaml"))
    assert blocks("one")
    warm.configure(wrapped("include: ~/team.yaml\nstrict_mod: on"))
    write(policy, "patterns: {blocked: ^two}")
    assert (blocks("one"), blocks("two")) == (False, True)

    write(policy, "patterns: [")
    warm.configure(wrapped("include: ~/team.yaml\npatterns: {blocked: ^own}"))
    assert blocks("two") and blocks("own")
    reloaded = warm.ctl("reload")
    assert reloaded.returncode == 1
    told = reloaded.stderr, warm.ctl("status").stdout, warm.ctl("check", "ls").stderr
    for text in (*told, warm.shim(kiro.start()).stdout):
        assert f"{policy}:1: not valid YAML" in text

    warm.kill()
    with warm.without_daemon():
        assert blocks("two")
    warm.start()
    assert blocks("two")
    write(policy, "patterns: {blocked: ^three}")
    assert blocks("three") and warm.rpc("status")["problems"] == []
