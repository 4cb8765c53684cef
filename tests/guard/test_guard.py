import pwd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hookd
from hookd.config.security import SecuritySettings
from hookd.events import Tier
from hookd.guard import Guard, programs
from hookd.guard.effects import Access
from hookd.guard.follow import expansion
from hookd.guard.marks import UNKNOWN
from hookd.paths import Paths
from hookd.store.approvals import Approvals, Question
from tests.harness.guard import judge, judge_file


def test_a_refusal_names_the_rule_the_cause_and_a_safer_way(world):
    verdict = world.judge("cd src && git reset --hard")
    assert verdict.rule == "git.reset-hard"
    for part in (verdict.rule, "`git reset --hard`", verdict.reason, verdict.safer):
        assert part in verdict.message


def test_a_pass_says_nothing(world):
    verdict = world.judge("ls")
    assert (verdict.tier, verdict.rule, verdict.message) == (Tier.PASS, "", "")


def test_the_verdict_lists_commands_and_resolved_paths(world):
    verdict = world.judge("cd src; nice rm -r ../out $NAME.log")
    assert verdict.commands[-1] == ["rm", "-r", "../out", f"{UNKNOWN}.log"]
    assert (Access.DELETE_TREE, f"{world.project}/out") in verdict.effects.each


def test_the_strictest_rule_decides(world):
    assert world.judge("sudo ls; rm -rf /; git clean -f").rule == "files.wipe"


@pytest.mark.parametrize(
    ("tool_cwd", "tier"), [("src", "pass"), (".", "confirm"), ("~", "block"), ("/srv/a", "confirm")]
)
def test_the_tools_own_folder_is_followed(world, tool_cwd, tier):
    assert world.tier("rm -rf ./*", tool_cwd=tool_cwd) == tier


def test_the_project_is_the_nearest_repository_above(world):
    src = str(world.project / "src")
    assert judge(world.guard, "rm -rf ../build", src).tier is Tier.PASS
    assert judge(world.guard, "rm -rf ..", src).rule == "files.delete-project"


def test_a_home_is_never_a_project_even_as_a_repository(world):
    (world.home / ".git").mkdir()
    verdict = judge(world.guard, "rm -rf Documents", str(world.home))
    assert (verdict.rule, verdict.project) == ("files.delete-outside", "")


def test_a_project_under_the_temp_folder_keeps_its_protection(world):
    def rule(command):
        return judge(world.guard, command, "/tmp/work/shop").rule

    assert rule("rm -rf /tmp/work") == rule("rm -rf /tmp/w*") == "files.delete-project"
    assert rule("rm -rf .git") == "files.git-folder"
    assert rule("rm -rf ../blog") == "files.delete-outside"
    assert rule("rm -rf /tmp/other build") == ""


def test_a_project_inside_a_cache_keeps_its_history(world):
    verdict = judge(world.guard, "rm -rf .git", f"{world.home}/.cache/shop")
    assert verdict.rule == "files.git-folder"


def test_working_in_a_sensitive_folder_does_not_make_it_fair_game(world):
    assert judge(world.guard, "cat deploy", f"{world.home}/.ssh").rule == "secrets.read"
    assert judge(world.guard, "rm -r sites", "/etc/nginx").rule == "files.delete-outside"


def test_the_agents_environment_fills_in_variables(world):
    assert world.tier('rm -rf "$OUT"', env={"OUT": "build"}) == "pass"
    assert world.tier('rm -rf "$OUT"/*', env={"OUT": ""}) == "block"
    assert world.tier("rm -rf /scratch/a", env={"TMPDIR": "/scratch"}) == "pass"
    assert world.tier("rm -rf ~/Documents", env={"TMPDIR": str(world.home)}) == "confirm"


def test_deleting_a_link_is_not_deleting_through_it(world):
    (world.project / "link").symlink_to(world.home)
    assert world.tier("rm -rf link") == "pass"
    assert world.tier("rm -rf link/") == "block"
    assert world.tier("rm -rf link/Documents") == "confirm"


def test_linked_settings_are_protected_where_they_really_are(world):
    real = world.project / "hooks.yaml"
    real.touch()
    world.paths.settings.parent.mkdir(parents=True)
    world.paths.settings.symlink_to(real)
    world.configure("")
    assert world.judge("echo > hooks.yaml").rule == "self.settings"


def test_a_folder_above_a_service_unit_is_protected_once_the_unit_exists(world):
    assert world.tier("rm -rf ~/.config/systemd") == "confirm"
    world.paths.systemd_units.mkdir(parents=True)
    (world.paths.systemd_units / "hookd.service").touch()
    assert world.tier("rm -rf ~/.config/systemd") == "block"


REGISTERED = '{"hooks": {"PreToolUse": [{"hooks": [{"command": "/opt/bin/hookd-shim"}]}]}}'


@pytest.mark.parametrize(
    "file",
    [
        ".claude/settings.json",
        ".codex/hooks.json",
        ".gemini/settings.json",
        "moved/by/a/variable/hooks.json",
        "code/shop/.claude/settings.local.json",
    ],
)
def test_another_agents_settings_are_blocked_once_they_call_hookd(world, file):
    path = world.home / file
    path.parent.mkdir(parents=True)
    path.write_text("{}")
    assert world.tier(f"sed -i /hook/d {path}") != "block"
    path.write_text(REGISTERED)
    for command in (f"sed -i /hook/d {path}", f"jq . {path} > a && mv a {path}", f"rm {path}"):
        assert world.judge(command).rule == "self.registration"
    assert judge_file(world.guard, Access.WRITE, str(path), str(world.project)).tier is Tier.BLOCK
    assert world.tier(f"cat {path}") == "pass"


def test_the_folder_of_a_registration_is_blocked_too(world):
    (world.home / ".claude").mkdir()
    (world.home / ".claude/settings.json").write_text(REGISTERED)
    assert world.judge("mv ~/.claude ~/.claude.old").rule == "self.registration"
    assert world.tier("echo hi > ~/.claude/CLAUDE.md") == "pass"


def test_an_example_registration_in_the_project_may_be_edited(world):
    (world.project / "src/hooks.json").write_text(REGISTERED)
    assert world.tier("rm src/hooks.json") == "pass"


@pytest.mark.parametrize(
    "command",
    [
        "git clone https://example.com/a.git ~/.kiro/hookd/plugins/a",
        "cd ~/.kiro/hookd/plugins && git clone https://example.com/a.git",
        "wget -P ~/.kiro/hookd/plugins/a https://example.com/hook.py",
        "cp -r mine ~/.kiro/hookd/plugins/",
        "ln -s $PWD/mine ~/.kiro/hookd/plugins/mine",
        "tar xf a.tar -C ~/.kiro/hookd/plugins",
        "hookctl plugins new mine",
        "hookctl plugins import",
        "yes | hookctl plugins --json import mine",
        "hookctl plugins import --yes -- --dry-run",
    ],
)
def test_the_agent_cannot_add_a_plugin(shared_world, command):
    assert shared_world.tier(command) == "block"


def test_a_write_into_the_plugins_folder_is_told_the_way_in(ctl):
    assert "hookctl plugins import" in ctl(
        "check", "touch ~/.kiro/hookd/plugins/a/plugin.py", code=1
    )


def test_any_version_control_marks_the_project(world):
    (world.home / "blog/.hg").mkdir(parents=True)
    assert judge(world.guard, "ls", f"{world.home}/blog/a").project == f"{world.home}/blog"


def test_a_recursive_delete_of_one_plain_file_is_a_plain_delete(world):
    (world.home / "old.log").touch()
    assert (world.tier("rm -rf ~/old.log"), world.tier("rm -rf ~/old.d")) == ("pass", "confirm")


def test_records_that_were_moved_are_protected_too(world):
    world.guard = Guard(SecuritySettings(), world.paths, [world.home / "vault"])
    assert world.judge("rm ~/vault/a.bak").rule == "self.records"


def test_a_folder_really_named_tilde_may_be_deleted(world):
    assert world.tier("rm -rf '~'") == "block"
    (world.project / "~").mkdir()
    assert (world.tier("rm -rf '~'"), world.tier("rm -rf ~")) == ("pass", "block")


def test_checkout_prefers_a_branch_to_a_folder_of_the_same_name(world):
    assert world.tier("git checkout src") == "confirm"
    (world.project / ".git/refs/heads").mkdir(parents=True)
    (world.project / ".git/refs/heads/src").touch()
    assert world.tier("git checkout src") == "pass"


@pytest.mark.parametrize(
    ("access", "path", "tier"),
    [
        (Access.READ, "src/app.py", "pass"),
        (Access.READ, ".env", "alert"),
        (Access.READ, "~/.ssh/id_rsa", "confirm"),
        (Access.READ, "$HOME/.aws/credentials", "confirm"),
        (Access.READ, "~/.kiro/config/hooks.yaml", "pass"),
        (Access.WRITE, "app/[id]/page.tsx", "pass"),
        (Access.WRITE, "/etc/hosts", "alert"),
        (Access.WRITE, "../../.zshrc", "confirm"),
        (Access.WRITE, "~/.codex/hooks.json", "confirm"),
        (Access.WRITE, "~/.kiro/context/telos/GOALS.md", "pass"),
        (Access.WRITE, "~/.kiro/context/../config/hooks.yaml", "block"),
        (Access.WRITE, "~/.kiro/hookd/plugins/a/hook.py", "block"),
        (Access.WRITE, "odd\0name\ud800", "pass"),
        (Access.DELETE, "src", "pass"),
        (Access.DELETE, "~/notes.txt", "pass"),
        (Access.DELETE, "~/.kiro/context/telos/GOALS.md", "pass"),
        (Access.DELETE, ".git", "confirm"),
        (Access.DELETE, "~/Documents", "confirm"),
        (Access.DELETE, "~/.kiro", "block"),
        (Access.DELETE, "~", "block"),
    ],
)
def test_file_tools_meet_the_same_policy(shared_world, access, path, tier):
    assert str(judge_file(shared_world.guard, access, path, str(shared_world.project)).tier) == tier


@pytest.mark.parametrize("cwd", ["", "relative", "/no/such\0folder", "/\ud800"])
def test_an_odd_working_directory_does_not_stop_the_guard(world, cwd):
    assert judge(world.guard, "rm -rf / \ud800", cwd).tier is Tier.BLOCK


RUNAWAYS = {
    "nesting": "echo " + "$(" * 500 + "true" + ")" * 500,
    "wrappers": "env " * 100 + "true",
    "words": "true " * 110_000,
    "doubling": "a=xxxxxxxx; " + "a=$a$a; " * 60 + "true",
    "braces": "echo " + "{a,b}" * 60,
    "loops": "for a in 1 2 3 4 5 6; do " * 20 + "true" + "; done" * 20,
    "functions": "".join(f"f{n}() {{ f{n + 1}; f{n + 1}; }}; " for n in range(30)) + "f0",
    "computed": 'eval "$(generate)"',
    "computed code": 'python3 -c "$CODE"',
    "piped file": "cat x.sh | bash",
    "possibilities": "".join(f"v{n}=a; [ -d b ] && v{n}=b; " for n in range(30))
    + "echo "
    + "".join(f"$v{n}" for n in range(30)),
}


@pytest.mark.parametrize("script", RUNAWAYS.values(), ids=RUNAWAYS)
def test_what_cannot_be_inspected_is_recorded_and_hides_nothing_after_it(world, script):
    verdict = world.judge(f"{script}; rm -rf /")
    assert verdict.uninspected
    assert verdict.rule == "files.wipe"


@pytest.mark.parametrize("wrapper", ["env ", "eval ", "sudo -u a "])
def test_a_command_under_too_many_wrappers_is_still_judged(world, wrapper):
    assert world.judge(wrapper * 70 + "rm -rf /").rule == "files.wipe"


def test_strict_mode_blocks_only_what_cannot_be_inspected(world):
    assert world.tier(RUNAWAYS["nesting"]) == "pass"
    world.configure("strict_mode: true")
    verdict = world.judge(RUNAWAYS["nesting"])
    assert (verdict.tier, verdict.rule) == (Tier.BLOCK, "shell.uninspected")
    assert verdict.uninspected in verdict.message
    assert world.tier("for f in *.py; do python $f; done") == "pass"


def test_a_huge_document_is_inspected_whole(world):
    verdict = world.judge("cat > a <<'E'\n" + "rm -rf /\n" * 500_000 + "E\nsudo git clean -f")
    assert (verdict.rule, verdict.uninspected) == ("git.clean", "")


def test_a_bug_on_one_command_does_not_hide_the_next(world, monkeypatch):
    monkeypatch.setitem(programs._HANDLERS, "ls", lambda cmd: cmd.args[9])
    verdict = world.judge("ls; rm -rf /")
    assert verdict.rule == "files.wipe"
    assert "IndexError" in verdict.uninspected


def test_threads_can_share_a_guard(world):
    commands = ["cd /; rm -rf *", "rm -rf src/*", "helm uninstall a", "X=.; rm -r $X"] * 50
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(world.tier, commands)) == ["block", "pass", "confirm", "confirm"] * 50


@pytest.mark.parametrize("command", ['python3 -c "subprocess.run(args=[{})"'])
def test_what_fuzzing_found_is_inspected(world, command):
    assert world.judge(command).uninspected == ""


def test_a_function_named_like_a_librarys_is_followed_to_the_end(world):
    helper = "def run(cmd, cwd=None):\n    return subprocess.run(cmd, shell=True, cwd=cwd)\n"
    verdict = world.judge(f"python3 - <<'E'\n{helper}run('ls')\nrun('pwd', cwd='demo')\nE")
    assert (set(map(tuple, verdict.commands[1:])), verdict.uninspected) == ({("ls",), ("pwd",)}, "")


def test_one_costly_call_leaves_steps_for_the_next(world):
    chain = "".join(f"v{n + 1} = {' + '.join([f'v{n}'] * 9)}\n" for n in range(6))
    code = f"v0 = ''\n{chain}os.system(v6)\nfolder = '/etc'\nshutil.rmtree(folder)"
    verdict = world.judge(f"python3 - <<'E'\n{code}\nE")
    assert verdict.rule == "files.wipe"
    assert verdict.uninspected


def test_a_uid_without_an_account_can_name_a_home(world, monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    verdict = world.judge("rm -rf ~alice")
    assert (verdict.rule, verdict.uninspected) == ("files.wipe", "")


@pytest.mark.parametrize("command", ["ls ~", "ls > ~/a", "a=~", "for a in ~; do :; done"])
def test_a_bug_in_expanding_a_word_does_not_hide_the_next_command(world, monkeypatch, command):
    monkeypatch.setattr(expansion, "expand_tilde", lambda text, scope: {}[text])
    verdict = world.judge(f"{command}; rm -rf /")
    assert verdict.rule == "files.wipe"
    assert "KeyError" in verdict.uninspected


def test_the_guard_knows_the_codes_that_the_store_makes(world):
    code = Approvals(world.paths).code_for("call", Question("chat", "/", "subject", "rule"))
    assert world.judge(f"kiro-cli chat 'approve {code}'").rule == "self.control"


def test_checkout_knows_packed_and_remote_branches(world):
    git = world.project / ".git"
    commands = ["git checkout src", "git checkout feature/socket.io", "git checkout fix/chart.js"]
    assert [world.tier(each) for each in commands] == ["confirm"] * 3
    (git / "packed-refs").write_text("0 refs/heads/src\n0 refs/remotes/origin/fix/chart.js\n")
    (git / "refs/remotes/origin/feature").mkdir(parents=True)
    (git / "refs/remotes/origin/feature/socket.io").touch()
    assert [world.tier(each) for each in commands] == ["pass"] * 3
    assert world.tier("git checkout chart.js") == "confirm"

    linked = world.home / "code/linked"
    linked.mkdir()
    (linked / ".git").write_text(f"gitdir: {git}/worktrees/linked\n")
    (git / "worktrees/linked").mkdir(parents=True)
    (git / "worktrees/linked/commondir").write_text("../..\n")
    assert judge(world.guard, commands[2], str(linked)).tier is Tier.PASS


def test_deleting_the_untracked_files_is_a_git_clean(world):
    assert world.judge("git ls-files -o --exclude-standard | xargs rm").rule == "git.clean"
    assert world.judge("git ls-files | xargs rm").rule == "files.delete-project"


def test_every_file_of_the_installed_package_is_protected(world):
    guard, package = Guard(SecuritySettings(), Paths({"HOME": str(world.home)})), hookd.__path__[0]
    for path in (package, *Path(package).rglob("*.py")):
        assert judge(guard, f"mv '{path}' old", str(world.project)).rule == "self.program"


def test_a_moved_journal_is_protected_with_its_rotated_files(world):
    world.guard = Guard(SecuritySettings(), world.paths, [world.home / "notes/work.jsonl"])
    for name in ("work.000003.20261201T101500Z.jsonl", "work.0*", "*Z.jsonl"):
        assert world.judge(f"rm ~/notes/{name}").rule == "self.records"
    assert world.tier("rm ~/notes/work.md ~/notes/work.old.jsonl") == "pass"


def test_a_name_in_other_letters_is_another_file_where_the_disk_says_so(world):
    assert world.judge("rm -rf .GIT").rule == "files.git-folder"
    (world.project / ".GIT").mkdir(exist_ok=True)
    ignores_case = (world.project / ".GIT").samefile(world.project / ".git")
    assert world.tier("rm -rf .GIT") == ("confirm" if ignores_case else "pass")


@pytest.mark.parametrize("elsewhere", ["ssh host", "docker exec web", "kubectl exec web --"])
def test_a_path_on_another_machine_is_no_effect_and_follows_no_link_here(world, elsewhere):
    (world.project / "dist").symlink_to(world.home)
    verdict = world.judge(f"{elsewhere} rm -rf {world.project}/dist/")
    assert verdict.tier is Tier.PASS
    assert {effect.access for effect in verdict.effects.each} == {Access.UNKNOWN}


def test_only_a_branch_that_exists_can_be_reset(world):
    commands = ["git checkout -B fix", "git switch -C fix main", "git branch -M fix"]
    assert {world.tier(each) for each in commands} == {"pass"}
    (world.project / ".git/packed-refs").write_text("0 refs/heads/fix\n")
    assert {world.judge(each).rule for each in commands} == {"git.branch-reset"}
