import errno
import os
import re
import time
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.support import files, timestamps
from hookd.telos.backups import MAX_FILE_BYTES, Backups
from hookd.telos.changelog import ALWAYS_KEPT
from hookd.telos.versions import Versions
from tests.harness.home import Home, wait_for, write


def open_backups(home):
    return Backups(home.paths.telos, home.paths.backups)


def stored(backups, name):
    return [backups.content(c) for c in backups.history() if c.file == name and c.backup]


NAMES = st.sampled_from(["GOALS.md", "work/GOALS.md"])
ACTIONS = st.tuples(
    st.sampled_from(["edit", "edit", "delete", "restore", "restart"]), NAMES, st.binary(max_size=3)
)


@settings(max_examples=30)
@given(st.lists(ACTIONS, max_size=12))
def test_every_version_seen_comes_back_byte_for_byte(actions):
    with Home() as home:
        backups, seen = open_backups(home), set()
        for action, name, data in actions:
            path = home.paths.telos / name
            if action == "edit":
                write(path, data)
            elif action == "delete":
                path.unlink(missing_ok=True)
            elif action == "restart":
                backups = open_backups(home)
            elif stored(backups, name):
                versions = Versions(open_backups(home), name)  # as hookctl, beside the daemon
                versions.restore(versions.all[len(data) % len(versions.all)])
            backups.sync()
            if path.exists():
                seen.add((name, path.read_bytes()))
        for name, data in seen:
            versions = Versions(backups, name)
            versions.restore(versions.all[stored(backups, name).index(data)])
            assert versions.path.read_bytes() == data


def test_layout_modes_and_no_copy_of_unchanged_content(home):
    backups = open_backups(home)
    for content in (b"one", b"one", b"two", b"three"):
        home.telos("work/GOALS.md", content)
        backups.sync()
    copies = sorted(home.paths.backups.rglob("*.bak"))
    assert [copy.read_bytes() for copy in copies] == [b"one", b"two", b"three"]
    for copy in copies:
        name = str(copy.relative_to(home.paths.backups))
        assert re.fullmatch(r"\d{4}/\d\d/work/GOALS\.md\.\d{4}-\d\d-\d\dT[\d:.]+Z\.bak", name)
        assert (copy.stat().st_mode & 0o777, copy.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_versions_within_one_instant_do_not_overwrite_each_other(home, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)
    backups = open_backups(home)
    for content in (b"1", b"2", b"3"):
        home.telos("x" * 250 + ".md", content)
        backups.sync()
    assert stored(backups, "x" * 250 + ".md") == [b"1", b"2", b"3"]


def test_a_transient_failure_is_retried(home, monkeypatch):
    failures = [OSError(errno.EIO, "hiccup")]
    fsync = os.fsync

    def flaky(descriptor):
        if failures:
            raise failures.pop()
        fsync(descriptor)

    monkeypatch.setattr(files.os, "fsync", flaky)
    home.telos("GOALS.md", "goal")
    open_backups(home).sync()
    copies = list(home.paths.backups.glob("2*/*/*"))
    assert (failures, [copy.read_text() for copy in copies]) == ([], ["goal"])


def test_retention_keeps_the_newest_versions_and_what_is_not_ours(home, monkeypatch):
    backups, now = open_backups(home), time.time()
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: now - 40 * timestamps.DAY)
        for number in range(8):
            for name in ("GOALS.md", "DELETED.md", "BUSY.md"):
                home.telos(name, str(number))
            backups.sync()
        (home.paths.telos / "DELETED.md").unlink()
        backups.sync()
    for number in range(8, 16):
        home.telos("BUSY.md", str(number))
        backups.sync()
    foreign = write(next(home.paths.backups.rglob("*.bak")).with_name("mine.2020.bak"), "mine")

    backups.prune_before(now - 30 * timestamps.DAY)
    newest = [str(number).encode() for number in range(8 - ALWAYS_KEPT, 8)]
    assert stored(backups, "GOALS.md") == stored(backups, "DELETED.md") == newest
    # Version 7 is old, but was the current one until today.
    assert stored(backups, "BUSY.md") == [str(number).encode() for number in range(7, 16)]
    assert foreign.exists()
    # The files share their copies, and 0 to 2 are the only ones that none of them needs.
    left = sorted(copy.read_text() for copy in home.paths.backups.rglob("*.bak"))
    assert left == sorted([*map(str, range(3, 16)), "mine"])


def test_a_folder_that_is_away_and_back_costs_no_copy_and_no_version(home):
    backups, root = open_backups(home), home.paths.telos
    for content in ("one", "two"):
        home.telos("GOALS.md", content)
        backups.sync()
    for _ in range(ALWAYS_KEPT):
        away = root.rename(root.with_name("away"))
        backups.sync()
        away.rename(root)
        backups.sync()
    (root / "GOALS.md").rename(root / "AIMS.md")
    backups.sync()
    assert len(list(home.paths.backups.rglob("*.bak"))) == 2

    backups.prune_before(time.time() + 400 * timestamps.DAY)
    assert (stored(backups, "GOALS.md"), stored(backups, "AIMS.md")) == ([b"one", b"two"], [b"two"])


def test_a_new_process_reads_only_the_files_that_changed(home, monkeypatch):
    same, edited = home.telos("same.md", "same"), home.telos("edited.md", "one")
    wait_for(lambda: files.trusted(files.stamp(edited)) == files.stamp(edited))
    open_backups(home).sync()
    edited.write_text("two")
    read = mock.Mock(wraps=files.read_regular)
    monkeypatch.setattr(files, "read_regular", read)
    open_backups(home).sync()
    assert {call.args[0] for call in read.call_args_list} & {same, edited} == {edited}


def test_times_in_the_future_disturb_neither_order_nor_restore(home, ctl, monkeypatch):
    backups, now = open_backups(home), time.time()
    with monkeypatch.context() as future:
        future.setattr(time, "time", lambda: now + 400 * timestamps.DAY)
        goals, unwanted = home.telos("GOALS.md", "one"), home.telos("unwanted.md", "x")
        backups.sync()
        unwanted.unlink()
        backups.sync()
    goals.write_text("two")
    backups.sync()
    goals.unlink()
    ctl("telos", "restore", ".")
    assert (goals.read_text(), unwanted.exists()) == ("two", False)
    ctl("telos", "restore", "GOALS.md")
    assert goals.read_text() == "one"


@pytest.mark.parametrize("now_there", ["too large", "too large, once linked", "a FIFO"])
def test_restore_refuses_to_replace_what_it_cannot_copy(home, ctl, now_there):
    target = write(home.root / "goals.md", "first")
    link = home.telos("other.md", "other").with_name("GOALS.md")
    link.symlink_to(target)
    ctl("telos", "log")
    os.truncate(target, MAX_FILE_BYTES + 1)
    if now_there == "a FIFO":
        target.unlink()
        os.mkfifo(target)
    elif now_there == "too large, once linked":
        link.unlink()
    before = files.stamp(target)
    said = ctl("telos", "restore", "GOALS.md", "--version", "1", code=1)
    assert "GOALS.md is not restored" in said and "is kept" not in said
    assert "move the file away" in ctl("telos", "restore", "GOALS.md", code=1)
    assert files.stamp(target) == before


def test_restore_does_not_count_on_a_damaged_copy_of_what_it_replaces(home, ctl):
    for content in ("one", "two"):
        goals = home.telos("GOALS.md", content)
        ctl("telos", "log")
    max(home.paths.backups.rglob("*.bak")).write_text("owt")
    for expected in ("one", "two"):
        ctl("telos", "restore", "GOALS.md")
        assert goals.read_text() == expected


def test_past_the_limit_on_entries_a_named_file_is_still_copied(home, ctl, monkeypatch):
    monkeypatch.setattr("hookd.telos.walk.MAX_ENTRIES", 4)
    for name in ("GOALS.md", "many/a.md", "many/b.md", "many/c.md"):
        home.telos(name, name)
    assert "Not backed up: many/ (TELOS has over 4 entries" in ctl("telos", "log")
    backups = open_backups(home)
    assert stored(backups, "many/c.md") == []
    backups.copy_batch(backups.due(["many/c.md"]))
    assert stored(backups, "many/c.md") == [b"many/c.md"]


@pytest.mark.parametrize("name", ["../secret.md", "/etc/passwd", "a/../../secret.md"])
def test_a_name_cannot_leave_the_folder(home, name):
    done = home.ctl("telos", "restore", name)
    assert done.returncode == 1
    assert "outside the TELOS folder" in done.stderr


def test_log_diff_restore_and_undo_with_no_daemon(home):
    target = write(home.root / "private" / "goals.md", b"first\r\n")
    target.chmod(0o640)
    link = home.paths.telos / "GOALS.md"
    link.parent.mkdir(parents=True)
    link.symlink_to(target)
    home.ctl("telos", "log")
    target.write_bytes(b"ruined \x1b[2J\n")

    diff = home.ctl("telos", "diff", "GOALS.md").stdout
    assert "-first\n+ruined \\x1b[2J" in diff
    for expected in (b"first\r\n", b"ruined \x1b[2J\n"):
        assert home.ctl("telos", "restore", "GOALS.md").returncode == 0
        assert (target.read_bytes(), target.stat().st_mode & 0o777) == (expected, 0o640)
        assert link.is_symlink()

    link.unlink()
    home.ctl("telos", "restore", "GOALS.md", "--version", "1")
    assert (link.is_symlink(), target.read_bytes()) == (True, b"first\r\n")
    changes = [each["change"] for each in home.ctl_json("telos", "log", "GOALS.md")]
    assert changes == ["added", "changed", "restored", "restored", "deleted", "added", "restored"]
    assert "did you mean `GOALS.md`" in home.ctl("telos", "restore", "GOAL.md").stderr
    assert home.daemons() == []


def test_a_file_that_becomes_a_folder_or_enormous_stops_nothing(home):
    backups = open_backups(home)
    folder, large = home.telos("a.md", "a"), home.telos("b.md", "b")
    backups.sync()
    folder.unlink()
    folder.mkdir()
    os.truncate(large, 17 << 20)
    backups.sync()
    assert [change.change for change in backups.history()] == ["added", "added", "deleted"]


def test_a_file_caught_between_being_emptied_and_written_gets_no_empty_version(home, monkeypatch):
    backups, path = open_backups(home), home.telos("GOALS.md", "")
    monkeypatch.setattr(time, "time", lambda: path.stat().st_ctime)
    monkeypatch.setattr(time, "sleep", lambda _: path.write_text("new"))
    backups.sync()
    assert stored(backups, "GOALS.md") == [b"new"]
