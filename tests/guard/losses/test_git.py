"""Git commands that a rule asks about, weighed in a real repository."""

import os

import psutil
import pytest

from tests.guard.losses.conftest import HUGE
from tests.harness.home import write
from tests.harness.undo import git, repository, tree

ON_B = (
    *("git checkout -- b.py", "git checkout b.py", "git checkout HEAD b.py", "git checkout ."),
    *("git restore b.py", "git restore -SW .", "git reset --hard", "git checkout -f main"),
    *("git switch --discard-changes main", "cd src && git checkout -- ..", "git -C src restore :/"),
    *("git checkout -- '*.py'", 'cd "$(git rev-parse --show-toplevel)" && git checkout b.py'),
)


def test_a_clean_tree_has_nothing_to_lose(scene):
    scene.commit({"package.json": "{}"})
    scene.fill({"src/__pycache__/c.pyc": "built", "build/app": "built", "node_modules/a/a.js": ""})
    more = "git clean -fdx", "git checkout -- . && git clean -fd", "git stash clear"
    assert scene.tiers(*ON_B, *more) == "pass"
    scene.has_undo = False
    assert scene.tiers(*ON_B, *more) == "pass"


def test_the_users_changes_ask_and_are_named(scene):
    scene.fill({"b.py": "b = 1\n" + "more\n" * 40})
    assert scene.tiers(*ON_B) == "confirm"
    verdict = scene.judge("git reset --hard")
    assert verdict.stake == "would discard your uncommitted changes in b.py (+40 lines)"
    assert verdict.stake in verdict.message
    assert scene.tiers("git checkout -- a.py", "git restore src", "git clean -fd") == "pass"


def test_the_chats_own_changes_alert_while_they_are_saved(scene):
    with scene.agent():
        scene.fill({"b.py": "b = 2\n"})
    assert scene.tiers(*ON_B) == "alert"
    notice = "hookd: this would discard this chat's uncommitted changes in b.py (+1 -1 lines)."
    assert scene.judge("git restore b.py").notice == notice
    scene.has_undo = False
    assert scene.tiers(*ON_B) == "confirm"


def test_its_own_changes_ask_if_they_are_not_saved(scene):
    with scene.agent():
        scene.fill({"b.py": HUGE})
    verdict = scene.judge("git restore b.py")
    assert str(verdict.tier) == "confirm"
    assert verdict.stake.endswith("undo has no copy of b.py (over hooks.undo.max_file_bytes)")


@pytest.mark.parametrize(
    "order", ["user chat", "chat user", "chat user chat", "other", "other chat"]
)
def test_changes_that_anyone_else_has_a_part_in_ask(scene, order):
    for number, who in enumerate(order.split(), 2):
        if who == "user":
            scene.fill({"b.py": f"b = {number}\n"})
        else:
            with scene.agent("chat-1" if who == "chat" else "chat-2"):
                scene.fill({"b.py": f"b = {number}\n"})
    assert scene.tier("git restore b.py") == "confirm"


def test_only_the_others_work_is_named(scene):
    scene.fill({"a.py": ""})
    with scene.agent():
        scene.fill({"b.py": "b = 2\n"})
    stake = "would discard your uncommitted changes in a.py (-1 line)"
    assert scene.judge("git reset --hard").stake == stake
    assert scene.tier("git restore b.py") == "alert"


def test_work_on_top_of_a_commit_of_the_users_changes_is_the_chats(scene):
    scene.fill({"b.py": "b = 2\n"})
    with scene.agent():
        scene.git("commit", "-qam", "the user's")
    with scene.agent():
        scene.fill({"b.py": "b = 3\n"})
    assert scene.tier("git restore b.py") == "alert"


@pytest.mark.parametrize("is_older_than_the_history", [False, True])
def test_stashing_and_popping_does_not_make_the_users_changes_the_chats(
    scene, is_older_than_the_history
):
    scene.fill({"b.py": "b = 2\n"})
    if is_older_than_the_history:
        scene.git("stash")
    else:
        with scene.agent():
            scene.git("stash")
    with scene.agent():
        scene.git("stash", "pop")
    assert scene.tier("git restore b.py") == "confirm"


def test_staged_changes_count_where_the_index_goes_too(scene):
    scene.fill({"b.py": "b = 2\n"})
    scene.git("add", "b.py")
    assert scene.tiers("git checkout -- b.py", "git restore b.py") == "pass"
    unstaging = "git reset -q HEAD b.py && git checkout -- b.py"
    assert scene.tiers("git checkout HEAD -- b.py", "git reset --hard", unstaging) == "confirm"
    (scene.project / "b.py").unlink()
    assert scene.tier("git reset --hard") == "confirm"


def test_a_deleted_file_comes_back_at_no_loss(scene):
    (scene.project / "b.py").unlink()
    assert scene.tiers(*ON_B) == "pass"


def test_changes_that_git_is_told_to_overlook_count(scene):
    scene.git("update-index", "--assume-unchanged", "b.py")
    assert scene.tier("git checkout .") == "pass"
    scene.fill({"b.py": "b = 2\n"})
    assert scene.tier("git checkout .") == "confirm"


def test_clean_counts_what_its_options_take(scene):
    scene.fill({"runs/1/result": "42"})
    assert (scene.tier("git clean -fd"), scene.tier("git clean -fdx src")) == ("pass", "pass")
    assert scene.tiers("git clean -fdx", "git clean -fdX", "git clean -fdx runs/1") == "confirm"
    assert scene.tier("cd runs/1 && git clean -fdx") == "confirm"
    scene.fill({"notes/todo.md": "call"})
    assert scene.judge("git clean -fd").stake == "would discard your notes/"
    assert scene.tier("git clean -f notes/todo.md") == "confirm"


def test_cleaning_up_after_itself_alerts(scene):
    with scene.agent():
        scene.fill({"repro/bug.py": "1", "try.py": "2"})
    assert scene.tier("git clean -fd") == "alert"
    scene.fill({"repro/mine.txt": "3"})
    assert scene.tier("git clean -fd") == "confirm"


def test_an_untracked_file_that_a_commit_would_replace_counts(scene):
    scene.git("switch", "-qc", "other")
    scene.commit({"notes.md": "theirs"})
    scene.git("switch", "-q", "main")
    commands = "git reset --hard other", "git checkout -f other", "git checkout other -- ."
    assert scene.tiers(*commands) == "pass"
    scene.fill({"notes.md": "mine"})
    assert scene.tiers(*commands) == "confirm"


def branch(scene, *commits):
    scene.git("switch", "-qc", "fix")
    for files in commits or ({"a.py": "a = 1\nfixed\n"}, {"d.py": "new\n"}):
        scene.commit(files)
    scene.git("switch", "-q", "main")


LEAVE_FIX = (
    *("git branch -D fix", "git branch -f fix main", "git checkout -B fix", "git switch -C fix"),
    *("git update-ref -d refs/heads/fix", "git branch -M main fix"),
    *("git worktree add -B fix ../other main", "git update-ref refs/heads/fix main"),
    "git checkout main && git pull && git branch -D fix",
)


def test_commits_that_nothing_else_holds_ask(scene):
    branch(scene)
    assert scene.tiers(*LEAVE_FIX) == "confirm"
    stake = "would discard 2 commits on fix, which nothing else holds"
    assert scene.judge("git branch -D fix").stake == stake
    assert scene.tier("git branch -D no-such-branch") == "pass"


@pytest.mark.parametrize(
    "keep",
    [
        [("merge", "fix")],
        [("tag", "kept", "fix")],
        [("update-ref", "refs/remotes/origin/fix", "fix")],
        [("merge", "--squash", "fix"), ("commit", "-qm", "squashed")],
        [("cherry-pick", "fix~", "fix")],
    ],
    ids=["merged", "tagged", "pushed", "squashed", "rebased"],
)
def test_a_branch_whose_work_lives_on_may_go(scene, keep):
    branch(scene)
    scene.commit({"b.py": "b = 2\n"})
    for step in keep:
        scene.git(*step)
    scene.commit({"a.py": "moved on\n"})
    assert scene.tiers(*LEAVE_FIX) == "pass"


def test_a_squash_counts_when_the_file_had_moved_on_but_not_when_the_branch_has(scene):
    lines = [f"line {number}\n" for number in range(20)]
    scene.commit({"a.py": "".join(lines)})
    branch(scene, {"a.py": "".join(lines) + "one\n"}, {"a.py": "".join(lines) + "two\n"})
    scene.commit({"a.py": "".join(lines[1:])})
    scene.git("merge", "--squash", "fix")
    scene.git("commit", "-qm", "squashed")
    assert scene.tier("git branch -D fix") == "pass"
    scene.git("switch", "-q", "fix")
    scene.commit({"b.py": "b = 2\n"})
    scene.git("switch", "-q", "main")
    assert scene.tier("git branch -D fix") == "confirm"


def test_branches_that_hold_only_each_other_ask(scene):
    branch(scene)
    scene.git("branch", "copy", "fix")
    assert scene.tier("git branch -D fix") == "pass"
    assert (
        scene.tiers("git branch -D fix copy", "git branch -D fix; git branch -D copy") == "confirm"
    )


def test_a_hard_reset_counts_the_commits_that_it_leaves(scene):
    scene.commit({"a.py": "a = 2\n"})
    assert scene.judge("git reset --hard HEAD~1").stake.startswith("would discard 1 commit on main")
    scene.git("switch", "-q", "--detach")
    assert scene.tier("git reset --hard HEAD~1") == "pass"
    scene.commit({"a.py": "a = 3\n"})
    assert scene.tiers("git reset --hard HEAD~1", "git checkout -f main") == "confirm"


def test_the_chats_own_branch_alerts(scene):
    with scene.agent():
        branch(scene)
    assert scene.tier("git branch -D fix") == "alert"


def test_a_commit_of_the_users_changes_is_not_the_chats_own(scene):
    scene.fill({"b.py": "b = 2\n"})
    with scene.agent():
        scene.git("commit", "-qam", "all")
    assert scene.tier("git reset --hard HEAD~1") == "confirm"


def test_a_stash_is_its_authors_until_the_files_hold_it_again(scene):
    scene.fill({"a.py": "a = 2\n"})
    with scene.agent():
        scene.git("stash")
    with scene.agent():
        scene.fill({"b.py": "b = 2\n", "new.py": "1"})
    with scene.agent():
        scene.git("stash", "-u")
    assert scene.tiers("git stash drop", "git stash drop 0") == "alert"
    shifted = "git stash drop; git stash drop"
    assert scene.tiers("git stash drop stash@{1}", "git stash clear", shifted) == "confirm"
    assert "stash@{1} (a.py)" in scene.judge("git stash drop 1").stake
    scene.git("stash", "apply", "1")
    assert scene.tier("git stash drop 1") == "pass"
    assert scene.tier("git checkout . && git stash drop 1") == "confirm"


def test_a_work_tree_is_weighed_where_it_lies(scene):
    scene.git("worktree", "add", "-q", "../fix")
    assert scene.tier("git worktree remove --force ../fix") == "pass"
    scene.fill({"../fix/runs/result": "42"})
    assert scene.tier("git worktree remove --force ../fix") == "confirm"


@pytest.mark.parametrize(
    "command",
    [
        "echo x >> b.py && git checkout b.py",
        "./generate.sh; git reset --hard",
        "git stash pop && git checkout .",
        "git fetch && git reset --hard main",
        "git commit -am x && git reset --hard HEAD~1",
        "git stash && git stash drop",
        "rm .gitignore; git clean -fd",
        "git checkout -- $FILES",
        "git checkout -- $(git diff --name-only)",
        "cd $ELSEWHERE && git reset --hard",
        "cd missing && git reset --hard",
        "git reset --hard no-such-commit",
        "git reset --hard --recurse-submodules",
        "git --work-tree=../other reset --hard",
        "GIT_DIR=../other/.git git reset --hard",
        "git checkout -p",
        "git clean -fd -e '!runs'",
        "git remote prune origin && git branch -D fix",
        "ssh host 'cd ~/app && git reset --hard'",
        "docker exec web git reset --hard",
        "git push --force",
        "git push origin --delete main",
        "git reflog expire --expire=now --all",
        "rm -rf .git",
        "rm -rf .",
        "find . -delete",
    ],
)
def test_without_proof_the_rule_stands(scene, command):
    assert scene.tier(command) == "confirm"


def test_harmless_earlier_parts_leave_the_proof_alone(scene):
    commands = (
        "git status; git diff > /tmp/a.patch; git checkout .",
        "cp a.py x && git restore b.py",
    )
    assert scene.tiers(*commands) == "pass"


def test_gits_that_hang_side_by_side_are_all_ended(scene):
    (index := scene.project / ".git/index").unlink()
    os.mkfifo(index)
    assert str(scene.judge("git checkout -- a.py", seconds=1).tier) == "confirm"
    assert "git" not in [each.name() for each in psutil.Process().children()]


def test_the_rule_stands_if_git_is_too_slow_or_fails(scene):
    assert str(scene.judge("git reset --hard", seconds=0).tier) == "confirm"
    (scene.project / "src/.git").mkdir()
    assert scene.tier("cd src && git reset --hard") == "confirm"


@pytest.mark.parametrize("settings", ["weigh_losses: false", "tiers: {git.reset-hard: confirm}"])
def test_the_users_word_stands(scene, settings):
    scene.configure(settings)
    assert scene.tier("git reset --hard") == "confirm"


def test_a_projects_tier_stands(scene):
    policy = "hooks: {security_validator: {tiers: {git.reset-hard: confirm}}}"
    scene.commit({".kiro/config/hooks.yaml": policy})
    assert (scene.tier("git reset --hard"), scene.tier("git checkout .")) == ("confirm", "pass")


def test_reading_git_writes_nothing_and_runs_nothing_of_the_repositorys(scene):
    repository(scene.project / "part", {"p.py": "1", ".gitattributes": "* filter=inner\n"})
    scene.commit({".gitattributes": "* filter=spy diff=spy\nb.py filter=a.b\n"})
    scene.git("add", "part")
    branch(scene)
    scene.fill({"b.py": "b = 2\n"})
    scene.git("stash")
    spy = scene.home.scratch / "spy"
    write(spy, f"#!/bin/sh\necho $0 >> {spy}.ran\n")
    spy.chmod(0o755)
    for key in ["filter.spy.clean", "filter.a.b.process", "core.fsmonitor", "diff.spy.textconv"]:
        scene.git("config", key, str(spy))
    scene.git("config", "diff.external", str(spy))
    scene.git("config", "filter.spy.required", "true")
    git(scene.project / "part", "config", "filter.inner.clean", str(spy))
    (scene.project / ".git/hooks/post-index-change").symlink_to(spy)
    scene.fill({"a.py": "a = 2\n", "b.py": "b = 3\n", "src/c.py": "c = 1\n", "part/p.py": "2"})
    before = tree(scene.project, with_git=True)

    for command in (
        "git reset --hard fix",
        "git branch -D fix",
        "git stash drop",
        "rm -r a.py part",
    ):
        assert scene.judge(command).stake

    assert not spy.with_suffix(".ran").exists()
    assert tree(scene.project, with_git=True) == before


def test_what_is_added_first_goes_with_a_hard_reset(scene):
    scene.fill({"notes.txt": "mine"})
    assert (
        scene.tiers("git add -A && git reset --hard", "git add .; git restore -SW .") == "confirm"
    )


def test_what_only_an_uncommitted_rule_ignores_goes_with_a_clean_after_a_discard(scene):
    scene.fill({"runs/result": "42"})
    assert scene.tier("git stash && git clean -fd") == "pass"
    scene.fill({".gitignore": "/runs\n/data\n", "data/r.csv": "1"})
    assert scene.tier("git stash && git clean -fd") == "confirm"


def test_a_file_that_stands_where_a_commit_has_a_folder_counts(scene):
    branch(scene, {"notes/a.md": "theirs"})
    scene.fill({"notes": "mine"})
    assert scene.tier("git checkout -f fix") == "confirm"


def test_the_same_line_in_another_place_is_another_change(scene):
    text = "def a():\n{}    one()\n" + "\n" * 9 + "def b():\n{}    two()\n"
    scene.commit({"a.py": text.format("", "")})
    branch(scene, {"a.py": text.format("    check()\n", "")})
    scene.commit({"a.py": text.format("", "    check()\n")})
    assert scene.tier("git branch -D fix") == "confirm"


def test_applying_the_users_stash_does_not_make_it_the_chats(scene):
    scene.fill({"b.py": "b = 2\n"})
    scene.git("stash")
    with scene.worker.one_step(text="git stash apply"):
        scene.git("stash", "apply")
    assert scene.tier("git restore b.py") == "confirm"


def test_a_sparse_index_is_not_read_as_that_would_write(scene):
    scene.commit({"docs/a.md": "1"})
    scene.git("sparse-checkout", "set", "--sparse-index", "src")
    scene.fill({"src/c.py": "c = 2\n"})
    scene.git("add", "src")
    before = tree(scene.project, with_git=True)
    assert scene.tier("git reset --hard") == "confirm"
    assert tree(scene.project, with_git=True) == before


def test_a_staged_version_that_a_commit_holds_is_no_loss(scene):
    scene.commit({"b.py": "b = 2\n"})
    scene.git("checkout", "HEAD~1", "--", "b.py")
    scene.git("mv", "a.py", "z.py")
    assert scene.tiers("git checkout HEAD -- b.py", "git reset --hard") == "pass"
    scene.fill({"z.py": "edited\n"})
    assert scene.tier("git reset --hard") == "confirm"


def test_after_a_pruning_fetch_only_local_refs_hold_a_branch(scene):
    branch(scene)
    scene.git("update-ref", "refs/remotes/origin/fix", "fix")
    assert scene.tier("git fetch --prune && git branch -D fix") == "confirm"
    scene.git("merge", "fix")
    assert scene.tier("git fetch --prune && git branch -D fix") == "pass"


def test_line_ends_that_git_converts_do_not_hide_whose_edit_it_is(scene):
    scene.commit({".gitattributes": "* text=auto\n", "w.txt": b"one\r\n"})
    with scene.agent():
        scene.fill({"w.txt": b"two\r\n"})
    assert scene.tier("git restore w.txt") == "alert"
