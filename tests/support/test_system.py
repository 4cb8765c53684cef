"""The paths that macOS takes, where there is no /proc."""

import os
import subprocess
import sys

import psutil
import pytest

from hookd.support import system
from tests.harness import kiro
from tests.harness.agent import Agent
from tests.harness.home import Home, wait_for, write
from tests.harness.undo import without_inotify


@pytest.fixture
def no_proc(monkeypatch):
    monkeypatch.setattr(system, "HAS_PROC", False)


def test_a_process_is_still_running_after_the_clock_is_set(no_proc, monkeypatch):
    before, booted = system.process(os.getpid()), psutil.boot_time()
    monkeypatch.setattr(psutil._psplatform, "boot_time", lambda: booted + 3600)
    assert system.is_running(before.pid, before.started)


def test_another_process_is_seen_to_hold_a_file(home, no_proc):
    path = write(home.project / "dev.db", "")
    waits = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with path.open("w") as file:
        holder = subprocess.Popen(waits, stdin=subprocess.PIPE, stdout=file)
    with holder:
        assert str(path) in system.open_files()
    assert str(path) not in system.open_files()


def test_a_daemon_in_a_long_home_follows_an_agent_and_its_terminal():
    with Home("a long home/" * 12) as home:
        without_inotify(home)
        daemon = psutil.Process(home.start())
        with Agent(home) as agent:
            agent.send(kiro.prompt("fix the auth bug"))
            wait_for(lambda: "Fixing auth bug" in agent.title())
            assert [chat["pid"] for chat in home.rpc("sessions")] == [agent.process.pid]
        assert home.rpc("sessions") == []
        assert home.rpc("status")["memory_bytes"] > 10**7
        assert daemon.cwd() == "/"
        if psutil.LINUX:
            assert any("psutil" in each.path for each in daemon.memory_maps())
