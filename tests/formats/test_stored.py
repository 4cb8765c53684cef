"""What each format version stored must open, whole, in every later release.

The samples were written by a daemon that was then killed, and by the fallback after it. Never edit
them: a new format gets a new folder.
"""

import shutil
from pathlib import Path

import pytest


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
