"""Git's state, with the real git in scratch repositories."""

import shutil

import pytest

from hookd.undo.wire import Targets
from tests.harness.home import write
from tests.harness.undo import fill, git, repository, tree


@pytest.fixture(params=["loose", "packed"])
def repo(request, home):
    """With a second branch, a tag, a stash, and staged and unstaged work."""
    project = home.project
    repository(project, {"a": "a\n", "b": "b\n"})
    git(project, "checkout", "-qb", "side")
    commit(project, "side")
    git(project, "tag", "-am", "note", "v1")
    git(project, "checkout", "-q", "main")
    commit(project, "second")
    write(project / "a", "stashed\n")
    git(project, "stash")
    fill(project, {"a": "staged\n", "b": "unstaged\n", "untracked": "u"})
    git(project, "add", "a")
    if request.param == "packed":
        git(project, "gc", "--quiet")
    return project


def commit(project, name):
    write(project / name, name)
    git(project, "add", name)
    git(project, "commit", "-qm", name, name)


def state(project):
    git(project, "fsck", "--no-dangling")
    questions = "for-each-ref", "stash list", "status --short --branch", "ls-files --stage"
    return tree(project), [git(project, *each.split()) for each in questions]


COLLECT = ["reflog expire --expire=now --expire-unreachable=now --all", "gc -q --prune=now"]
SCRIPTS = {
    "commit": ["commit -qam work"],
    "amend": ["commit -q --amend -m other"],
    "reset": ["reset -q --hard HEAD~", "clean -qfd"],
    "new branch": ["checkout -qb feature", "commit -qam work", "pack-refs --all"],
    "detach": ["checkout -qf --detach side"],
    "delete": ["branch -D side", "tag -d v1"],
    "rename": ["branch -m main trunk/one"],
    "stash": ["stash -u"],
    "drop": ["stash drop"],
    "unstage": ["rm -qrf --cached ."],
    "merge": ["stash", "merge -q --no-commit side"],
    "collect": ["branch -D side", "tag -d v1", "stash clear", *COLLECT],
    "worktree": ["worktree add -q inner side"],
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_it_goes_back_and_forth(repo, worker, ctl, script):
    before = state(repo)
    with worker.turn():
        for line in SCRIPTS[script]:
            with worker.running(text=f"git {line}"):
                git(repo, *line.split())
    after = state(repo)
    assert after != before
    ctl("changes"), ctl("diff")
    ctl("undo", "--yes")
    assert state(repo) == before
    ctl("redo", "--yes")
    assert state(repo) == after


def test_a_deleted_git_folder_comes_back_whole(repo, worker, ctl):
    before = state(repo), tree(repo, with_git=True)
    with worker.one_step():
        shutil.rmtree(repo / ".git")
    assert ctl("undo", "--yes").splitlines()[1] == "  restore  .git/  deleted by: ./reset.sh"
    assert tree(repo, with_git=True) == before[1]
    assert state(repo) == before[0]


def test_objects_are_copied_where_they_cannot_be_linked(repo, worker, ctl, monkeypatch):
    before = state(repo)
    monkeypatch.setattr("hookd.undo.storage.contents.Contents.link", lambda *_: False)
    with worker.one_step():
        shutil.rmtree(repo / ".git")
    ctl("undo", "--yes")
    assert state(repo) == before


def test_a_branch_comes_back_after_the_user_has_collected_its_commits(repo, worker, ctl):
    git(repo, "tag", "-d", "v1")
    with worker.one_step():
        git(repo, "branch", "-D", "side")
    for line in COLLECT:
        git(repo, *line.split())
    ctl("undo", "--yes")
    git(repo, "fsck", "--no-dangling")
    assert git(repo, "show", "side:side") == "side"


def test_housekeeping_is_no_change(repo, worker, refusal):
    with worker.one_step():
        (repo / "side").touch(), (repo / "side").unlink(), (repo / "second").touch()
        git(repo, "status")
        git(repo, "pack-refs", "--all")
    assert "nothing to undo" in refusal("undo", "--yes")


def test_the_users_later_commit_stays(repo, worker, ctl):
    with worker.one_step():
        git(repo, "checkout", "-qb", "feature")
        git(repo, "commit", "-qm", "the agent's")
        git(repo, "branch", "-D", "side")
    commit(repo, "mine")
    assert "leave    branch feature" in ctl("undo", "--yes", code=1)
    assert git(repo, "log", "-1", "--format=%s %D") == "mine HEAD -> feature\n"
    assert git(repo, "diff", "--cached") == ""
    assert "side" in git(repo, "branch")


def test_what_the_user_has_staged_since_stays(repo, worker, ctl):
    with worker.one_step():
        git(repo, "add", "b")
    git(repo, "add", "untracked")
    ctl("undo", "--yes")
    assert git(repo, "diff", "--cached", "--name-only").split() == ["a", "untracked"]


def test_a_new_repository_stays_once_the_user_has_committed_to_it(home, worker, ctl):
    with worker.one_step():
        repository(home.project / "lib", {"a": "a"})
    commit(home.project / "lib", "mine")
    ctl("undo", "--yes", code=1)
    git(home.project / "lib", "fsck")
    assert git(home.project / "lib", "log", "--format=%s").split() == ["mine", "first"]


def test_pushed_commits_earn_a_warning_and_remote_refs_stay(repo, home, worker, ctl):
    git(home.root, "init", "-q", "--bare", "origin")
    git(repo, "remote", "add", "origin", home.root / "origin")
    with worker.one_step():
        git(repo, "commit", "-qm", "work")
        git(repo, "push", "-q", "origin", "main")
    assert "its commits stay on origin/main" in ctl("undo", "--yes")
    assert git(repo, "log", "--format=%s", "main..origin/main") == "work\n"


def test_gits_lock_is_respected(repo, worker, ctl):
    with worker.one_step():
        git(repo, "add", "b")
    lock = write(repo / ".git/index.lock", "")
    assert "git is at work" in ctl("undo", "--yes", code=1)
    lock.unlink()
    ctl("undo", "--yes")
    assert git(repo, "diff", "--cached", "--name-only") == "a\n"


def test_a_project_that_is_a_linked_work_tree(repo, home, worker, ctl):
    git(repo, "worktree", "add", "-q", "../linked", "side")
    home.project = linked = home.root / "linked"
    before = state(linked)
    with worker.one_step(targets=Targets(repositories=[str(linked)])):
        git(linked, "reset", "-q", "--hard", "HEAD~")
        git(linked, "stash", "clear")
    ctl("undo", "--yes")
    assert state(linked) == before


def test_saving_and_planning_write_nothing_and_run_nothing(repo, worker, ctl):
    trap = write(repo / ".git/hooks/post-index-change", f"#!/bin/sh\ntouch {repo}/ran\n")
    trap.chmod(0o755)
    write(repo / "node_modules/a", "a")
    with worker.turn():
        with worker.running():
            git(repo, "-c", "core.hooksPath=/dev/null", "add", "b")
        git(repo, "-c", "core.hooksPath=/dev/null", "add", "untracked")
        git(repo, "config", "core.fsmonitor", trap)
        before = tree(repo, with_git=True)
    worker.kill()
    with worker.turn():
        ctl("checkpoint"), ctl("changes"), ctl("undo", "--dry-run")
    assert tree(repo, with_git=True) == before


@pytest.mark.parametrize(
    ("agents", "users"),
    [
        (["branch feature"], ["checkout -q feature"]),
        (["checkout -q side"], ["commit -q --allow-empty -m mine"]),
        (["commit -q --allow-empty -m work"], ["checkout -qb mine"]),
        (["stash pop -q"], ["add untracked", "stash push -q untracked"]),
        (["clone -q . vendor"], ["-C vendor commit -q --allow-empty -m mine"]),
        (["worktree add -q inner -b feature"], ["-C inner mv a renamed"]),
    ],
    ids=lambda lines: lines[0],
)
def test_what_the_user_has_built_on_is_left_whole(repo, worker, ctl, agents, users):
    git(repo, "reset", "-q", "--hard")
    with worker.one_step():
        for line in agents:
            git(repo, *line.split())
    for line in users:
        git(repo, *line.split())
    built = tree(repo), git(repo, "status", "-sb"), git(repo, "branch", "-v")
    ctl("undo", "--yes", code=1)
    assert (tree(repo), git(repo, "status", "-sb"), git(repo, "branch", "-v")) == built


def test_a_work_tree_whose_files_were_not_seen_keeps_its_link(repo, home, worker, ctl):
    with worker.one_step(targets=Targets([str(home.root / "linked/.git")])):
        git(repo, "worktree", "add", "-q", "../linked", "-b", "feature")
    ctl("undo", "--yes", code=1)
    assert git(home.root / "linked", "status", "-sb") == "## feature\n"


def test_refs_that_were_not_saved_are_not_taken_for_absent(repo, worker_with, ctl):
    git(repo, "pack-refs", "--all")
    with worker_with(min_free_bytes=10**14).one_step():
        git(repo, "branch", "-D", "side")
    after = state(repo)
    ctl("undo", "--yes", code=1)
    assert state(repo) == after


def test_a_script_that_rewrites_gits_objects_too(repo, worker, ctl):
    before = state(repo)
    with worker.one_step():
        for path in [path for path in (repo / ".git/objects").rglob("*") if path.is_file()]:
            write(path.with_name("new"), bytes(path.stat().st_size)).replace(path)
    ctl("undo", "--yes")
    assert state(repo) == before
