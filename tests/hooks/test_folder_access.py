"""A real daemon that is denied a project, as macOS denies Documents to one that launchd starts."""

import json
import os
import shutil

import pytest

from hookd.service import managers
from tests.harness import kiro
from tests.harness.home import wait_for, write
from tests.harness.undo import Agent, fill, repository

FIX = "run `hookctl restart` in a terminal that can read the folder"


@pytest.fixture
def confined(home):
    """Its daemon is bound by a folder's mode, even if the tests run as root."""
    launcher = []
    if os.geteuid() == 0:
        if not (setpriv := shutil.which("setpriv")):
            pytest.skip("root reads every folder, and there is no setpriv")
        launcher = [setpriv, "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"]
    home.run(["/bin/sh", "-c", '"$@" --detached 2>&1 &', "-", *launcher, home.bin / "hookd"])
    wait_for(home.answers)
    yield home
    home.project.chmod(0o700)


def test_a_denied_project_is_told_of_and_its_losses_are_asked_about(confined, ctl):
    home, project = confined, confined.project

    def answer(command):
        payload = json.dumps(kiro.shell(command, cwd=str(project))).encode()
        return home.run([home.bin / "hookd-shim"], payload, cwd="/")

    def access():
        findings = json.loads(ctl("doctor", "--json", code=None))["findings"]
        (finding,) = [each for each in findings if each["check"] == "access"]
        return finding

    repository(project, {"a.py": "a = 1\n"})
    fill(project, {"a.py": "a = 2\n", "notes.txt": "mine\n"})
    earlier = Agent(home, "earlier")
    assert earlier.start() == ""
    assert access()["level"] == "ok"

    project.chmod(0o100)  # as with folder privacy, names can be looked up but not listed
    said = f"may not read {project}, so undo and project rules are off there"
    assert f"{said}; {FIX}" in earlier.prompt()
    assert said not in earlier.prompt()
    assert Agent(home, "later").start().count(said) == 1
    assert f"problem: hookd's daemon {said}; {FIX}" in ctl("status")
    finding = access()
    assert finding["level"] == "problem" and said in finding["message"]
    assert finding["fix"].startswith(FIX if os.geteuid() == 0 else "give yourself permission")
    assert kiro.decision(answer("echo a > new.txt")) == "allow"

    for mode in (0o100, 0):
        project.chmod(mode)
        for command in ("rm notes.txt", "rm *.txt", "echo > notes.txt"):
            assert "may not read, so undo has no copy" in answer(command).stderr, (mode, command)
        for command in ("git checkout -- a.py", "find . -name '*.txt' -delete"):
            assert kiro.decision(answer(command)) == "ask", (mode, command)
        assert kiro.decision(answer("ls")) == "allow"

    project.chmod(0o700)
    ctl("reload")
    assert said not in ctl("status")


def test_a_service_would_be_denied_again_so_the_fix_is_to_remove_it(home):
    write(home.paths.service, "launchd\n")
    write(home.paths.launchd_plist, "")
    assert "`hookctl uninstall --service`" in managers.how_to_gain_access(home.paths)
