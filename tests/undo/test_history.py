"""Choosing what to undo, and what is dropped from the history."""

import json
import os
import random
import time

import pytest

from hookd.store import clock
from hookd.support.timestamps import DAY
from tests.harness.home import wait_for, write
from tests.harness.undo import fill, let_the_clock_tick, repository, tree


@pytest.fixture
def three_turns(home, worker, ctl):
    """Each writes one file. The second is another chat's, and a checkpoint follows the first."""
    for chat, name in (("alpha", "a"), ("beta", "b"), ("alpha", "c")):
        with worker.one_step(chat):
            write(home.project / name, name)
        if name == "a":
            ctl("checkpoint", "first done")
    with worker.one_step("alpha"):
        pass
    write(home.project / "mine", "mine")
    return lambda: "".join(sorted(tree(home.project))).removesuffix("mine")


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        ([], "ab"),
        (["--turn", "2"], "ac"),
        (["--step", "1"], "bc"),
        (["--chat", "al"], "b"),
        (["--to", "first done"], "a"),
        (["a"], "bc"),
        (["--chat", "alpha", "c"], "ab"),
    ],
)
def test_selections(home, three_turns, ctl, arguments, left):
    ctl("undo", "--yes", *arguments)
    assert three_turns() == left and (home.project / "mine").exists()
    ctl("redo", "--yes")
    assert three_turns() == "abc"


def test_undo_goes_back_turn_by_turn_and_redo_forward(three_turns, ctl, refusal):
    seen = []
    for command in ["undo"] * 3 + ["redo"] * 2 + ["undo", "redo", "redo"]:
        ctl(command, "--yes")
        seen.append(three_turns())
    assert seen == ["ab", "a", "", "a", "ab", "a", "ab", "abc"]
    assert "nothing to redo" in refusal("redo", "--yes")


def test_going_back_to_a_checkpoint_reverses_undos_too(three_turns, ctl, refusal):
    ctl("undo", "--yes", "--turn", "1")
    ctl("undo", "--yes", "--turn", "3")
    ctl("undo", "--yes", "--to", "first done")
    assert three_turns() == "a"
    assert "nothing to undo" in refusal("undo", "--yes", "--to", "first done")


def test_a_checkpoint_within_a_step(home, worker, ctl):
    with worker.one_step():
        write(home.project / "a", "half way")
        ctl("checkpoint", "middle")
        write(home.project / "a", "done")
    ctl("undo", "--yes", "--to", "middle")
    assert (home.project / "a").read_text() == "half way"


def test_a_conflict_does_not_keep_undo_from_going_further_back(home, three_turns, worker, ctl):
    with worker.one_step():
        fill(home.project, {"d": "d", "e": "e"})
    write(home.project / "e", "the user's")
    ctl("undo", "--yes", code=1)
    ctl("undo", "--yes")
    assert three_turns() == "abe"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--turn", "9"], "there is no turn 9"),
        (["--step", "99"], "there is no step 99"),
        (["--chat", "gamma"], "no chat here has the id 'gamma'"),
        (["--to", "frist"], "use one of: first done"),
        (["nowhere"], "nowhere has no changes in the history"),
        (["/etc/hostname"], "/etc/hostname has no changes in the history"),
        (["mine"], "no agent is known to have changed mine; for its last change, add: --step"),
        (["--project", "/opt/other"], "has no undo history; with --project, name one of: "),
    ],
)
def test_what_is_not_in_the_history_is_named(three_turns, refusal, arguments, words):
    for command in (["undo", "--yes"], ["diff"]):
        assert words in refusal(*command, *arguments)
    assert three_turns() == "abc"


def test_two_selections_are_wrong_usage(three_turns, ctl):
    assert "only one of" in ctl("undo", "--turn", "1", "--step", "1", code=2)


def test_the_listing(three_turns, ctl):
    ctl("undo", "--yes")
    assert ctl("changes").splitlines() == [
        'Turn 1, "tidy the cart", just now (kiro, app), chat alpha',
        "  step 1  ./reset.sh",
        "    added    a",
        "Checkpoint first done, just now",
        'Turn 2, "tidy the cart", just now (kiro, app), chat beta',
        "  step 2  ./reset.sh",
        "    added    b",
        'Turn 3, "tidy the cart", just now (kiro, app), chat alpha',
        "  step 3  ./reset.sh",
        "    added    c  undone",
        "Step 5, outside any tool call, just now",
        "    added    mine",
        "Step 6, hookctl undo --turn 3, just now",
        "    deleted  c",
    ]


def test_a_forgotten_path_is_gone_and_is_not_taken_for_new(home, worker, ctl, refusal):
    secret = write(home.project / "secret", random.Random(1).randbytes(1_000_000))
    with worker.one_step():
        fill(home.project, {"secret": "short", "other": "a"})
    ctl("forget", "secret", "--yes")
    assert worker.projects.stores.size() < 200_000
    assert "secret" not in ctl("changes")
    with worker.one_step():
        write(home.project / "another", "a")
    ctl("undo", "--yes", "--chat", "chat-1")
    assert list(tree(home.project)) == ["secret"] and secret.read_text() == "short"

    ctl("forget", ".", "--yes")
    assert "no undo history" in refusal("undo")


def test_forgetting_in_the_journal_reaches_undos_words(three_turns, ctl):
    ctl("journal", "forget", "--session", "beta", "--yes", code=None)
    steps = json.loads(ctl("changes", "--json"))[:3]
    said = ("tidy the cart", "./reset.sh")
    assert [(each["prompt"], each["command"]) for each in steps] == [said, ("", ""), said]


def days_later(monkeypatch, days):
    real, up = time.time_ns, clock.uptime
    monkeypatch.setattr(clock, "uptime", lambda: up() + days * DAY)
    monkeypatch.setattr(time, "time_ns", lambda: real() + days * DAY * 10**9)
    monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)


def test_old_turns_expire_and_then_the_whole_store(home, three_turns, worker, ctl, monkeypatch):
    clock.read(home.paths)
    days_later(monkeypatch, 10)
    with worker.one_step():
        (home.project / "a").unlink()
    days_later(monkeypatch, 10)
    worker.projects.tidy(is_idle=True)
    listing = ctl("changes")
    assert "Turn 5" in listing and "Turn 3" not in listing and "Checkpoint" not in listing
    ctl("undo", "--yes")
    assert three_turns() == "abc"

    days_later(monkeypatch, 15)
    worker.projects.tidy(is_idle=True)
    assert worker.projects.stores.labels() == {}


def test_the_oldest_turns_make_room_and_the_cap_holds(home, worker_with, ctl):
    worker, chance = worker_with(max_total_bytes=12_000_000), random.Random(1)
    stores, versions = worker.projects.stores, []
    for _ in range(20):
        with worker.one_step():
            versions.append(chance.randbytes(900_000))
            write(home.project / "model.bin", versions[-1])
        assert stores.size() < 13_000_000
        home.paths.undo_tidied.unlink(missing_ok=True)  # as if a minute had passed
        worker.projects.tidy(is_idle=False)
    assert 2 < len(json.loads(ctl("changes", "--json"))) < 12
    for version in versions[-2:-4:-1]:
        ctl("undo", "--yes")
        assert (home.project / "model.bin").read_bytes() == version


def test_a_first_snapshot_leaves_room_and_begins_with_what_git_lacks(home, worker_with, ctl):
    chance = random.Random(1)
    repository(home.project, {f"a{n}": chance.randbytes(500_000) for n in range(8)})
    for path in home.project.glob("a?"):
        os.utime(path, (0, 0))
    write(home.project / "z.env", chance.randbytes(500_000))
    with worker_with(max_total_bytes=4_000_000).one_step():
        for path in [*home.project.glob("a?"), home.project / "z.env"]:
            path.unlink()
    assert "not saved: no room" in ctl("undo", "--yes", code=1)
    assert (home.project / "z.env").exists()


def test_the_daemon_has_history_expire_when_no_chat_runs(home):
    assert home.ctl("checkpoint").returncode == 0
    os.utime(home.paths.undo_tidied, (0, 0))
    (label,) = home.paths.undo_stores.glob("*/label.json")
    label.write_text(json.dumps(json.loads(label.read_text()) | {"used": 0}))
    home.start()
    wait_for(lambda: not label.parent.exists())


def test_a_turn_that_cannot_be_undone_points_to_the_one_before(home, three_turns, ctl):
    write(home.project / "c", "the user's")
    assert "For the turn before it: hookctl undo --turn 2" in ctl("undo", "--yes", code=1)


def test_a_clock_that_is_ahead_removes_no_history(three_turns, worker, ctl, monkeypatch):
    before = ctl("changes", "--json")
    with monkeypatch.context() as ahead:
        ahead.setattr(time, "time", lambda: time.time_ns() / 1e9 + 400 * DAY)
        worker.projects.tidy(is_idle=True)
    assert ctl("changes", "--json") == before


@pytest.mark.parametrize("at_first", [{}, {"conf": "the first\n"}])
def test_an_edit_that_the_turn_overwrote_comes_back(home, worker, ctl, at_first):
    fill(home.project, at_first)
    with worker.turn():
        with worker.writing("conf"):
            write(home.project / "conf", "the agent's\n")
        let_the_clock_tick()
        write(home.project / "conf", "the agent's\nthe user's\n")
        with worker.running():
            write(home.project / "conf", "generated\n")
    assert "only as far back as an edit" in ctl("undo", "--yes")
    assert (home.project / "conf").read_text() == "the agent's\nthe user's\n"
    ctl("redo", "--yes")
    assert (home.project / "conf").read_text() == "generated\n"
