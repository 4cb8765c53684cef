"""What the guard says that a call does. Commands are only judged, never run."""

import os
from itertools import chain

import pytest

from hookd.config.security import SecuritySettings
from hookd.events import Tool
from hookd.guard import Guard
from hookd.guard.disk import EmptyDisk
from hookd.guard.effects import Access, Effect
from hookd.guard.effort import OverQuotaError
from hookd.guard.marks import SOME, legible
from tests.guard.conftest import installed_in_opt
from tests.guard.test_cases import CASES, sections
from tests.harness.guard import judge

EVERY_CASE = list(
    chain.from_iterable(
        each.values[1] for folder in (CASES, CASES / "agent") for each in sections(folder)
    )
)
INDEX, REFS, STASH = "GIT_INDEX .", "GIT_REFS .", "GIT_STASH ."


def changes(world, effects):
    return {
        f"{each.access.name} {os.path.relpath(legible(each.path), world.project)}"
        for each in effects.changes
    }


@pytest.mark.parametrize(
    "command",
    [
        "ls -la src | head -5",
        "cd src && grep -rn total . 2>/dev/null | sort | uniq -c > /dev/stderr",
        "/bin/cat $UNSET $(find . -name '*.py')",
        "find . -name '*.py' | xargs wc -l",
        "sed -n '/new/p' a.py | awk '{print $1}'",
        "git status && git -C src --no-pager log -3 && git branch -a && git stash list",
        "git clean -n",
        "timeout 5 sh -c 'echo hi'",
    ],
)
def test_a_call_that_only_reads(shared_world, command):
    assert shared_world.judge(command).effects.read_only


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo a > x; echo b >> y", {"WRITE x", "APPEND y"}),
        ("cd src && rm -r old *.pyc", {"DELETE_TREE src/old", "DELETE_TREE src/*.pyc"}),
        ("mkdir out && mv a.py out", {"CREATE out", "MOVE a.py", "WRITE out/a.py"}),
        ("for f in a b; do sed -i s/x/y/ $f; done", {"WRITE a", "WRITE b"}),
        ("find src -name '*.log' -delete", {"DELETE src/…/*.log"}),
        ("uniq a b; rmdir c", {"WRITE b", "DELETE c"}),
        ("git add -A", {INDEX}),
        ("git branch -D old", {REFS}),
        ("git reset --soft HEAD~1", {REFS, INDEX}),
        ("cd src; git reset --hard", {REFS, INDEX, "WRITE …"}),
        ("git restore a.py src", {INDEX, "WRITE a.py", "WRITE src/…"}),
        ("git restore --staged a.py", {INDEX}),
        ("git clean -fd src", {"DELETE_TREE src/…"}),
        ("git branch --set-upstream-to=origin/a", {REFS}),
        ("git branch -m new", {REFS}),
        ("git stash -- list", {STASH, INDEX, "WRITE …"}),
        ("git stash", {STASH, INDEX, "WRITE …"}),
    ],
)
def test_a_call_whose_changes_are_all_known(shared_world, command, expected):
    effects = shared_world.judge(command).effects
    assert changes(shared_world, effects) == expected
    assert (effects.complete, effects.read_only) == (True, False)


@pytest.mark.parametrize(
    "command",
    [
        *("npm test", "./test", "bin/ls", "bash build.sh", "source env.sh", "python3 -c 'f()'"),
        *("$TOOL", "rm $UNSET", "sed $OPTIONS a", "echo $(make)", "rm ${OUT:-build}"),
        *("rm f{1..5}", "touch $(date +%F)", "touch $((1 + 2))", "ls | xargs rm", "cd gone; rm a"),
        *("sed -i.bak s/a/b/ a", "sed 's/a/b/w out' a", "awk '{print > $1}' a", "cp -b a b"),
        *("git commit -m a", "git gc", "git diff --output=a", "git --git-dir=b add a"),
        *("git config a.b c", "git remote add a b", "git worktree add a", "find . -execdir rm a ;"),
        *("sed '1w/tmp/out' a", "sed '$wout' a", "git config -e", "rg --pre ./unpack a"),
        *("GIT_WORK_TREE=/a git checkout .", "GIT_INDEX_FILE=/a git add .", "rmdir -p a/b"),
        *(
            "git apply --directory=/a b.patch",
            "sort --out=a b",
            "file -C -m a",
            "git grep -O vim a",
        ),
        *("sort --compress-program=./a b", "PATH=. ls", "BASH_ENV=a bash -c ls"),
    ],
)
def test_a_call_that_may_do_more_than_is_known(shared_world, command):
    effects = shared_world.judge(command).effects
    assert not effects.complete
    assert not effects.read_only


@pytest.mark.parametrize(("count", "complete"), [(500, True), (501, False)])
def test_a_list_that_was_cut_short_is_not_complete(world, count, complete):
    effects = world.judge("touch " + " ".join(f"é{n}" for n in range(count))).effects
    assert [each.path for each in effects.each] == [f"{world.project}/é{n}" for n in range(500)]
    assert effects.complete is complete


@pytest.mark.parametrize("command", ["tidy {}/G*.md", "F={}/a.md tidy", "tidy --in={}/a.md"])
def test_an_unknown_program_may_change_what_it_is_given(world, command):
    (notes := world.home / "notes").mkdir()
    (notes / "a.md").touch()
    changed = world.judge(command.format(notes)).effects.changes
    assert any(each.reaches(str(notes)) for each in changed)


def test_one_verdict_covers_a_tools_command_and_its_files(world):
    def inspect(name, **fields):
        return world.guard.inspect(
            Tool(name=name, host_name=name, **fields), str(world.project), {}
        )

    both = inspect("Bash", command="rm a", cwd="src", writes=("b",), deletes=("c.txt",)).effects
    assert changes(world, both) == {"DELETE src/a", "WRITE b", "DELETE c.txt"}
    assert both.complete
    assert inspect("Read", reads=("a",)).effects.read_only
    unknown = inspect("mcp__db__query")
    assert (unknown.effects.complete, unknown.uninspected) == (False, "")


def test_the_folder_above_a_link_is_where_the_link_leads(world):
    (world.project / "link").symlink_to(world.home / ".kiro/config/more")
    assert world.judge("echo > link/../hooks.yaml").rule == "self.settings"


@pytest.mark.parametrize(
    ("access", "path", "reaches"),
    [
        (Access.WRITE, "/n/telos/a.md", True),
        (Access.WRITE, "/n/t*/a.md", True),
        (Access.WRITE, "/n/telos-old/a.md", False),
        (Access.WRITE, f"/n/{SOME}/*.md", True),
        (Access.WRITE, f"/m/{SOME}", False),
        (Access.DELETE_TREE, "/n", True),
        (Access.WRITE, "/n", True),
        (Access.UNKNOWN, "/n", False),
    ],
)
def test_whether_an_effect_reaches_a_folder(access, path, reaches):
    assert Effect(access, path).reaches("/n/telos") is reaches


@pytest.mark.parametrize(
    "then",
    [
        "echo ok | tee -a x.sh; bash x.sh",
        "echo ok >> x.sh; bash x.sh",
        "echo ok | dd of=x.sh oflag=append conv=notrunc; bash x.sh",
        "echo ok > y.sh; cp -n y.sh x.sh; bash x.sh",
        "[ -f a ] && echo ok > x.sh; bash x.sh",
        "for f in $LIST; do echo ok > x.sh; done; bash x.sh",
        "t=$(mktemp); u=$(mktemp); cp x.sh $t; echo ls > $u; bash $t",
        "mkdir d; cp a.txt x.sh d; bash d/x.sh",
        "mkdir d; mv x.sh d; mv d e; bash e/x.sh",
        "cat x.sh > a > b; bash b",
        "cat x.sh | dd of=y.sh; bash y.sh",
    ],
)
def test_what_the_command_line_wrote_is_followed(shared_world, then):
    assert shared_world.judge(f"echo 'git reset --hard' > x.sh; {then}").rule == "git.reset-hard"


def test_a_line_written_in_pieces_is_followed(shared_world):
    assert shared_world.tier("echo -n 'git reset ' > a; echo --hard >> a; bash a") == "confirm"


def test_what_it_wrote_over_is_gone(shared_world):
    assert shared_world.tier("echo 'git clean -f' > x.sh; echo ok | tee x.sh; bash x.sh") == "pass"


def test_the_guard_sees_only_the_disk_that_it_is_given(monkeypatch):
    guard = Guard(SecuritySettings(), installed_in_opt("/home/pat"), disk=EmptyDisk)
    expected = [judge(guard, each, "/testbed") for each in EVERY_CASE]  # this loads the packs
    looks = []
    with monkeypatch.context() as patch:
        for name in ("access", "stat", "lstat", "open", "listdir", "scandir", "readlink"):
            patch.setattr(os, name, lambda *arguments, **_: looks.append(arguments))
        found = [judge(guard, each, "/testbed") for each in EVERY_CASE]
    assert (looks, found) == ([], expected)


def test_a_quota_changes_no_verdict(shared_world):
    within = 0
    for command in EVERY_CASE:
        try:
            verdict = shared_world.judge(command, quota=40)
        except OverQuotaError:
            continue
        within += 1
        assert verdict == shared_world.judge(command)
    assert len(EVERY_CASE) / 2 < within < len(EVERY_CASE)


def test_a_quota_counts_work_and_not_characters(shared_world):
    assert shared_world.judge(f"cat > a <<'E'\n{'a line ' * 1000}\nE", quota=250).effects.complete
    with pytest.raises(OverQuotaError):
        shared_world.judge("for a in 1 2 3 4 5 6; do " * 4 + "ls" + "; done" * 4, quota=250)
