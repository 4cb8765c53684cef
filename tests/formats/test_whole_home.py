"""A home with every kind of file that hookd stores must open, whole, in every later release.

`home-v1/home` was `/home/dev` when its daemon was killed, without the dots that start its folders'
names. `store` is its project's undo history, `shown` what `hookctl` printed with `--json` just
before, and `before` the agents' files before hookd came. Never edit them.
"""

import hashlib
import json
import time
from pathlib import Path

import msgspec
import pytest

from hookd.store import clock, pause
from hookd.store.chats import Chats
from tests.formats.stored import add_undo_store, leaves
from tests.harness import kiro
from tests.harness.home import write
from tests.harness.undo import fill, git
from tests.install.files import read

SAMPLE = Path(__file__).with_name("home-v1")


def files_in(name):
    found = filter(Path.is_file, (SAMPLE / name).rglob("*"))
    return {f".{path.relative_to(SAMPLE / name)}": path.read_bytes() for path in found}


def last_good_copy(home, policy):
    return home.paths.state / f"last-good-{hashlib.sha256(bytes(policy)).hexdigest()[:16]}.yaml"


@pytest.fixture
def stored(home):
    """The sample, moved to the scratch home."""
    for name, data in files_in("home").items():
        write(home.root / name, data.replace(b"/home/dev", bytes(home.root)))
    copy = last_good_copy(home, Path("/home/dev/.kiro/config/team.yaml"))
    copy.rename(last_good_copy(home, home.paths.settings.with_name("team.yaml")))
    add_undo_store(home, SAMPLE / "store")
    fill(home.project, {"cart.py": "one\n", "notes.txt": "a\nb\n"})
    return home


@pytest.mark.parametrize("with_daemon", [False, True])
def test_every_value_of_every_record_is_still_shown(stored, ctl, with_daemon):
    if with_daemon:
        stored.start()
        assert stored.rpc("status")["problems"] == []
    for command in ("audit", "allow", "changes", "journal"):
        then = read(SAMPLE / f"shown/{command}.json")
        now = json.loads(ctl(command, "--json").replace(str(stored.root), "/home/dev"))
        if command == "journal":  # the chats' ends come in between, and open turns end with them
            then, now = (
                {it["id"]: it for it in each if it["complete"]} for each in (then, turns(now))
            )
        assert then and leaves(then) - leaves(now) == set(), command
    ctl("audit", "--verify")


def turns(entries):
    return [each for each in entries if each["type"] == "turn"]


def test_open_turns_and_chats_are_read_whole(stored, ctl):
    unfinished = [
        each for each in turns(json.loads(ctl("journal", "--json"))) if not each["complete"]
    ]
    assert [each["command"] for each in unfinished[0]["commands"]] == ["make watch"]
    assert unfinished[1]["interventions"][0]["command"] == "ship prod"

    lines = map(json.loads, stored.paths.chats.read_text().splitlines())
    then = {each["id"]: each for each in lines}
    now = {each.id: msgspec.to_builtins(each) for each in Chats(stored.paths, persistent=False)}
    assert len(then) == 4 and leaves(then) - leaves(json.loads(json.dumps(now))) == set()


def test_undo_brings_back_a_repository_and_a_file_of_many_chunks(stored, ctl):
    said = ctl("undo", "--to", "clean", "--yes", code=1)
    assert "video.bin" in said and "max_file_bytes" in said
    rows = "".join(f"row,{number}\n" * 50_000 for number in range(8))
    assert (stored.project / "data.csv").read_text() == rows
    assert git(stored.project / "lib", "show", "HEAD:lib.py") == "one\n"
    assert git(stored.project / "lib", "status", "--short") == ""
    assert not (stored.project / "notes.txt").exists()


@pytest.mark.parametrize("broken", [None, "hooks.yaml", "team.yaml"])
def test_the_policy_holds_and_so_do_its_last_good_copies(stored, ctl, broken):
    if broken:
        stored.paths.settings.with_name(broken).write_text("rules: [")
    assert "team.ship" in ctl("check", "ship prod", code=1)
    ctl("check", "ship staging")


def test_a_waiting_code_can_be_used(stored, ctl):
    (waiting,) = json.loads(ctl("approve", "--json"))
    assert (waiting["command"], waiting["rule"]) == ("ship prod", "team.ship")
    ctl("approve", waiting["code"])


def test_a_pause_holds_in_its_own_boot_alone(stored):
    then = read(stored.paths.pause)
    pause.begin(stored.paths, 1)
    moved = then | {"began": time.time(), "uptime": clock.uptime()}
    write(stored.paths.pause, json.dumps(moved | {"boot": read(stored.paths.pause)["boot"]}))
    assert 3000 < pause.seconds_left(stored.paths) <= 3600
    write(stored.paths.pause, json.dumps(moved | {"boot": "another"}))
    assert pause.seconds_left(stored.paths) == 0


def test_chats_hear_what_they_were_owed_and_nothing_twice(stored):
    stored.start()
    pasted = "again, with ghp_" + "Zq8Lm2Vt7Rc4" * 3
    heard = stored.shim(kiro.prompt(pasted)).stdout
    assert "Goal 117 " in heard and "Goal 116 " not in heard and "rotate it" not in heard
    assert "rotate it" in stored.shim(kiro.prompt(pasted, session="new")).stdout
    assert "Two tests fail." in stored.shim(kiro.prompt("and?", session="watching")).stdout
    assert "took back" in stored.shim(kiro.prompt("and?", session="undone")).stdout


def test_uninstall_gives_the_agents_their_files_and_imported_hooks_back(stored, ctl):
    ctl("uninstall")
    folders = [".claude", ".cursor", ".copilot", ".config", ".kiro/hooks", ".kiro/agents"]
    left = (path for name in folders for path in (stored.root / name).rglob("*"))
    files = {str(path.relative_to(stored.root)): path.read_bytes() for path in left}
    assert files == files_in("before")
    assert [each.name for each in stored.paths.plugins.iterdir()] == ["tests"]
