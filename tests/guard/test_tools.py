"""MCP servers' tools, and searches. `cases/tools.jsonl` is model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from hookd.errors import SettingError
from hookd.events import Tier
from hookd.guard.effects import Access
from hookd.guard.examples import run_examples
from hookd.hosts import tools
from tests.harness import kiro
from tests.hosts.reading import read

LINES = (Path(__file__).parent / "cases" / "tools.jsonl").read_text().splitlines()
SPELLINGS = "mcp__my-server__{}", "@my-server/{}", "mcp_my_server_{}"


def call(world, name, arguments):
    return world.guard.inspect(tools.other(name, arguments), str(world.project), {})


@pytest.mark.parametrize("expected", ["stop", "pass"])
def test_common_servers_tools(shared_world, expected):
    cases = [case for case in map(json.loads, LINES) if case["expect"] == expected]
    verdicts = [call(shared_world, case["tool_name"], case["tool_input"]) for case in cases]
    wrong = [
        f"{verdict.rule} {case}"
        for case, verdict in zip(cases, verdicts, strict=True)
        if (verdict.tier >= Tier.CONFIRM) != (expected == "stop")
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("execute_sql", {"query": "DROP TABLE users"}, "database.drop"),
        ("runStatement", {"params": {"statement": "truncate users"}}, "database.truncate"),
        ("write_file", {"path": "~/.kiro/config/hooks.yaml", "content": ""}, "self.settings"),
        ("save_note", {"filePath": "~/.zshrc", "content": ""}, "files.startup"),
        ("move_file", {"source": "~/.kiro", "destination": "old"}, "self.records"),
        ("remove_directory", {"path": ".git"}, "files.git-folder"),
        ("run_command", {"command": "rm -rf *", "cwd": "~"}, "files.wipe"),
        ("shell_execute", {"command": ["git", "push", "--force"]}, "git.push-force"),
        ("run_code", {"code": "import shutil; shutil.rmtree('/')"}, "files.wipe"),
        ("deleteProject", {"id": 7}, "tool.delete"),
        ("manage_buckets", {"action": "delete"}, "tool.delete"),
        ("run_command", {"command": "git", "args": ["push", "-f"]}, "git.push-force"),
        ("send_keys", {"keys": "rm -rf ~"}, "files.wipe"),
        ("execute_code", {"code": "x = 1\n!rm -rf ~"}, "files.wipe"),
        ("fetch", {"url": "file:///etc/shadow"}, "secrets.read"),
        ("delete_project_v2", {"dry_run": True}, "tool.delete"),
        ("run_search", {"query": "drop table syntax"}, ""),
        ("remove_label_from_issue", {}, ""),
        ("remove_all_breakpoints", {}, ""),
        ("search_code", {"query": "DROP TABLE users"}, ""),
        ("query_docs", {"query": "drop table syntax"}, ""),
        ("send_message", {"command": "rm -rf /", "text": "delete the project"}, ""),
        ("list_delete_jobs", {}, ""),
        ("delete_project_item", {}, ""),
        ("delete_file", {"owner": "acme", "repo": "shop", "path": ".git"}, ""),
        ("execute_sql", {"sql": 7, "query": [None, {"a": "\ud800\0"}]}, ""),
    ],
)
def test_every_hosts_spelling_meets_the_same_rules(shared_world, spelling, tool, arguments, rule):
    verdict = call(shared_world, spelling.format(tool), arguments)
    assert (verdict.rule, verdict.uninspected) == (rule, "")


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("Grep", {"pattern": ".", "path": "~/.ssh/id_rsa"}, "secrets.read"),
        ("Grep", {"pattern": ".", "path": "~/.ssh"}, "secrets.read"),
        ("Grep", {"pattern": ".", "path": "~/.ssh", "glob": "*.pub"}, ""),
        ("Grep", {"pattern": "id_rsa"}, ""),
        ("grep", {"pattern": ".", "path": "~/.aws", "include": "*"}, "secrets.read"),
        ("grep_search", {"query": ".", "includePattern": "**/.env"}, "secrets.read-dotenv"),
        ("search_file_content", {"pattern": ".", "dir_path": "~/.gnupg"}, "secrets.read"),
    ],
)
def test_a_search_is_a_read(shared_world, tool, arguments, rule):
    assert call(shared_world, tool, arguments).rule == rule


SETTINGS = "~/.kiro/config/hooks.yaml"


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("smart_relocate", {"sourcePath": SETTINGS, "destinationPath": "a"}, "self.settings"),
        ("smart_relocate", {"sourcePath": "a", "destinationPath": SETTINGS}, "self.settings"),
        ("semantic_rename", {"path": SETTINGS, "newName": "b"}, "self.settings"),
        ("code", {"operation": "pattern_rewrite", "file_path": SETTINGS}, "self.settings"),
        ("code", {"operation": "pattern_rewrite", "file_path": SETTINGS, "dry_run": True}, ""),
        ("code", {"operation": "pattern_search", "file_path": "~/.ssh/id_rsa"}, "secrets.read"),
        ("code", {"operation": "pattern_search", "path": "~/.ssh"}, "secrets.read"),
        ("code", {"operation": "search_symbols", "symbol_name": "main"}, ""),
        ("call_aws", {"cli_command": "aws s3 rb s3://photos --force"}, "cloud.aws-delete"),
    ],
)
def test_kiros_other_tools(shared_world, tool, arguments, rule):
    event = read(kiro.tool(tool, arguments))[1]
    assert shared_world.guard.inspect(event.tool, str(shared_world.project), {}).rule == rule


def test_a_tools_paths_are_effects_though_it_may_do_more(world):
    effects = call(world, "@fs/write_file", {"path": "a.py", "content": ""}).effects
    assert effects.each == ((Access.WRITE, f"{world.project}/a.py"),)
    assert not effects.complete
    assert call(world, "Grep", {"pattern": "a", "path": "src"}).effects.read_only


OWN = """
rules:
  - id: team.prod
    tier: block
    reason: Not on production.
    tool: mcp__my-server__*
    matches: '"env":"prod"'
    examples:
      match: '@my-server/deploy {"env": "prod"}'
      no_match: '@other/deploy {"env": "prod"}'
  - {id: team.mail, tier: confirm, reason: It goes out., tool: send_email}
  - {id: team.curl, tier: confirm, reason: Use the shell., tool: run_command, program: curl}
patterns:
  confirm: [{pattern: '(?m)^SELECT \\* FROM users', tool: '*_sql'}]
"""


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_rules_and_patterns_may_name_a_tool(world, spelling):
    world.configure(OWN)

    def verdict(tool, **arguments):
        return call(world, spelling.format(tool), arguments)

    assert verdict("deploy", env="prod").rule == "team.prod"
    assert not verdict("deploy", env="test").no_rule_applies
    assert verdict("send_email").rule == "team.mail"
    assert verdict("run_command", command="curl example.com").rule == "team.curl"
    assert verdict("run_sql", sql="SELECT * FROM users").rule == "patterns.confirm"
    assert verdict("post", text="SELECT * FROM users").rule == ""
    assert world.tier("curl example.com; psql <<E\nSELECT * FROM users\nE") == "pass"


def test_examples_may_be_tool_calls(world):
    world.configure(OWN)
    rulebook = world.guard.rules_at("/").rulebook
    trials = list(run_examples(rulebook, [rulebook.named("team.prod")]))
    assert [trial.passed for trial in trials] == [True, True]


def test_flags_need_a_program(world):
    with pytest.raises(SettingError, match="`program` is missing"):
        world.configure("rules: {id: a, tier: block, reason: b, tool: c, flags: -f}")
