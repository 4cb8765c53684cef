"""The agent carries on, earlier history is unharmed, and the user hears what is not covered."""

import contextlib
import errno
import json
import os
import random
import signal
import socket
import sqlite3
import sys
import threading
import time
from pathlib import Path

import msgspec
import psutil
import pytest

from hookd.config import Settings
from hookd.undo import worker as worker_module
from hookd.undo.policy import policy_of
from hookd.undo.records import Reach
from hookd.undo.storage.contents import Contents
from hookd.undo.tracking import tracker
from hookd.undo.wire import Request, Targets
from tests.harness import kiro
from tests.harness.home import wait_for, write
from tests.harness.undo import Agent, fill, let_the_clock_tick, tree, without_inotify

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inotify, or prlimit")

HOOKCTL_THAT_DIES = """
import itertools, os, signal, sys
calls, real = itertools.count(), os.{call}
def call(*arguments):
    if "{folder}" in str(arguments[-1]) and next(calls) == {after}:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments)
os.{call} = call
from hookd.cli.main import main
main()
"""


def spoil(agent, name):
    with agent.one_step():
        write(agent.home.project / name, "spoilt")


def is_told(home, words):
    """In status, in the doctor's report and in the next chat."""
    wait_for(lambda: words in home.ctl("status").stdout)
    return words in home.ctl("doctor").stdout and words in Agent(home, "next").start()


def database_of(home):
    (path,) = home.paths.undo_stores.glob("*/history.db")
    return path


@pytest.mark.parametrize("moment", ["before", "during"])
def test_a_killed_worker_loses_no_step(warm, moment):
    file, agent = write(warm.project / "a", "a"), Agent(warm)

    def kill(when):
        if when == moment:
            (pid,) = warm.undo_workers()
            os.kill(pid, signal.SIGKILL)
            wait_for(lambda: not psutil.pid_exists(pid))

    with agent.turn():
        with agent.running():
            pass
        kill("before")
        with agent.running():
            kill("during")
            file.unlink()
    wait_for(lambda: warm.ctl("undo", "--yes").returncode == 0)
    assert file.read_text() == "a"
    assert "worker was lost" in Agent(warm, "next").start()


def test_a_frozen_worker_holds_nobody_up_and_dates_what_it_missed(warm):
    fill(warm.project, {"a": "a", "b": "b"})
    agent = Agent(warm)
    with agent.one_step():
        pass
    (pid,) = warm.undo_workers()
    os.kill(pid, signal.SIGSTOP)
    write(warm.project / "b", "the user's")
    let_the_clock_tick()
    spoil(agent, "a")
    os.kill(pid, signal.SIGCONT)
    agent.prompt()
    with agent.running():  # it is waited for, so what came before has been taken up
        pass
    wait_for(lambda: warm.ctl("undo", "--yes").returncode == 0)
    assert [(warm.project / name).read_text() for name in "ab"] == ["a", "the user's"]


def test_a_worker_that_cannot_start(home):
    write(home.scratch / "broken/zstandard.py", "raise ImportError\n")
    home.env["PYTHONPATH"] = str(home.scratch / "broken")
    home.start()
    del home.env["PYTHONPATH"]
    spoil(Agent(home), "a")
    assert is_told(home, "its worker cannot start")


def test_the_worker_exits_when_idle_and_comes_back(home):
    ours, theirs = socket.socketpair()
    _lent, lending = socket.socketpair(type=socket.SOCK_DGRAM)
    home.paths.kiro.mkdir()
    start = Request(id=1, kind="start", root=str(home.project), chat="a", host="kiro", sent=1)
    for message in (policy_of(Settings(), home.paths), start):
        ours.sendall(msgspec.json.encode(message) + b"\n")

    def serve():
        worker_module.Worker(theirs, lending, home.paths, idle_seconds=0.05).serve()

    (thread := threading.Thread(target=serve)).start()
    wait_for(lambda: not thread.is_alive())
    assert json.loads(ours.recv(4096)) == {"id": 1}


@linux_only
def test_a_disk_that_takes_no_more(warm):
    fill(warm.project, {"a": "a", "b": "b"})
    agent = Agent(warm)
    spoil(agent, "a")
    worker = psutil.Process(*warm.undo_workers())
    worker.rlimit(psutil.RLIMIT_FSIZE, (1, -1))
    spoil(agent, "b")
    assert is_told(warm, "has room and can be written")

    worker.rlimit(psutil.RLIMIT_FSIZE, (-1, -1))
    spoil(agent, "c")
    assert warm.ctl_json("status")["problems"] == []
    for _ in range(2):
        assert warm.ctl("undo", "--yes").returncode == 0
    assert [path.read_text() for path in sorted(warm.project.glob("?"))] == ["a", "spoilt"]


def test_a_folder_for_the_stores_that_cannot_be_made(warm):
    write(warm.paths.undo_stores, "a file in the way").chmod(0o600)
    spoil(Agent(warm), "a")
    assert is_told(warm, "undo does not cover")


def test_under_the_floor_nothing_is_added_and_undo_still_works(warm):
    fill(warm.project, {"a": "a", "b": "b"})
    assert warm.ctl("checkpoint").returncode == 0
    warm.configure(f"hooks: {{undo: {{min_free_bytes: {10**14}}}}}")
    with Agent(warm).one_step():
        (warm.project / "a").unlink()
        write(warm.project / "b", "spoilt")
    assert is_told(warm, "no room")
    assert warm.ctl("undo", "--yes").returncode == 0
    assert [(warm.project / name).read_text() for name in "ab"] == ["a", "b"]
    assert warm.ctl("redo", "--yes").returncode == 0
    assert (warm.project / "b").read_text() == "spoilt"


@pytest.mark.parametrize("damage", [b"", b"SQLite format 3\0\x10\0\2\2\0@  "])
def test_a_corrupt_store_is_set_aside(home, damage):
    write(home.project / "a", "a")
    assert home.ctl("checkpoint").returncode == 0
    rubbish = damage + random.Random(1).randbytes(50_000)
    database_of(home).write_bytes(rubbish)
    assert "is damaged" in home.ctl("undo", "--yes").stderr
    assert "is damaged" in home.ctl("doctor").stdout

    home.start()
    spoil(Agent(home), "a")
    assert is_told(home, "was damaged, and has begun anew")
    assert home.ctl("undo", "--yes").returncode == 0
    assert (home.project / "a").read_text() == "a"
    assert rubbish in home.stored_bytes()


def test_a_damaged_copy_is_never_written_out(home, worker, ctl):
    fill(home.project, {"a": "the first file", "b": "b"})
    with worker.one_step():
        fill(home.project, {"a": "spoilt", "b": "spoilt"})
    with sqlite3.connect(database_of(home)) as database:
        database.execute("UPDATE chunks SET data = zeroblob(60) WHERE length(data) > 60")
    assert "the saved copy is damaged" in ctl("undo", "--yes", code=1)
    assert [path.read_text() for path in sorted(home.project.glob("?"))] == ["spoilt", "b"]


def test_a_lost_key_harms_nothing_and_can_be_put_back(warm):
    fill(warm.project, {"a": "a", "b": "b"})
    spoil(Agent(warm), "a")
    warm.kill()
    wait_for(lambda: not warm.undo_workers())
    key = warm.paths.undo_key.read_bytes()
    warm.paths.undo_key.unlink()
    assert "lost its key" in warm.ctl("undo", "--yes").stderr

    warm.start()
    spoil(Agent(warm), "b")
    assert is_told(warm, "lost its key")
    assert warm.ctl("undo", "--yes").returncode == 0
    warm.paths.undo_key.write_bytes(key)
    assert warm.ctl("undo", "--yes").returncode == 0
    assert [(warm.project / name).read_text() for name in "ab"] == ["a", "b"]


def test_a_key_that_the_worker_still_holds_is_written_again(home, worker, ctl):
    with worker.one_step():
        write(home.project / "a", "a")
        home.paths.undo_key.unlink()
    ctl("undo", "--yes")
    assert tree(home.project) == {}


@linux_only
def test_at_the_inotify_limit_it_scans(home, worker, ctl, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    file = write(home.project / "src/a", "a")
    with worker.one_step():
        file.unlink()
    assert "raise fs.inotify.max_user_watches" in ctl("status", code=1)
    ctl("undo", "--yes")
    assert file.read_text() == "a"


@linux_only
def test_an_overflow_loses_nothing(home, worker, ctl, monkeypatch):
    monkeypatch.setattr(tracker, "_MAX_EVENTS", 10**9)
    fill(home.project, dict.fromkeys(["noise", "more noise", "sub/last"], "a"))
    before = tree(home.project)
    queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with worker.one_step():
        for number in range(queue + 10):
            os.utime(home.project / ("noise", "more noise")[number % 2])
        (home.project / "sub/last").unlink()
    ctl("undo", "--yes")
    assert tree(home.project) == before


def test_without_inotify_hints_save_an_edit_in_a_project_too_large_to_scan(home):
    def rows(query, *values):
        with contextlib.closing(sqlite3.connect(database_of(home))) as database:
            return len(database.execute(f"SELECT 1 FROM {query}", values).fetchall())

    def has_changed(name):
        return rows("changes WHERE path = ?", name.encode())

    fill(home.project, {f"src/{number}": str(number) for number in range(400)})
    without_inotify(home)
    home.start()
    file, agent = home.project / "src/7", Agent(home)
    with agent.turn():
        agent.write("src/8", "8")
        wait_for(lambda: rows("chunks") == 400)
        wait_for(lambda: write(home.project / "probe", "") and has_changed("probe"))  # it listens
        file.write_text("the user's edit")
        wait_for(lambda: has_changed("src/7"))
        let_the_clock_tick()
        with agent.running():
            file.write_text("spoilt")
    home.ctl("undo", "--yes")
    assert file.read_text() == "the user's edit"


def test_a_write_that_no_watcher_hears_is_the_users(home, worker, ctl):
    file = write(home.project / "a", "a")
    os.link(file, home.root / "link")
    with worker.turn():
        (home.root / "link").write_text("through the link")
    with worker.one_step():
        file.unlink()
    ctl("undo", "--yes")
    assert file.read_text() == "through the link"


def test_the_history_follows_a_project_that_moves(home, worker, ctl):
    fill(home.project, {"a": "a", "b": "b"})
    with worker.one_step():
        (home.project / "a").unlink()
    home.project = home.project.rename(home.root / "renamed")
    worker.work()
    ctl("undo", "--yes")
    with worker.one_step():
        (home.project / "b").unlink()
    ctl("undo", "--yes")
    assert [path.read_text() for path in sorted(home.project.glob("?"))] == ["a", "b"]
    assert not (home.root / "app").exists() and not worker.projects.trouble


def test_too_many_files(warm):
    warm.configure("hooks: {undo: {max_files: 20}}")
    fill(warm.project, {"src/a": "a"} | {f"data/{number}": "row" for number in range(50)})
    agent = Agent(warm)
    with agent.turn():
        agent.write("data/7", "spoilt")
        with agent.running():
            fill(warm.project, {"src/a": "spoilt", "data/8": "spoilt"})
    assert is_told(warm, "not saved (over hooks.undo.max_files): data/")
    warm.ctl("undo", "--yes")
    kept = [(warm.project / name).read_text() for name in ("src/a", "data/7", "data/8")]
    assert kept == ["a", "row", "spoilt"] and len(os.listdir(warm.project / "data")) == 50


def test_what_the_cap_kept_out_is_not_new_once_there_is_room(home, worker_with, ctl):
    worker = worker_with(max_files=10)
    fill(home.project, {f"old/{number}": "a" for number in range(5)})
    with worker.turn():
        fill(home.project, {f"mine/{number}": "a" for number in range(4)})
        with worker.running():
            for number in range(5):
                (home.project / f"old/{number}").unlink()
    with worker.one_step():
        (home.project / "mine/3").touch()
    ctl("undo", "--yes", "--chat", "chat-1", code=None)
    assert len(list(home.project.glob("*/?"))) == 9


def test_a_file_that_changes_while_it_is_read_is_not_saved_torn(home, worker, ctl, monkeypatch):
    file, add, versions = write(home.project / "log", "first"), Contents.add, iter(range(10**6))

    def add_while_it_grows(self, chunk):
        file.write_text(f"version {next(versions)}")
        return add(self, chunk)

    with worker.turn():
        monkeypatch.setattr(Contents, "add", add_while_it_grows)
        with worker.running():
            file.write_text("second")
    assert "kept changing" in ctl("changes")
    monkeypatch.setattr(Contents, "add", add)
    assert ctl("diff", "--old", "log") == "first"


@pytest.mark.parametrize(("call", "after"), [("replace", 0), ("replace", 2), ("rmdir", 0)])
@pytest.mark.parametrize("then", ["undo", "redo"])
def test_an_undo_that_is_killed_can_be_finished_or_reversed(home, worker, ctl, call, after, then):
    project = home.project
    fill(project, {"a": "a", "b": "b", "dir/c": "c", "dir/d": "d"})
    before = tree(project)
    with worker.one_step():
        (project / "dir").rename(project / "moved")
        fill(project, {"a": "spoilt", "b": "spoilt"})
    spoilt = tree(project)
    with worker.one_step():
        write(project / "later", "of a turn that was not asked for")
    later = {"later": tree(project)["later"]}

    script = HOOKCTL_THAT_DIES.format(call=call, after=after, folder=project)
    died = home.run([sys.executable, "-c", script, "undo", "--turn", "1", "--yes"])
    assert died.returncode == -signal.SIGKILL
    assert tree(project) not in (before | later, spoilt | later)
    worker.work()
    assert "cut short" in ctl("changes")
    ctl(then, "--yes")
    assert tree(project) == (before if then == "undo" else spoilt) | later
    if then == "undo":
        ctl("redo", "--yes")
        assert tree(project) == spoilt | later


def test_a_store_of_a_later_version_is_left_alone(home, ctl, refusal):
    ctl("checkpoint")
    with sqlite3.connect(database_of(home)) as database:
        database.execute("PRAGMA user_version = 2")
    assert "upgrade" in refusal("changes")


def test_a_bad_pattern_is_a_mistake_in_the_settings(home):
    home.configure("hooks:\n  undo:\n    exclude: ['a\\']\n")
    assert "hooks.yaml:3" in home.ctl("config").stderr
    assert kiro.decision(home.shim(kiro.shell("make"))) == "allow"


def test_a_log_that_never_holds_still_is_not_read_for_ever(home, worker, ctl):
    log = write(home.project / "server.log", random.Random(1).randbytes(400_000))
    with worker.turn():
        for _ in range(40):
            with log.open("a") as file:
                file.write("one more line\n")
            worker.work()
    (project,) = worker.projects.open.values()
    assert project.store.contents.added_bytes < 15 * 400_000
    last = log.read_bytes()

    wait_for(lambda: time.time() - log.stat().st_ctime > 0.6)
    with worker.one_step():
        log.unlink()
    ctl("undo", "--yes")
    assert log.read_bytes() == last


def test_planning_an_undo_stays_near_the_cap(home, worker_with, ctl, monkeypatch):
    monkeypatch.setattr("hookd.undo.storage.stores._OVERDRAFT_BYTES", 1_000_000)
    worker, chance = worker_with(max_total_bytes=1_000_000), random.Random(1)
    with worker.one_step():
        fill(home.project, {f"{number}": chance.randbytes(500_000) for number in range(12)})
    ctl("undo", "--dry-run", code=1)
    assert worker.projects.stores.size() < 3_000_000


def test_a_project_that_got_one_file_of_a_deleted_one_does_not_get_its_history(home, worker, ctl):
    fill(home.root, {"app/a": "a", "app/b": "b", "other/c": "c"})
    with worker.one_step():
        write(home.project / "a", "spoilt")
    (home.project / "b").rename(home.root / "other/b")
    home.project.rename(home.root / "aside")
    worker.send("start", root=str(home.root / "other"))
    assert str(home.project) in worker.projects.stores.roots()


@pytest.mark.parametrize("edited", ["cart.py", "notes.md"])
def test_it_is_said_when_a_later_edit_hides_a_step_that_was_seen_late(home, worker, edited):
    fill(home.project, {"cart.py": "old", "notes.md": "old"})
    with worker.turn():
        call = worker.begin(targets=Targets([str(home.project / "cart.py")], reach=Reach.NAMED))
        write(home.project / "cart.py", "the agent's")
        worker.send("after", seconds=0, **call)
        let_the_clock_tick()
        write(home.project / edited, "the user's")
        worker.work()
        assert ("undo fell behind" in worker.send("start").trouble) == (edited == "cart.py")
        assert not worker.send("start").trouble
