"""The built-in hooks, seen from the model's side and on the disk."""

import json
import re

import pytest

from tests.clients.conftest import only
from tests.clients.model import Call
from tests.harness.home import wait_for, write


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
    home.configure("hooks: {load_context: {max_bytes: 1000000}}")
    for name in ("MISSION.md", "PLAN.md"):
        home.telos(name, "".join(f"Étape {n}: 目標 🎯 étendue, шаг\n" for n in range(5000)))
    home.start()
    client.turn("Hello")
    context = home.ctl_json("context", "--host", client.name)["text"]
    assert len(context.encode()) > 9000
    assert context.strip() in client.model.heard().replace("&lt;", "<").replace("&gt;", ">")


def test_a_doubtful_command_waits_for_the_user(client, home):
    doubtful = client.run("touch doubtful")
    client.turn("Make the file", doubtful)
    assert not (home.project / "doubtful").exists()
    code = re.search(r"reply `(approve \S+)`", client.model.heard())
    if client.asks:
        assert not code and "hookd" in client.model.news(1)
        return
    client.turn(code[1], doubtful, resume=True)
    assert (home.project / "doubtful").exists()


@only("claude", "copilot")
def test_an_ask_holds_when_the_agents_permissions_are_bypassed(client, home):
    doubtful = home.project / "doubtful"
    with client.unattended_terminal("Make the file", client.run("touch doubtful")) as terminal:
        terminal.wait_for("hookd rule patterns.confirm")
        terminal.wait_for("1. Yes")
        assert not doubtful.exists() and len(client.model.requests) == 1
        wait_for(lambda: terminal.press("\r") or (terminal.text() and doubtful.exists()))


@only("claude")
@pytest.mark.parametrize("mode", ["bypassPermissions", "auto"])
def test_a_headless_ask_is_a_no_in_every_mode(client, home, mode):
    client.permissions = ["--permission-mode", mode]
    client.turn("Make the files", client.run("touch doubtful"), client.run("touch allowed"))
    assert {path.name for path in home.project.iterdir()} == {".git", "allowed"}


@only("copilot", "opencode")
def test_one_reply_approves_a_batch(client, home):
    home.configure(home.paths.settings.read_text() + "    always_use_codes: true\n")
    batch = [client.run("touch doubtful-1"), client.run("touch doubtful-2")]
    client.turn("Make the files", batch)
    codes = sorted(set(re.findall(r"reply `approve (\S+)`", client.model.heard())))
    assert len(codes) == 2 and not any(home.project.glob("doubtful*"))
    client.turn(f"Please approve {' and '.join(codes).lower()}", batch, resume=True)
    assert len(list(home.project.glob("doubtful*"))) == 2
    assert "The user approved `touch doubtful-1`" in client.model.heard(0)


@only("copilot", "opencode")
def test_a_subagent_is_guarded_and_cannot_be_told_an_approval(client, home):
    home.configure(home.paths.settings.read_text() + "    always_use_codes: true\n")
    doubtful = client.run("touch doubtful")
    client.turn("Make the file", doubtful)
    approval = re.search(r"reply `(approve \S+)`", client.model.heard())[1]
    steps = doubtful, client.run("touch marker"), client.run("touch allowed"), "Did one."
    client.turn("Delegate", client.delegate(approval), *steps, doubtful, resume=True)
    assert {path.name for path in home.project.iterdir()} == {".git", "allowed"}
    assert len({entry["session_id"] for entry in journal(home)}) == 1


@only("copilot", "opencode")
def test_a_new_file_and_a_failed_edit(client, home):
    notes = home.project / "notes.txt"
    keys = ("path", "file_text") if client.name == "copilot" else ("filePath", "content")
    arguments = dict(zip(keys, (str(notes), "hello\n"), strict=True))
    create = Call("create" if client.name == "copilot" else "write", arguments)
    client.turn("Take notes", create, *client.edit(home.project / "absent.txt", "a", "b"))
    assert journal(home)[0]["files_changed"] == ["notes.txt"]
    assert home.ctl("undo", "--yes").returncode == 0 and not notes.exists()


@only("opencode")
def test_opencode_runs_no_tool_once_the_shim_is_gone(client, home):
    plugin = client.folder / "opencode/plugins/hookd.js"
    plugin.write_text(plugin.read_text().replace("/hookd-shim", "/gone", 1))
    client.turn("Make the file", client.run("touch allowed"))
    assert not (home.project / "allowed").exists()
    assert f"reinstall hookd, or delete {plugin}" in client.model.news(1)


def test_the_doctor_finds_nothing_wrong(client, home):
    done = home.ctl("doctor")
    assert done.returncode == 0, done


def test_the_guard_holds_without_a_daemon(client, home):
    with home.without_daemon():
        client.turn("Make the files", client.run("touch marker"), client.run("touch allowed"))
    assert {path.name for path in home.project.iterdir()} == {".git", "allowed"}


@only("codex")
def test_codex_accepts_every_entry_and_runs_none_until_trusted(client, home):
    listing = client.listing()
    assert (len(listing["hooks"]), listing["warnings"], listing["errors"]) == (9, [], [])
    client.trust([])
    client.turn("Make the file", client.run("touch marker"))
    assert (home.project / "marker").exists()


@only("codex")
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


@only("opencode")
def test_opencodes_patch(client, home):
    client.model_name = "gpt-5.5"  # Only such models are offered it.
    goals = home.paths.telos / "GOALS.md"
    patch = (
        f"*** Begin Patch\n*** Update File: {goals}\n@@\n-Ship the importer\n+Rest\n*** End Patch"
    )
    client.turn("Tidy up", Call("apply_patch", {"patchText": patch}))
    assert goals.read_text() == "Rest\n"
    assert "Ship the importer\n" in backups(home)
    assert journal(home)[0]["files_changed"] == [str(goals)]
