"""What is kept, and what an undo does about each kind of file."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys

import pytest

from hookd.support import system
from hookd.undo.records import Reach
from hookd.undo.wire import Targets
from tests.harness.home import write
from tests.harness.undo import fill, let_the_clock_tick, repository, tree

ODD_NAMES = ["-rf", "a b", "line\nbreak", "ü/目標", "\x1b[31m", "[id]/*", "x" * 255, "back\\slash"]
ODD_NAMES += [os.fsdecode(b"caf\xe9")] * (sys.platform == "linux")


def empty(folder):
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


@pytest.mark.parametrize("inotify", [True, False])
def test_every_kind_of_file_comes_back_exactly(home, worker_with, inotify):
    project = home.project
    large = random.Random(1).randbytes(2_500_000)
    fill(project, dict.fromkeys(ODD_NAMES, "odd") | {"crlf": b"a\r\nb", "none": b"", "big": large})
    fill(project, {"key": "secret", "run.sh": "#!/bin/sh\n", "closed/inside": "x"})
    (project / "empty/deeper").mkdir(parents=True)
    for name, mode in {"key": 0o600, "run.sh": 0o4755, "closed": 0o750, "none": 0o444}.items():
        (project / name).chmod(mode)
    for name, target in {"link": "key", "dangling": "nowhere", "up": "..", "loop": "loop"}.items():
        (project / name).symlink_to(target)
    before = tree(project)
    with worker_with(inotify).one_step():
        empty(project)
    for command in ("changes --step 1", "changes --json", "diff", "undo --yes"):
        done = home.ctl(*command.split())
        assert done.returncode == 0 and "a b" in done.stdout and "\x1b" not in done.stdout
    assert tree(project) == before
    home.ctl("redo", "--yes")
    assert tree(project) == {}


@pytest.mark.parametrize("first", ["file", "folder", "link", "nothing"])
@pytest.mark.parametrize("second", ["file", "folder", "link"])
def test_one_kind_replaced_by_another(home, worker, ctl, first, second):
    path, elsewhere = home.project / "it", write(home.root / "elsewhere/inside", "not ours").parent

    def make(kind, content):
        if kind == "link":
            path.symlink_to(elsewhere if content == "new" else "old")
        elif kind != "nothing":
            write(path / "inside" if kind == "folder" else path, content)

    make(first, "old")
    before = tree(home.project)
    with worker.one_step():
        empty(home.project)
        make(second, "new")
    after = tree(home.project)
    ctl("undo", "--yes")
    assert tree(home.project) == before
    ctl("redo", "--yes")
    assert tree(home.project) == after
    assert (elsewhere / "inside").read_text() == "not ours"


def test_a_moved_folder_moves_back(home, worker, ctl):
    fill(home.project, {"a/b/c": "c", "a/d": "d"})
    before = tree(home.project)
    with worker.turn():
        with worker.running():
            (home.project / "a").rename(home.project / "z")
        with worker.running():
            write(home.project / "z/b/c", "edited where it now lies")
    ctl("undo", "--yes")
    assert tree(home.project) == before


def test_a_mode_goes_back_and_a_later_edit_stays(home, worker, ctl):
    file = write(home.project / "data", b"\0old")
    with worker.one_step():
        file.chmod(0o777)
    file.write_bytes(b"\0new")
    ctl("undo", "--yes")
    assert tree(home.project) == {"data": (0o100644, b"\0new")}


def test_what_the_user_has_built_on_is_left_alone(home, worker, ctl):
    project = home.project
    fill(project, {"same-line": "a\n", "gone": "a\n", "replaced": "a\n", "plain": "a\n"})
    with worker.one_step():
        fill(project, dict.fromkeys(["same-line", "gone", "plain", "made", "new/made"], "b\n"))
        (project / "replaced").unlink()
    fill(project, dict.fromkeys(["same-line", "replaced", "made", "new/mine"], "mine\n"))
    (project / "gone").unlink()
    said = ctl("undo", "--yes", code=1)
    assert {name: content for name, (_, content) in tree(project).items() if content} == {
        **dict.fromkeys(["same-line", "replaced", "made", "new/mine"], b"mine\n"),
        "plain": b"a\n",
    }
    assert "conflict with a later edit; old version: hookctl diff --step 1 --old same-line" in said

    (project / "replaced").unlink()  # the way is clear now
    ctl("undo", "--yes", code=1)
    assert (project / "replaced").read_text() == "a\n"


def test_nothing_is_written_through_a_symlink(home, worker, ctl):
    write(home.project / "src/a", "a")
    (elsewhere := home.root / "elsewhere").mkdir()
    with worker.one_step():
        (home.project / "src/a").unlink()
    (home.project / "src").rmdir()
    (home.project / "src").symlink_to(elsewhere)
    assert "src is no longer a folder" in ctl("undo", "--yes", code=1)
    assert tree(elsewhere) == {}


def test_only_what_can_be_rebuilt_is_left_out(home, worker, ctl):
    kept = ["vendor/node_modules/tracked.js", "docs/build/a", "dist/not-ignored", "site/out/a"]
    rebuilt = ["node_modules/a.js", "env/pyvenv.cfg", "x/CACHEDIR.TAG", "build/a", "__pycache__/a"]
    repository(home.project, {kept[0]: "a", "package.json": "{}", ".gitignore": "build\nout\n"})
    fill(home.project, dict.fromkeys(kept[1:] + rebuilt, "a"))
    with worker.one_step():
        for name in kept + rebuilt:
            shutil.rmtree((home.project / name).parent)
    said = ctl("undo", "--yes", code=1)
    assert [name for name in kept + rebuilt if (home.project / name).exists()] == kept
    assert said.count("not saved: it can be rebuilt") == 4  # a cache is not worth a line


def test_a_file_that_a_tool_names_is_kept_even_in_a_built_folder(home, worker, ctl):
    file = write(home.project / "node_modules/left-pad/index.js", "original")
    with worker.turn(), worker.writing(file):
        file.write_text("patched")
    ctl("undo", "--yes")
    assert file.read_text() == "original"


def test_caches_that_a_step_makes_are_no_changes(home, worker, ctl, refusal):
    with worker.one_step():
        fill(home.project, {"pkg/a.py": "a", "pkg/__pycache__/a.pyc": "a", "node_modules/b": "b"})
        os.mkfifo(home.project / "pipe")
    ctl("undo", "--yes")
    assert not (home.project / "pkg/a.py").exists()
    assert "nothing to undo" in refusal("undo", "--yes")


def test_not_saved_is_never_taken_for_absent(home, worker_with, ctl):
    fill(home.project, {"large": "x" * 200, "lost": "x" * 200, "grows": "small", "log/a": "a"})
    with worker_with(max_file_bytes=100, exclude=["log/"]).one_step():
        fill(home.project, {"large": "now small", "grows": "x" * 200, "log/a": "b", "log/b": "b"})
        (home.project / "lost").unlink()
    after = tree(home.project)
    said = ctl("undo", "--yes", code=1)
    assert tree(home.project) == after
    assert said.count("over hooks.undo.max_file_bytes") == 3 and "log" not in said
    assert ctl("diff", "--old", "grows") == "small"


def test_outside_the_project_what_is_named_is_kept_but_no_credentials(home, worker, ctl):
    kept = ["notes.txt", "old/a", "old/b/c", "logs/1.log"]
    secret = [".aws/credentials", ".ssh/id_ed25519", "old/server.key", "other/.env", ".netrc"]
    fill(home.root, dict.fromkeys([*kept, *secret, "unnamed"], "text"))
    named = ["notes.txt", "logs/*.log", "made.txt", *secret]
    targets = Targets([str(home.root / name) for name in named], [str(home.root / "old")])
    with worker.one_step(targets=targets):
        for name in [*kept, *secret, "unnamed"]:
            (home.root / name).unlink()
        write(home.root / "made.txt", "new")
    assert ctl("undo", "--yes", code=1).count("it holds credentials") == len(secret)
    everything = [*kept, *secret, "unnamed", "made.txt"]
    assert [name for name in everything if (home.root / name).exists()] == kept


def test_the_store_never_takes_in_hookds_own_files(home, worker_with, ctl):
    home.env["KIRO_HOME"] = str(home.project / "kiro")
    with worker_with().one_step():
        write(home.project / "a", "a")
    assert [each["path"] for each in json.loads(ctl("changes", "--json"))[0]["changes"]] == ["a"]
    assert len(json.loads(ctl("changes", "--json"))) == 1


def rows_of(database):
    with sqlite3.connect(database) as connection:
        rows = [row for (row,) in connection.execute("SELECT n FROM t ORDER BY n")]
    connection.close()
    return rows


def run_sql(database, sql):
    """In a process that dies with the database open, so that the rows stay in its `-wal`."""
    code = "import os, sqlite3, sys; (c := sqlite3.connect(sys.argv[1])).executescript(sys.argv[2])"
    subprocess.run([sys.executable, "-c", f"{code}; os._exit(0)", database, sql], check=True)


@pytest.fixture
def database(home):
    path = home.project / "shop.db"
    run_sql(path, "PRAGMA journal_mode=WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
    return path


def test_a_database_and_its_side_files_are_one(database, worker, ctl):
    with worker.one_step():
        run_sql(
            database, "DELETE FROM t; PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO t VALUES (3)"
        )
    ctl("undo", "--yes")
    assert rows_of(database) == [1, 2]


def test_a_database_that_is_open_or_has_changed_since_is_left_alone(database, worker, ctl):
    with worker.one_step():
        run_sql(database, "DELETE FROM t WHERE n = 1")
    with open(database, "rb"):
        assert "has the database open" in ctl("undo", "--yes", code=1)
    run_sql(database, "INSERT INTO t VALUES (4)")
    ctl("undo", "--yes", code=1)
    assert rows_of(database) == [2, 4]


def test_a_file_tool_owns_only_its_paths(home, worker, ctl):
    with worker.turn(), worker.writing("new/a"):
        fill(home.project, {"new/a": "the agent's", "b": "written at the permission prompt"})
    ctl("undo", "--yes")
    assert list(tree(home.project)) == ["b"]


def test_where_chats_overlap_a_change_is_undone_only_on_request(home, worker, ctl):
    with worker.one_step("one"), worker.one_step("two"):
        write(home.project / "whose", "x")
        with worker.turn("three"), worker.writing("named", "three"):
            write(home.project / "named", "x")
    ctl("undo", "--yes", "--chat", "thr")
    assert "uncertain: another chat was at work too" in ctl("undo", "--yes", code=1)
    assert list(tree(home.project)) == ["whose"]
    ctl("undo", "--yes", "whose")
    assert tree(home.project) == {}


def test_after_an_interrupted_call_only_its_plain_deletions_are_certain(home, worker, ctl):
    fill(home.project, {"named": "a", "other": "a"})
    with worker.turn():
        worker.begin(targets=Targets([str(home.project / "named")], reach=Reach.ANYTHING))
        (home.project / "named").unlink()
        write(home.project / "other", "by either")
    assert "never reported its end" in ctl("undo", "--yes", code=1)
    assert [content for _, content in sorted(tree(home.project).values())] == [b"a", b"by either"]


@pytest.mark.parametrize("source", ["../Downloads/report", "../Downloads/.env", "node_modules/a"])
@pytest.mark.parametrize("replaces", [False, True])
def test_a_file_moved_in_from_an_unsaved_place_is_the_only_copy(
    home, worker, ctl, source, replaces
):
    moved = write(home.project / source, "the only copy")
    if system.birth_time(moved) is None:
        pytest.skip("this disk keeps no birth times")
    fill(home.project, {"here": "old"} if replaces else {})
    let_the_clock_tick()
    with worker.one_step(targets=Targets([str(moved)] if ".env" in source else [])):
        moved.rename(home.project / "here")
    assert "it was moved here" in ctl("undo", "--yes", code=1)
    assert (home.project / "here").read_text() == "the only copy"


@pytest.mark.parametrize("origin", ["made", "rewritten", "unsaved"])
def test_a_file_that_a_later_turn_moved_is_an_only_copy_if_it_was_before(home, worker, ctl, origin):
    outside = write(home.root / "Downloads/report", "the only copy")
    if system.birth_time(outside) is None:
        pytest.skip("this disk keeps no birth times")
    fill(home.project, {"first": "old"} if origin == "rewritten" else {})
    before = tree(home.project)
    let_the_clock_tick()
    with worker.one_step():
        source = outside if origin == "unsaved" else write(home.project / "new", "new")
        source.rename(home.project / "first")
    for old, new in (("first", "second"), ("second", "third")):
        let_the_clock_tick()
        with worker.one_step():
            (home.project / old).rename(home.project / new)
    ctl("undo", "--chat", "chat-1", "--yes", code=int(origin == "unsaved"))
    if origin == "unsaved":
        assert (home.project / "third").read_text() == "the only copy"
    else:
        assert tree(home.project) == before


def test_a_copy_with_old_times_or_a_rename_with_an_edit_is_no_only_copy(home, worker, ctl):
    fill(home.root, {"template": "t", "app/old name": "a"})
    before = tree(home.project)
    let_the_clock_tick()
    with worker.one_step():
        if sys.platform == "linux":  # macOS dates a copy's birth back
            shutil.copy2(home.root / "template", home.project / "copy")
        (home.project / "old name").rename(home.project / "new name").write_text("edited")
    ctl("undo", "--yes")
    assert tree(home.project) == before


def test_a_folder_that_becomes_a_virtual_environment_stays_covered(home, worker, ctl):
    fill(home.project, {"env/first": "mine", "env/second": "mine"})
    with worker.turn():
        with worker.running():
            (home.project / "env/first").unlink()
            write(home.project / "env/pyvenv.cfg", "")
        worker.kill()
        with worker.running():
            (home.project / "env/second").unlink()
    ctl("undo", "--yes")
    assert sorted(tree(home.project)) == ["env", "env/first", "env/second"]


def test_the_side_file_of_a_database_that_is_too_large_is_left_alone(database, worker_with, ctl):
    run_sql(database, "INSERT INTO t VALUES (zeroblob(200000)); PRAGMA wal_checkpoint(TRUNCATE)")
    with worker_with(max_file_bytes=100_000).one_step():
        run_sql(
            database, "DELETE FROM t WHERE n = 1; PRAGMA wal_checkpoint; INSERT INTO t VALUES (3)"
        )
    after = tree(database.parent)
    ctl("undo", "--yes", code=1)
    assert tree(database.parent) == after


def test_a_large_folder_outside_the_project(home, worker, ctl, monkeypatch):
    monkeypatch.setattr("hookd.undo.project._FOR_EVENTS", 0)  # the background does it all
    old = home.root / "old"
    fill(old, {f"{number % 3}/{number}": "a" for number in range(30)})
    before = tree(old)
    with worker.turn():
        with worker.running(targets=Targets([str(home.root / "new")], [str(old)])):
            old.rename(home.root / "new")
        let_the_clock_tick()
        write(home.root / "unrelated", "a change to a folder above says nothing of the move")
    ctl("undo", "--yes")
    assert tree(old) == before and not (home.root / "new").exists()


def test_credentials_behind_a_symlink(home, worker, refusal):
    secret = write(home.root / "dotfiles/aws/credentials", "key")
    (home.root / ".aws").symlink_to(secret.parent)
    with worker.one_step(targets=Targets([str(home.root / ".aws/credentials")])):
        secret.write_text("other")
    assert "holds credentials" in refusal("diff", "--old", str(secret))


def test_a_symlink_stands_for_the_file_that_was_written_through_it(home, worker, ctl):
    write(home.project / "AGENTS.md", "old")
    (link := home.project / "link.md").symlink_to("AGENTS.md")
    with worker.one_step():
        link.write_text("new")
    assert ctl("diff", "--old", "link.md") == "old"


def test_a_folder_that_the_user_moves_in_while_the_worker_is_behind(home, worker, ctl, monkeypatch):
    write(home.root / "thesis/one.tex", "mine")
    with worker.turn():
        with worker.running():
            monkeypatch.setattr("hookd.undo.project._FEW_EVENTS", 0)
            write(home.project / "made", "a")
        let_the_clock_tick()
        (home.root / "thesis").rename(home.project / "thesis")
    ctl("undo", "--yes", code=None)
    assert (home.project / "thesis/one.tex").exists()
