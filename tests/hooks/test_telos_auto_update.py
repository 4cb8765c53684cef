import fcntl
import json
import os
import shutil
import sys

import pytest

from hookd.daemon.assembly import for_fallback
from hookd.relay import request_for
from tests.harness import kiro
from tests.harness.commands import CONFIRMED
from tests.harness.folding import ignore_case
from tests.harness.home import wait_for, write


def copies(home):
    return {path.read_bytes() for path in home.paths.backups.rglob("*.bak")}


def test_the_bytes_are_on_disk_before_any_tool_runs_by_any_spelling(warm):
    goals = warm.telos("GOALS.md", "start")
    (warm.project / "link.md").symlink_to(goals)
    (warm.project / "folder").symlink_to(goals.parent)
    spellings = [goals, "~/.kiro/context/telos/GOALS.md", "../.kiro/context/telos/GOALS.md"]
    spellings += ["link.md", "folder/GOALS.md", "folder/../telos/GOALS.md"]
    payloads = [kiro.write(path, engine) for path in spellings for engine in kiro.ENGINES]
    payloads += [
        kiro.tool("str_replace", {"path": str(goals), "oldStr": "a", "newStr": "b"}),
        kiro.tool("fs_append", {"path": str(goals), "text": "b"}),
        kiro.tool("delete_file", {"targetFile": str(goals)}),
        kiro.shell(f"sed -i s/a/b/ {goals}"),
        {"trigger": "PreFileWrite", "session_id": "s", "file_path": str(goals)},
    ]
    for number, payload in enumerate(payloads):
        goals.write_bytes(content := b"\xff version %d" % number)
        assert warm.shim(payload).returncode == 0
        assert content in copies(warm), payload


def test_a_linked_file_is_covered_under_its_real_name(warm):
    real = write(warm.root / "notes" / "goals.md", "first")
    warm.telos("MISSION.md", "m").with_name("GOALS.md").symlink_to(real)
    warm.rpc("reload")
    real.write_text("second")
    warm.shim(kiro.write(real))
    assert b"second" in copies(warm)


async def test_a_file_has_one_history_on_a_disk_that_ignores_case(home, monkeypatch):
    home.telos("Projects/GOALS.md", "first")
    ignore_case(monkeypatch, home.root)
    payload = kiro.write(home.paths.telos / "projects/goals.md") | {"cwd": str(home.project)}
    dispatcher = for_fallback(home.paths, lambda: False)
    await dispatcher.answer(request_for(json.dumps(payload).encode(), ()), 0, lambda: False)
    monkeypatch.undo()
    assert [each["file"] for each in home.ctl_json("telos", "log")] == ["Projects/GOALS.md"]


def test_a_sibling_folder_is_not_telos(warm):
    sibling = write(warm.paths.telos.with_name("telos-old") / "GOALS.md", "old")
    warm.telos("GOALS.md", "new")
    warm.shim(kiro.write(sibling))
    warm.rpc("reload")
    assert copies(warm) == {b"new"}


def test_writers_that_give_no_warning_are_covered(home):
    goals = home.telos("deep/GOALS.md", "before the daemon")
    home.start()
    wait_for(lambda: b"before the daemon" in copies(home))
    write(goals.with_suffix(".tmp"), "saved by an editor").rename(goals)
    wait_for(lambda: b"saved by an editor" in copies(home), seconds=10)
    home.kill()
    goals.write_text("while it was down")
    home.start()
    wait_for(lambda: b"while it was down" in copies(home))
    goals.unlink()
    home.ctl("telos", "restore", "deep/GOALS.md")
    assert goals.read_text() == "while it was down"


@pytest.mark.parametrize(
    "command", ["python3 update.py", "sed -i s/a/b/ ~/.kiro/context/telos/GOALS.md", CONFIRMED]
)
def test_a_change_is_put_down_to_the_chat_whose_command_ran(warm, command):
    warm.configure(kiro.NATIVE_PROMPT)
    goals = warm.telos("GOALS.md", "a")
    warm.rpc("reload")
    warm.shim(kiro.shell(command, session="culprit"))
    goals.write_text("b")
    warm.shim(kiro.ran(command, session="culprit"))
    warm.rpc("reload")
    first, second = warm.ctl_json("telos", "log")
    assert (first["session_id"], second["session_id"]) == (None, "culprit")
    assert (second["tool"], second["size"], len(second["sha256"])) == ("execute_bash", 1, 64)


@pytest.mark.parametrize(
    "command",
    [
        "echo b > notes/GOALS.md",
        "sed -i s/a/b/ ~/.kiro/context/t*/GOALS.md",
        "cd notes && ./tidy.sh",
        "echo b > notes/../t''elos/GOALS.md",
    ],
)
def test_a_command_is_judged_by_its_effects_not_by_its_words(warm, command):
    goals = warm.telos("GOALS.md", "a")
    (warm.project / "notes").symlink_to(goals.parent)
    warm.rpc("reload")
    warm.shim(kiro.shell("python3 train.py --name telos", session="busy"))
    warm.shim(kiro.shell(f"cat {goals}", session="reader"))
    warm.shim(kiro.shell(f"echo a >> {goals.parent}/OTHER.md", session="neighbour"))
    warm.shim(kiro.shell(command, session="culprit"))
    goals.write_text("b")
    warm.rpc("reload")
    assert [change["session_id"] for change in warm.ctl_json("telos", "log")] == [None, "culprit"]


def test_the_fallback_backs_up_too(home):
    goals = home.telos("GOALS.md", "old")
    with home.without_daemon():
        home.shim(kiro.write(goals))
        assert copies(home) == {b"old"}
        goals.write_text("new")
        home.shim(kiro.after(kiro.write(goals), "done"))
    assert [(c["change"], c["tool"]) for c in home.ctl_json("telos", "log")] == [
        ("saved", "fs_write"),
        ("changed", "fs_write"),
    ]


def test_a_failed_backup_does_not_block_the_write_and_the_user_hears_of_it(warm):
    write(warm.paths.backups, "in the way")
    goals = warm.telos("GOALS.md", "goal")
    assert kiro.decision(warm.shim(kiro.write(goals))) == "allow"
    assert "TELOS backup failed" in warm.ctl("status").stdout
    warm.paths.backups.unlink()
    warm.rpc("reload")
    assert (copies(warm), warm.rpc("status")["problems"]) == ({b"goal"}, [])
    assert "TELOS backup failed" in warm.shim(kiro.start()).stdout
    assert "failed" not in warm.shim(kiro.start()).stdout


@pytest.mark.skipif(sys.platform == "darwin", reason="its file systems refuse such names")
def test_what_cannot_be_backed_up_is_told_and_stops_nothing_else(home):
    latin = os.fsdecode(b"caf\xe9")
    goals, large = home.telos("z.md", "goal"), home.telos("film.mp4", "")
    os.truncate(large, 17 << 20)
    misnamed = home.telos(f"{latin}.md", "misnamed")
    target = write(home.root / latin / f"{latin}.md", "linked")
    goals.with_name("a.md").symlink_to(target)
    home.start()
    home.rpc("reload")
    assert copies(home) == {b"goal", b"linked"}
    for said in (home.ctl("status").stdout, home.ctl("telos", "log").stderr):
        assert "caf?.md (its name is not UTF-8" in said and "film.mp4 (larger than 16 MiB" in said
    assert "film.mp4" in home.shim(kiro.start()).stdout

    misnamed.rename(goals.with_name("café.md"))
    large.unlink()
    wait_for(lambda: not home.rpc("status")["problems"])
    assert b"misnamed" in copies(home)
    assert not [line for line in home.log() if "surrogates" in str(line)]


def test_a_call_waits_for_no_copies_but_those_of_what_it_changes(home):
    home.configure("hooks: {undo: {enabled: false}}")
    for name in ("GOALS.md", "work/plan.md", "work/deep/er.md", "workshop/tools.md"):
        home.telos(name, name)
    (home.project / "vault").symlink_to(home.paths.telos)
    linked = write(home.root / "notes.md", "linked")
    (home.paths.telos / "link.md").symlink_to(linked)
    unrelated = [kiro.shell("make"), kiro.write(write(home.project / "app.py", "code"))]
    with home.without_daemon():
        for payload in unrelated:
            home.shim(payload)
        assert copies(home) == set()
        home.shim(kiro.shell("sed -i s/a/b/ vault/work/*.md"))
        home.shim(kiro.write(linked))
    assert copies(home) == {b"work/plan.md", b"work/deep/er.md", b"linked"}

    with open(home.paths.backups / ".lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # stalls the daemon's first sweep
        home.start()
        for payload in unrelated:
            home.shim(payload)
        assert "GOALS.md" in home.shim(kiro.start()).stdout
        assert b"GOALS.md" not in copies(home)
    wait_for(lambda: b"GOALS.md" in copies(home))


def test_a_command_that_was_only_asked_about_is_not_blamed(warm):
    warm.telos("GOALS.md", "one")
    warm.rpc("reload")
    warm.shim(kiro.shell(CONFIRMED))
    warm.telos("GOALS.md", "two")
    warm.rpc("reload")
    assert [change["session_id"] for change in warm.ctl_json("telos", "log")] == [None, None]


def test_a_deleted_folder_comes_back_whole(home):
    names = ["GOALS.md", "areas/health.md"]
    for name in names:
        home.telos(name, name)
    home.ctl("telos", "log")
    shutil.rmtree(home.paths.telos)
    assert home.ctl("telos", "restore", ".").returncode == 0
    assert [(home.paths.telos / name).read_text() for name in names] == names
