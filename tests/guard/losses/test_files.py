"""Deletes and overwrites, weighed against a real disk and a real undo store."""

import sys

import pytest

from hookd.hosts import tools
from hookd.store.custody import Question, Version
from tests.guard.losses.conftest import HUGE
from tests.harness.folding import ignore_case
from tests.harness.undo import fill, repository

DELETES = (
    *("rm -rf data", "rm data/*.bin", "rm -r d*", "rm data/a.bin", "cd data && rm -- *"),
    *("find . -name '*.bin' -delete", "find data -name '*.bin' | xargs rm"),
    *("python3 -c \"import shutil; shutil.rmtree('data')\"", "mv data old && rm -rf old"),
)
OVERWRITES = "echo > data/a.bin", "cp a.py data/a.bin", "mv a.py data/a.bin", "truncate -s0 data/*"


def test_what_git_holds_or_a_build_remakes_may_go(scene):
    scene.commit({"data/a.bin": HUGE, "package.json": "{}"})
    scene.fill({"build/app": HUGE, "node_modules/a/a.js": HUGE, "src/__pycache__/c.pyc": HUGE})
    more = "rm -rf build node_modules src missing", "rm build/app", "find src -type f -delete"
    assert scene.tiers(*DELETES, *OVERWRITES, *more) == "pass"


@pytest.mark.parametrize("content", ["small", HUGE], ids=["saved", "not saved"])
def test_the_chats_own_files_may_go(scene, content):
    with scene.agent():
        scene.fill({"data/a.bin": content})
    assert scene.tiers(*DELETES, *OVERWRITES) == "pass"
    assert scene.tier("find data -delete") == ("confirm" if content is HUGE else "alert")


def test_someone_elses_saved_files_alert_only_if_they_go_whole(scene):
    scene.fill({"data/a.bin": "only copy"})
    assert scene.tiers(*DELETES) == "alert"
    assert scene.tiers(*OVERWRITES[:3]) == "pass"
    assert scene.tier("find data -delete") == "confirm"
    verdict = scene.judge("rm -rf data")
    assert (verdict.rule, verdict.notice) == (
        "files.delete-work",
        "hookd: this would delete your data/.",
    )


def test_someone_elses_files_that_are_not_saved_ask(scene):
    scene.fill({"data/a.bin": HUGE, "data/small": "saved"})
    assert scene.tiers(*DELETES, *OVERWRITES) == "confirm"
    verdict = scene.judge("rm -rf data")
    gap = "undo has no copy of data/a.bin (over hooks.undo.max_file_bytes)"
    assert (verdict.rule, verdict.stake) == ("files.unsaved", f"would delete your data/; {gap}")
    harmless = "echo >> data/a.bin", "mv data old", "rm data", "find . -empty -delete"
    remote = "docker exec web rm -rf data", "mv data/a.bin old; echo > data/a.bin"
    assert scene.tiers(*harmless, *remote) == "pass"


def test_an_ignored_or_changed_file_counts_within_a_tracked_folder(scene):
    scene.fill({"src/run.log": HUGE})
    assert scene.tier("rm -r src") == "confirm"
    scene.fill({"src/run.log": "", "src/c.py": "c = 2\n"})
    stake = "would delete your uncommitted changes in src/c.py (+1 -1 lines), and your src/run.log"
    assert scene.judge("rm -r src").stake == stake


def test_a_file_that_the_chat_only_moved_is_not_its_own(scene):
    scene.fill({"a.bin": HUGE})
    with scene.agent():
        (scene.project / "a.bin").rename(scene.project / "b.bin")
    assert scene.tier("rm b.bin") == "confirm"


def test_a_file_tool_asks_to_overwrite_but_not_to_edit(scene):
    scene.fill({"a.bin": HUGE})
    calls = tools.write("write", "a.bin", ""), tools.edit("edit", "a.bin", "x", "y")
    verdicts = [scene.weigh(scene.guard.inspect(each, str(scene.project), {})) for each in calls]
    assert [each.rule for each in verdicts] == ["files.unsaved", ""]


@pytest.mark.parametrize(
    "settings",
    [
        "weigh_losses: false",
        "allow: {paths: ~/app/data}",
        "allow: {commands: rm -rf data}",
        None,
    ],
)
def test_nothing_is_raised_when_it_is_allowed_or_undo_is_off(scene, settings):
    scene.fill({"data/a.bin": HUGE})
    scene.has_undo = bool(settings)
    scene.configure(settings or "")
    assert scene.tier("rm -rf data") == "pass"


def test_outside_the_project_a_folder_asks_only_if_it_holds_work(scene):
    (scene.home.root / "empty/inner").mkdir(parents=True)
    fill(scene.home.root, {"env/pyvenv.cfg": "", "env/bin/python": "", "old/a.md": "mine"})
    repository(scene.home.root / "blog", {"posts/a.md": "committed"})
    assert scene.tier("rm -rf ~/empty ~/missing ~/env ~/blog/posts ~/none-*") == "pass"
    assert scene.judge("rm -rf ~/o*").stake == "would delete your ~/old/"
    assert scene.tiers("rm -rf ~/blog", "mv src ~/empty && rm -rf ~/empty") == "confirm"
    fill(scene.home.root, {"env/main.py": "mine"})
    assert scene.tier("rm -rf ~/env") == "confirm"


def test_a_search_of_the_home_is_weighed_by_what_it_finds(scene):
    fill(scene.home.root, {"Documents/a/tax.PDF": "mine"})
    assert scene.tier("find ~/Documents -name '*.tmp' -delete") == "pass"
    vague = "find ~/Documents -mtime +9 -delete", "find ~/Documents -regex '.*F' -delete"
    assert scene.tiers("find ~/Documents -iname '*.pdf' -delete", *vague) == "confirm"


def test_a_single_file_outside_the_project_is_saved_or_asked_about(scene):
    fill(scene.home.root, {"notes.txt": "mine", "film.mov": HUGE, "other/.env": "A=1"})
    assert scene.tier("rm ~/notes.txt") == "alert"
    assert scene.tiers("rm ~/film.mov", "echo > ~/other/.env") == "confirm"


def test_a_link_is_deleted_itself_and_written_through(scene):
    fill(scene.home.root, {"film.mov": HUGE})
    (scene.project / "link").symlink_to(scene.home.root / "film.mov")
    assert (scene.tier("rm link"), scene.tier("echo > link")) == ("alert", "confirm")


@pytest.mark.skipif(sys.platform == "darwin", reason="APFS refuses such a name")
def test_a_name_that_is_not_text_is_weighed_and_shown_safely(scene):
    scene.fill({"data/\x1b[31m\udcff.bin": HUGE})
    verdict = scene.judge("rm data/*")
    assert verdict.rule == "files.unsaved"
    assert verdict.message.encode().isascii() and "\x1b" not in verdict.message


def test_a_name_that_no_file_can_have_does_not_end_the_weighing(scene):
    scene.fill({"a.bin": HUGE})
    assert scene.judge(r"rm $'\ud800' a.bin").rule == "files.unsaved"
    assert scene.tier(r"git checkout -- $'\ud800' a.py") == "confirm"


def test_a_glob_meets_the_rules_by_what_it_matches(scene):
    commands = "cat certs/*", "rm infra/*", "rm -r links/*/"
    assert scene.tiers(*commands) == "pass"
    scene.commit({"certs/server.key": "key", "infra/terraform.tfstate": "{}", "links/a": ""})
    (scene.project / "links/home").symlink_to(scene.home.root)
    rules = [scene.judge(each).rule for each in commands]
    assert rules == ["secrets.read", "infra.delete-state", "files.wipe"]
    scene.configure("weigh_losses: false")
    assert scene.tiers(*commands, "cd missing; rm -rf *") == "pass"


def test_a_missing_path_far_from_the_project_proves_nothing(scene):
    assert scene.tier("rm -rf /srv/no-such-shop") == "confirm"


@pytest.mark.parametrize(
    "command",
    [
        "find ~/Documents -name 'thesis*' -delete",
        "find ~/Documents -name '[[:alpha:]]*.md' -delete",
        "find -L ~/Documents -name other -delete",
        "rm -rf ~/Documents/[![:digit:]]*",
        "bash -O dotglob -c 'rm -rf ~/dots/*'",
        "rm -rf ~/Documents/yoga.class",
        "rm -rf build",
        "docker run -v ~/dots:/w/build/d alpine rm -rf /w/build",
    ],
)
def test_work_is_not_taken_for_nothing(scene, command):
    names = "Documents/thesis.md", "Documents/yoga.class/notes", "dots/.a"
    fill(scene.home.root, dict.fromkeys(names, "mine"))
    scene.fill({"build/labels.csv": HUGE})  # Nothing beside it could build it.
    assert scene.tier(command) == "confirm"


def test_a_search_is_weighed_by_what_all_its_tests_pick(scene):
    scene.fill({"data/a.bin": HUGE})
    picking = "-size +60k -delete", "-path './data/*' -exec rm {} +", "-type f -mtime -9 -delete"
    assert scene.tiers(*(f"find . {each}" for each in picking)) == "confirm"
    sparing = "-maxdepth 1 -name '*.bin'", "-name '*.bin' -not -path './data/*'", "-mtime +999"
    assert scene.tiers(*(f"find . {each} -delete" for each in sparing)) == "pass"
    assert (scene.project / "data/a.bin").exists()


def test_a_large_file_is_found_among_very_many(scene):
    scene.fill({f"runs/{number}.json": "{}" for number in range(400)} | {"runs/zz.json": HUGE})
    assert scene.tier("rm runs/*") == "confirm"


def test_someone_elses_file_stays_theirs_when_the_chat_compresses_it(scene):
    scene.fill({"dev.db": HUGE})
    with scene.agent():
        scene.fill({"dev.db.gz": HUGE.upper()})
        (scene.project / "dev.db").unlink()
    assert scene.tier("rm dev.db.gz") == "confirm"


def test_an_ignored_program_was_built(scene):
    scene.fill({"app": b"\x7fELF" + HUGE.encode()})
    assert scene.tier("rm app") == "confirm"
    scene.commit({".gitignore": "/app\n"})
    assert scene.tier("rm app") == "pass"


def test_a_known_gap_is_told_even_when_undo_has_no_time_to_look(scene):
    scene.fill({"runs/a.json": "{}", "runs/zz.json": HUGE})
    with scene.agent():
        pass
    question = Question([Version(bytes(scene.project / "runs"))])
    [custody] = scene.worker.send("weigh", seconds=0, question=question).answer
    assert custody.unsaved.endswith(b"runs/zz.json")


def test_on_a_disk_that_ignores_case_a_file_is_weighed_under_its_listed_name(scene, monkeypatch):
    scene.fill({"runs/model.bin": HUGE, "a.py": "a = 2\n"})
    with scene.agent():
        scene.fill({"scratch.py": "x"})
    ignore_case(monkeypatch, scene.home.scratch)
    assert scene.tiers("rm B.PY", "rm -r ../APP/Src", "rm Scratch.py") == "pass"
    assert scene.tiers("rm -r RUNS", "echo > Runs/Model.bin") == "confirm"
    assert scene.tier("cd SRC && git checkout .") == "pass"
    assert "changes in a.py" in scene.judge("cd ../App && git checkout .").stake
    assert scene.tier("mv a.py SRC/ && git clean -fd src") == "confirm"
