"""As a user meets it: the shim, a daemon or none, and the installed hookctl."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from hookd.client import Client
from tests.harness import kiro
from tests.harness.home import wait_for, write
from tests.harness.undo import Agent, fill, tree

CART = "".join(f"line {number}\n" for number in range(20))


def undo(home, *arguments, code=0, **options):
    done = home.ctl("undo", "--yes", *arguments, **options)
    assert done.returncode == code, done
    return done.stdout


def test_a_turn_is_taken_back_and_done_again(home, agent):
    project = home.project
    fill(project, {"src/cart.py": CART, ".env": "TOKEN=swordfish-1234\n", "other.txt": "a\n"})
    agent.start()
    with agent.turn():
        agent.write("src/cart.py", CART.replace("line 2\n", ""))
        with agent.running("./reset.sh"):
            (project / ".env").unlink()
            write(project / "scratch.py", "pass\n")
    write(project / "src/cart.py", CART.replace("line 2\n", "") + "mine\n")
    write(project / "other.txt", "mine too\n")
    edited = tree(project)

    assert undo(home, "--dry-run").splitlines() == [
        'Turn 1, "tidy the cart", just now (kiro, app)',
        "  restore  .env         deleted by: ./reset.sh",
        "  remove   scratch.py   made in this turn",
        "  restore  src/cart.py  +1 -0, merged with your later edit",
    ]
    assert tree(project) == edited
    undo(home)
    assert {name: content for name, (_, content) in tree(project).items()} == {
        ".env": b"TOKEN=swordfish-1234\n",
        "other.txt": b"mine too\n",
        "src": False,
        "src/cart.py": (CART + "mine\n").encode(),
    }
    told = agent.prompt("go on")
    assert told.count("\n") <= 1 and all(name in told for name in (".env", "src/cart.py"))
    assert agent.prompt("and on") == ""

    assert home.ctl("redo", "--yes").returncode == 0
    assert tree(project) == edited
    stores = b"".join(p.read_bytes() for p in home.paths.undo_stores.rglob("*") if p.is_file())
    assert not any(word in stores for word in (b"swordfish", b"line 19", b"tidy the", b"reset.sh"))


def test_the_journal_lists_what_a_command_changed(home, agent):
    fill(home.project, {"a.txt": "a", "b.txt": "b"})
    with agent.turn():
        with agent.running("python gen.py"):
            write(home.project / "a.txt", "changed")
            write(home.project / "out/c.txt", "new")
        write(home.project / "b.txt", "the user's")
    (turn,) = home.ctl_json("journal")
    assert sorted(turn["files_changed"]) == ["a.txt", "out/c.txt"]


def test_it_works_with_the_daemon_down_and_the_folder_gone(warm):
    fill(warm.project, {"a.txt": "a", "sub/b.txt": "b"})
    before = tree(warm.project, with_git=True)
    with Agent(warm).one_step():
        shutil.rmtree(warm.project)
        warm.project, project = warm.root, warm.project  # a process needs a folder to start in
    warm.kill()
    assert "sub/b.txt" in warm.ctl("changes").stdout
    assert "-b" in warm.ctl("diff", "--project", "app").stdout.splitlines()
    undo(warm)
    assert tree(project, with_git=True) == before
    assert not warm.daemons()


def test_a_shell_that_stands_in_the_deleted_folder(warm):
    write(warm.project / "a.txt", "a")
    with Agent(warm).one_step():
        write(warm.project / "a.txt", "spoilt")

    def delete_it():
        shutil.rmtree(warm.project)

    undo(warm, preexec_fn=delete_it, env={"PWD": str(warm.project)})
    assert (warm.project / "a.txt").read_text() == "a"


@pytest.mark.parametrize(("answer", "expected"), [("y", "a"), ("", "spoilt")])
def test_it_asks_first(warm, answer, expected):
    file = write(warm.project / "a.txt", "a")
    with Agent(warm).one_step():
        file.write_text("spoilt")
    refused = warm.ctl("undo")
    assert refused.returncode == 2 and "--yes" in refused.stderr

    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    done = warm.ctl("undo", input=None, stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert "Undo these? [y/N]" in done.stdout + done.stderr
    assert (file.read_text(), done.returncode) == (expected, int(not answer))


def test_with_json_the_plan_is_still_shown_before_the_question(warm):
    file = write(warm.project / "a.txt", "a")
    with Agent(warm).one_step():
        file.write_text("spoilt")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    done = warm.ctl("undo", "--json", input=None, stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert "restore  a.txt" in done.stderr.partition("Undo these?")[0]
    assert json.loads(done.stdout)["done"] and file.read_text() == "a"


def test_the_client_library_is_covered(warm, monkeypatch):
    file = write(warm.project / "a.txt", "a")
    monkeypatch.setenv("HOME", str(warm.root))
    monkeypatch.delenv("KIRO_HOME", raising=False)
    monkeypatch.delenv("HOOKD_SOCKET", raising=False)
    with Client(cwd=warm.project).session() as chat:
        chat.dispatch_pre_tool_use("Bash", {"command": "make"})
        file.unlink()
        chat.dispatch_post_tool_use("Bash", {"command": "make"})
    undo(warm)
    assert file.read_text() == "a"


def test_a_home_is_no_project_but_named_files_are_kept(warm):
    fill(warm.root, {"notes.txt": "mine", "Photos/a.jpg": "never named"})
    agent = Agent(warm, cwd=warm.root)
    with agent.one_step("echo > notes.txt; ./other.sh"):
        write(warm.root / "notes.txt", "\n")
        (warm.root / "Photos/a.jpg").unlink()
    assert "Photos" not in warm.ctl("changes", cwd=warm.root).stdout
    undo(warm, cwd=warm.root)
    assert (warm.root / "notes.txt").read_text() == "mine"
    assert "no project" in warm.ctl("checkpoint", cwd=warm.root).stderr


def test_a_chat_that_goes_into_a_sub_folder_keeps_its_history(warm):
    shutil.rmtree(warm.project / ".git")
    fill(warm.project, {"a.txt": "a", "sub/b.txt": "b"})
    before = tree(warm.project)
    with Agent(warm).turn(), Agent(warm, cwd=warm.project / "sub").running():
        (warm.project / "a.txt").unlink()
    undo(warm, cwd=warm.project / "sub")
    assert tree(warm.project) == before


def test_what_a_background_job_does_later_is_uncertain(warm):
    rows, agent = write(warm.project / "rows.csv", "1,2\n"), Agent(warm)
    with agent.turn():
        with agent.running("nohup python3 extract.py &"):
            pass
        rows.write_text("")
    said = undo(warm, code=1)
    assert "uncertain" in said and rows.read_text() == ""
    undo(warm, *said.split("hookctl undo ")[1].split())
    assert rows.read_text() == "1,2\n"


@pytest.mark.parametrize("how", ["variable", "folder", "switched off"])
def test_nothing_is_kept_of_a_private_chat(home, how):
    settings = {"folder": "private_folders: ~/app", "switched off": "hooks: {undo: {enabled: no}}"}
    home.configure(settings.get(how, ""))
    home.start()
    home.env |= {"HOOKD_PRIVATE": "1"} if how == "variable" else {}
    file = write(home.project / "a.txt", "a")
    with Agent(home).one_step():
        file.unlink()
    assert home.ctl("checkpoint").returncode == 1
    assert not home.paths.undo_stores.exists() and not home.undo_workers()


def test_a_call_that_only_reads_starts_no_worker(warm):
    with Agent(warm).running("git status && ls"):
        pass
    assert not warm.undo_workers()


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("hookctl undo --yes", "ask"),
        ("hookctl redo -y", "ask"),
        ("hookctl undo --dry-run", "allow"),
        ("hookctl changes; hookctl diff; hookctl checkpoint x", "allow"),
        ("hookctl forget . --yes", "block"),
        ("touch ~/.kiro/backups/projects/x", "block"),
        ("cat ~/.kiro/hookd/undo.key", "ask"),
    ],
)
def test_the_guard_protects_the_history(shared, command, decision):
    assert kiro.decision(shared.shim(kiro.shell(command))) == decision


def test_only_the_owner_can_read_the_stores(warm):
    with Agent(warm).one_step():
        write(warm.project / "a.txt", "a")
    kept = [warm.paths.undo_key, warm.paths.undo_stores, *warm.paths.undo_stores.rglob("*")]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []


def test_the_worker_leaves_with_the_daemon(warm):
    Agent(warm).start()
    wait_for(warm.undo_workers)
    warm.kill()
    wait_for(lambda: not warm.undo_workers())


def test_reports_in_json(warm):
    fill(warm.project, {"a.txt": "one\n"})
    with Agent(warm).one_step("make"):
        write(warm.project / "a.txt", "two\n")
    write(warm.project / "b.txt", "mine")
    by_agent, by_user = warm.ctl_json("changes")
    facts = {"cause": "agent", "turn": 1, "session_id": "chat-1", "command": "make"}
    assert by_agent.items() >= facts.items()
    assert by_agent["changes"] == [
        dict(path="a.txt", change="changed", uncertain=False, undone=False, not_saved=None)  # noqa: C408
    ]
    assert (by_user["cause"], by_user["turn"]) == ("outside", None)
    assert warm.ctl_json("diff")["files"][0]["diff"].endswith("-one\n+two")
    plan = json.loads(undo(warm, "--json"))
    assert plan["done"] and plan["actions"] == [
        {"action": "restore", "path": "a.txt", "note": "+1 -1"}
    ]
    assert warm.ctl_json("changes")[0]["changes"][0]["undone"]


def test_the_old_version_comes_out_byte_for_byte(warm):
    data = bytes(range(256))
    file = write(warm.project / "my data.bin", data)
    with Agent(warm).one_step():
        file.write_bytes(b"\0the agent's")
    file.write_bytes(b"\0the user's")
    advice = undo(warm, code=1).split("old version: ")[1]
    env = warm.env | {"PATH": str(warm.bin)}
    old = subprocess.check_output(["/bin/sh", "-c", advice], env=env, cwd=warm.project)
    assert (old, file.read_bytes()) == (data, b"\0the user's")


def test_an_edit_while_the_agent_asks_a_question_is_the_users(warm):
    asking = {"session_id": "chat-1", "tool_name": "AskUserQuestion", "tool_input": {}}
    with Agent(warm).turn() as agent:
        agent.write("made", "a")
        warm.shim(asking | {"hook_event_name": "PreToolUse"}, "--host", "claude")
        write(warm.project / "mine", "a")
        warm.shim(asking | {"hook_event_name": "PostToolUse"}, "--host", "claude")
    undo(warm)
    assert list(tree(warm.project)) == ["mine"]
