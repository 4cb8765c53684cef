import json

from tests.harness.home import write

RULE = """
hooks:
  security_validator:
    tiers: {git.clean: pass}
    rules:
      - id: team.deploy
        tier: block
        program: shipit
        flags: --prod
        reason: This goes live.
        examples: {match: [%s], no_match: [shipit]}
"""


def test_check_shows_commands_paths_and_the_rule_with_no_daemon(home):
    (home.root / "notes").mkdir()
    (home.root / "notes/todo.md").touch()
    done = home.ctl("check", "cd .. && nice rm -r notes")
    assert done.returncode == 1
    assert done.stdout.startswith("confirm: files.delete-outside\n")
    assert "rm -r notes" in done.stdout
    assert f"{home.root}/notes (delete recursively)" in done.stdout
    assert not home.daemons()


def test_check_exits_0_on_an_alert_and_reads_stdin(home):
    done = home.ctl("check", "-", input=b"echo \xff\nsudo ls")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "alert: shell.sudo")


def test_check_takes_a_folder_and_prints_json(home):
    verdict = home.ctl_json("check", "--cwd", "~", "rm -rf *")
    assert (verdict["tier"], verdict["rule"]) == ("block", "files.wipe")
    assert verdict["commands"] == [["rm", "-rf", "*"]]
    assert verdict["paths"] == [{"access": "delete recursively", "path": f"{home.root}/*"}]


def test_check_names_a_broken_project_file(home):
    path = write(home.project / ".kiro/config/hooks.yaml", "hooks:\n  security_validatr: {}\n")
    done = home.ctl("check", "ls")
    assert done.returncode == 0
    assert f"{path}:2" in done.stderr


def test_rules_lists_the_tiers_in_force(home):
    home.configure(RULE % "shipit --prod")
    listed = {rule["id"]: (rule["tier"], rule["shipped"]) for rule in home.ctl_json("rules")}
    assert (listed["git.clean"], listed["team.deploy"]) == (("pass", True), ("block", False))


def test_rules_test_runs_the_users_examples(home):
    home.configure(RULE % "shipit --prod")
    assert home.ctl("rules", "test").returncode == 0
    home.configure(RULE % "shipit --staging")
    done = home.ctl("rules", "test", "--json")
    assert done.returncode == 1
    assert [each["command"] for each in json.loads(done.stdout)["failures"]] == ["shipit --staging"]


def test_rules_test_fails_on_a_rule_that_does_not_load(home):
    home.configure(RULE.replace("--prod", "prod") % "shipit")
    done = home.ctl("rules", "test")
    assert done.returncode == 1
    assert "hooks.yaml:9: hooks.security_validator.rules[0].flags[0]" in done.stderr


def test_one_rule_is_explained_with_where_its_tier_comes_from(home, ctl):
    def explained(rule):
        report = json.loads(ctl("rules", "--json", rule))
        return report["tier"], report["tier_from"]["kind"], report["defined_in"]["kind"]

    team = write(home.root / "team.yaml", RULE % "shipit --prod")
    own = "include: ~/team.yaml, tiers: {team.deploy: alert}, patterns: {alert: [one, two]}"
    home.configure(f"hooks: {{security_validator: {{{own}}}}}")
    raised = "hooks: {security_validator: {tiers: {shell.sudo: block}}}"
    write(home.project / ".kiro/config/hooks.yaml", raised)
    assert explained("git.push-force") == ("confirm", "shipped", "shipped")
    assert explained("git.clean") == ("pass", "include", "shipped")
    assert explained("team.deploy") == ("alert", "user", "include")
    assert explained("shell.sudo") == ("block", "project", "shipped")
    for text in (str(team), "This goes live.", "`shipit`", "`--prod`", "shipit --prod"):
        assert text in ctl("rules", "team.deploy")
    assert "`one` or `two`" in ctl("rules", "patterns.alert")
    assert "hookctl allow --last" in ctl("rules", "git.stash-drop")
    assert "hookctl allow --last" not in ctl("rules", "files.wipe")


def test_an_unknown_rule_gets_near_matches(home):
    for typed in ("git.push-forse", "push-force"):
        done = home.ctl("rules", typed)
        assert done.returncode == 1
        assert "did you mean git.push-force" in done.stderr
