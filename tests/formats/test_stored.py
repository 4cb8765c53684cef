"""What each format version stored must open, whole, in every later release.

The samples were written by a daemon that was then killed, and by the fallback after it. Never edit
them: a new format gets a new folder.
"""

import shutil
from pathlib import Path

import pytest

from tests.formats.stored import add_undo_store
from tests.harness.home import write
from tests.harness.undo import tree


@pytest.fixture(params=["no daemon", "after a daemon has taken them up"])
def v1(home, request):
    shutil.copytree(Path(__file__).with_name("v1"), home.paths.kiro)
    if request.param != "no daemon":
        home.start()
        assert home.rpc("reload")["ok"]
    return home


def test_version_1_opens(v1):
    assert v1.ctl("check", "touch marker").returncode == 1
    assert v1.ctl("config").returncode == 0

    entries = v1.ctl_json("journal")
    first, second, ended, unfinished = entries[:4]
    assert (first["prompt"], first["files_changed"]) == ("step 1: fix the café bug", ["src/app.py"])
    assert first["interventions"][0]["command"] == "touch marker"
    assert (second["commands"][0]["exit_status"], ended["turn_count"]) == (1, 2)
    assert [each["command"] for each in unfinished["commands"]] == ["ls", "git status"]

    decisions = [(each["command"], each["decision"]) for each in v1.ctl_json("audit")]
    turn = [("make test", "allow"), ("touch marker", "block")]
    assert decisions == [*turn, *turn, ("git status", "allow")]
    assert v1.ctl("audit", "--verify").returncode == 0

    for name, text in {
        "GOALS.md": "Ship the importer.\n",
        "areas/health.md": "Run twice a week.\n",
    }.items():
        assert v1.ctl("telos", "restore", name).returncode == 0
        assert (v1.paths.telos / name).read_text() == text


def test_version_1_of_the_undo_history_opens(home):
    sample, paths, project = Path(__file__).with_name("undo-v1"), home.paths, home.project
    write(paths.undo_key, (sample / "undo.key").read_bytes())
    add_undo_store(home, sample / "store")
    write(project / "cart.py", "ONE\n\n\n\ntwo\nmine\n")

    first, outside, second, undo = home.ctl_json("changes")[:4]
    assert (first["prompt"], first["command"]) == ("fix the café bug", "./reset.sh")
    assert (outside["cause"], undo["cause"]) == ("outside", "undo")
    assert second["changes"][0]["undone"]

    assert home.ctl("redo", "--yes").returncode == 0
    assert (project / "made.txt").read_text() == "made\n"
    assert home.ctl("undo", "--to", "start", "--yes").returncode == 0
    assert {name: content for name, (_, content) in tree(project).items() if content} == {
        ".env": b"PORT=8000\n",
        "café/notes.txt": b"notes\n",
        "cart.py": b"one\n\n\n\ntwo\nmine\n",
        "link": Path("cart.py"),
    }
    assert (project / ".env").stat().st_mode & 0o777 == 0o600
