"""Undo on a disk that ignores letter case: one file has one history, under its listed name."""

import os
import unicodedata

import pytest
from msgspec import convert

from hookd.config import Settings
from hookd.store.chats import Privacy
from hookd.undo.records import Reach
from hookd.undo.tracking.watch import Watcher
from hookd.undo.wire import Targets
from tests.harness.folding import ignore_case
from tests.harness.home import write
from tests.harness.undo import Worker, fill, let_the_clock_tick, tree

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café.md") for form in ("NFC", "NFD"))
FILES = {"Readme.md": "a", "Docs/guide.md": "b", COMPOSED: "c"}


@pytest.fixture
def worker(home, worker_with, monkeypatch):
    fill(home.project, FILES)
    ignore_case(monkeypatch, home.scratch)
    return worker_with(inotify=False)


def naming(*paths):
    return Targets([], [str(each) for each in paths], destroys=True, reach=Reach.NAMED)


@pytest.mark.parametrize("known_by", ["a scan", "the call", "file events"])
@pytest.mark.parametrize(
    ("old", "new"), [("Readme.md", "README.md"), ("Docs", "docs"), (COMPOSED, DECOMPOSED)]
)
def test_a_rename_that_only_respells(home, worker, ctl, monkeypatch, known_by, old, new):
    before, paths = tree(home.project), [home.project / old, home.project / new]
    with worker.one_step(targets=naming(*paths) if known_by == "the call" else None):
        os.rename(*paths)
        if known_by == "file events":
            with monkeypatch.context() as patch:
                patch.setattr(Watcher, "drain", lambda _: [(old, False), (new, True)])
                worker.work()
    after = tree(home.project)
    assert new in after and old not in after
    ctl("undo", "--yes")
    assert tree(home.project) == before
    ctl("redo", "--yes")
    assert tree(home.project) == after


@pytest.mark.parametrize("name", ["Readme.md", "README.md"])
def test_either_name_stands_for_both_halves_of_such_a_rename(home, worker, ctl, name):
    before = tree(home.project)
    with worker.one_step():
        os.rename(home.project / "Readme.md", home.project / "README.md")
    assert ctl("diff", "--old", name) == "a"
    ctl("undo", "--yes", name)
    assert tree(home.project) == before
    ctl("forget", "--yes", name)
    assert "readme" not in ctl("changes").lower()


def test_such_a_rename_outside_the_project(home, worker, ctl):
    old, new = write(home.root / "notes/plan.md", "mine"), home.root / "notes/PLAN.md"
    with worker.one_step(targets=naming(old, new)):
        old.rename(new)
    ctl("undo", "--yes")
    assert os.listdir(old.parent) == ["plan.md"]
    assert old.read_text() == "mine"


@pytest.mark.parametrize(
    "spelling", ["README.MD", "docs/GUIDE.md", "DOCS/new.md", DECOMPOSED, "../APP/Readme.md"]
)
def test_a_write_under_another_spelling(home, worker, ctl, spelling):
    before = tree(home.project)
    with worker.turn(), worker.writing(spelling):
        (home.project / spelling).write_text("by the agent")
    ctl("undo", "--yes", spelling)
    assert tree(home.project) == before


def test_a_project_entered_under_two_spellings_has_one_history(home, worker, ctl):
    before, other = tree(home.project), str(home.root / "APP")
    with worker.one_step():
        write(home.project / "Readme.md", "first")
    let_the_clock_tick()
    call = worker.begin("chat-2", root=other)
    write(home.project / "Readme.md", "second")
    worker.send("after", "chat-2", root=other, **call)
    worker.send("stop", "chat-2", root=other)
    assert list(worker.projects.stores.roots()) == [str(home.project)]
    ctl("undo", "--yes", "--project", other)
    ctl("undo", "--yes")
    assert tree(home.project) == before


def test_a_project_whose_folder_is_respelt_keeps_its_history(home, worker, ctl):
    with worker.one_step():
        write(home.project / "Readme.md", "by the agent")
    home.project.rename(home.root / "App")
    ctl("undo", "--yes")
    assert (home.project / "Readme.md").read_text() == "a"


@pytest.mark.parametrize("ignores_case", [True, False])
@pytest.mark.parametrize(
    "settings", [{"private_folders": ["~/APP/diary"]}, {"hooks": {"undo": {"exclude": ["diary/"]}}}]
)
def test_what_the_user_keeps_out_is_not_copied(home, monkeypatch, settings, ignores_case):
    write(home.project / "Diary/today.md", "mine alone")
    if ignores_case:
        ignore_case(monkeypatch, home.scratch)
    elif (home.project / "DIARY").exists():
        pytest.skip("this disk ignores letter case")
    worker = Worker(home, inotify=False, settings=convert(settings, Settings))
    with worker.turn():
        [project] = worker.projects.open.values()
        with project.transaction():
            assert project.store.files.state("Diary/today.md").is_saved_file != ignores_case
    worker.close()


def test_a_chat_in_a_private_folder_is_private_under_any_spelling(home, monkeypatch):
    privacy = Privacy(home.paths, Settings(private_folders=("~/APP",)))
    assert privacy.covers(f"{home.project}/src", {}) == (home.root / "APP").exists()
    ignore_case(monkeypatch, home.scratch)
    assert privacy.covers(f"{home.project}/src", {})
    assert privacy.covers(f"/System/Volumes/Data{home.project}", {})
    assert not privacy.covers(f"{home.project}le", {})


def test_credentials_named_in_other_letters_are_not_copied(home, worker, ctl):
    key = write(home.root / ".aws/credentials", "the key")
    with worker.turn(), worker.writing(home.root / ".AWS/Credentials"):
        key.write_text("gone")
    assert "holds credentials" in ctl("undo", "--yes", code=1)
