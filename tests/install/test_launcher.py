"""The copy of the shim that agents run, while an upgrade takes the installation away."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd import relay
from hookd.install import launcher
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import wait_for, write


@pytest.fixture
def installed(either_shim):
    assert either_shim.ctl("install", "--yes", "--no-service").returncode == 0
    return either_shim


def ask(home):
    return home.as_registered(kiro.shell(BLOCKED)).returncode


def assert_the_outage_is_told(home):
    for engine in kiro.ENGINES:
        for payload in (kiro.start(engine), kiro.prompt("go", engine)):
            assert home.as_registered(payload).stdout == f"{relay.OUTAGE}\n"
    done = home.as_registered(kiro.shell('echo "SessionStart"'))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("either_shim", ["python"], indirect=True)
def test_the_python_shim_says_so_when_its_python_is_gone(installed, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(installed.bin / "hookd")])
    monkeypatch.setattr(sys, "_base_executable", "/no such/python3")
    launcher.update(installed.paths)
    assert_the_outage_is_told(installed)
    assert "went unguarded" in installed.ctl("status").stdout


def test_an_event_waits_until_the_installation_is_back(installed):
    home = installed
    away = home.bin.rename(home.scratch / "away")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask, home)
        wait_for((home.paths.state / "start.lock").exists)
        # Half there: its program starts, but cannot import anything yet.
        write(home.scratch / "half/hookd", '#!/bin/sh\ntouch "$HOME/tried$1"; exit 1\n').chmod(
            0o700
        )
        (home.scratch / "half").rename(home.bin)
        wait_for((home.root / "tried--once").exists)
        (away / "hookd").rename(home.bin / "hookd")
        assert waiting.result() == 2
    assert not home.paths.unguarded.exists()


def test_an_installation_that_stays_away_is_waited_for_once(installed):
    home = installed
    wait = write(home.paths.launcher / "upgrade-wait", "01\n")
    away = home.bin.rename(home.scratch / "away")
    assert ask(home) == 0
    assert home.paths.unguarded.exists() and not wait.exists()
    assert_the_outage_is_told(home)
    away.rename(home.bin)
    assert ask(home) == 2
    wait_for(wait.exists)


def test_the_daemon_brings_its_own_copy_up_to_date_and_uninstall_removes_it(home, install, ctl):
    install()
    current = home.paths.shim.read_bytes()
    write(home.paths.shim, "an earlier version")
    home.start()
    wait_for(lambda: home.paths.shim.read_bytes() == current)
    ctl("uninstall")
    assert not (home.root / ".local").exists()


@pytest.mark.parametrize("half_installed", [None, b""])
@pytest.mark.parametrize("either_shim", ["native"], indirect=True)
def test_a_shim_that_is_being_installed_is_not_copied(installed, monkeypatch, half_installed):
    monkeypatch.setattr(sys, "argv", [str(installed.bin / "hookd")])
    before = installed.paths.shim.read_bytes()
    (installed.bin / "hookd-shim").unlink()
    if half_installed is not None:
        write(installed.bin / "hookd-shim", half_installed)
    launcher.update(installed.paths)
    assert installed.paths.shim.read_bytes() == before


def test_an_agent_that_runs_the_installations_own_shim_is_named(home, install, ctl):
    install("--host", "claude")
    settings = home.root / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(str(home.paths.launcher), str(home.bin)))
    assert "unguarded for a moment: hookctl install --host claude" in install()
    assert "names a shim that upgrades take away" in home.ctl("doctor").stdout
    install("--host", "claude")
    assert "unguarded for a moment" not in install()
