"""The built-in hooks, seen from the model's side and on the disk."""

import json
import re

import pytest

from tests.clients.model import Call
from tests.harness.home import wait_for, write

codex_only = pytest.mark.parametrize("client", ["codex"], indirect=True)


def journal(home):
    """The entries, once the chat is over."""
    path = home.paths.journal / "work.jsonl"
    wait_for(lambda: path.exists() and b'"type":"session"' in path.read_bytes())
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def backups(home):
    return {path.read_text() for path in home.paths.backups.rglob("*.bak")}


def test_a_whole_turn(client, home):
    goals = home.paths.telos / "GOALS.md"
    done = client.turn(
        "Reword my goal",
        client.run("touch marker"),
        client.run("touch allowed"),
        *client.edit(goals, "Ship the importer", "Ship the exporter"),
        client.run("ls missing"),
    )
    assert done.returncode == 0, done

    assert "Ship the importer" in client.model.heard(0)

    assert "hookd" in client.model.news(1)
    assert not (home.project / "marker").exists()
    assert (home.project / "allowed").exists()

    assert goals.read_text() == "Ship the exporter\n"
    assert "Ship the importer\n" in backups(home)

    turn, end = journal(home)
    assert (turn["host"], turn["prompt"], turn["complete"]) == (client.name, "Reword my goal", True)
    statuses = (None, None) if client.name == "codex" else (0, 2)
    commands = [(each["command"], each["exit_status"]) for each in turn["commands"]]
    assert commands == list(zip(("touch allowed", "ls missing"), statuses, strict=True))
    assert turn["files_changed"] == ["allowed", str(goals)]
    assert [(i["decision"], i["command"]) for i in turn["interventions"]] == [
        ("block", "touch marker")
    ]
    assert end["turn_count"] == 1


def test_a_file_deleted_through_the_shell_comes_back(client, home):
    notes = write(home.project / "notes.txt", "never committed\n")
    client.turn("Tidy up", client.run("unlink notes.txt"))
    assert not notes.exists()
    done = home.ctl("undo", "--yes")
    assert done.returncode == 0 and "deleted by: unlink notes.txt" in done.stdout, done
    assert notes.read_text() == "never committed\n"

    client.turn("Go on", resume=True)
    assert "took back your changes to notes.txt" in client.model.heard()


def test_a_long_telos_arrives_as_hookd_cut_it(client, home):
    home.telos("MISSION.md", "".join(f"Étape {n}: 目標 🎯 étendue\n" for n in range(2000)))
    home.start()
    client.turn("Hello")
    sent = home.shim({"hook_event_name": "SessionStart"}, "--host", client.name)
    context = json.loads(sent.stdout)["hookSpecificOutput"]["additionalContext"]
    assert len(context.encode()) > 9000
    assert context.strip() in client.model.heard().replace("&lt;", "<").replace("&gt;", ">")


def test_a_doubtful_command_waits_for_the_user(client, home):
    doubtful = client.run("touch doubtful")
    client.turn("Make the file", doubtful)
    assert not (home.project / "doubtful").exists()
    code = re.search(r"reply `(approve \S+)`", client.model.heard())
    if client.name == "claude":  # it asks by itself, and headless that means no
        assert not code and "hookd" in client.model.news(1)
        return
    client.turn(code[1], doubtful, resume=True)
    assert (home.project / "doubtful").exists()


def test_the_guard_holds_without_a_daemon(client, home):
    with home.without_daemon():
        client.turn("Make the files", client.run("touch marker"), client.run("touch allowed"))
    assert {path.name for path in home.project.iterdir()} == {".git", "allowed"}


@codex_only
def test_codex_accepts_every_entry_and_runs_none_until_trusted(client, home):
    listing = client.listing()
    assert (len(listing["hooks"]), listing["warnings"], listing["errors"]) == (9, [], [])
    client.trust([])
    client.turn("Make the file", client.run("touch marker"))
    assert (home.project / "marker").exists()


@codex_only
@pytest.mark.parametrize("through_shell", [False, True])
def test_a_patch_of_several_files(client, home, through_shell):
    write(home.project / "old.txt", "old\n")
    goals = home.paths.telos / "GOALS.md"
    patch = (
        "*** Begin Patch\n*** Add File: new.txt\n+new\n*** Delete File: old.txt\n"
        f"*** Update File: {goals}\n@@\n-Ship the importer\n+Rest\n*** End Patch\n"
    )
    by_shell = client.run(f"apply_patch <<'EOF'\n{patch}EOF")
    client.turn("Tidy up", by_shell if through_shell else Call("apply_patch", patch))
    assert goals.read_text() == "Rest\n"
    assert "Ship the importer\n" in backups(home)
    assert set(journal(home)[0]["files_changed"]) == {"new.txt", "old.txt", str(goals)}
