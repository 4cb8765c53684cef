import os
import time

import pytest

from hookd.store import clock
from hookd.store.history import kept_since
from hookd.support.timestamps import DAY
from tests.harness import kiro
from tests.stress.faults import install_movable_clock


class Machine:
    """Its times are in days since the test began."""

    def __init__(self, paths, monkeypatch):
        self.paths, self.began, self.shows, self.up = paths, time.time(), 0, 0
        paths.state.mkdir(parents=True)
        monkeypatch.setattr(time, "time", lambda: self.began + self.shows * DAY)
        monkeypatch.setattr(clock, "uptime", lambda: self.up * DAY)

    def kept_since(self, *, jump=0, run=0):
        self.shows += jump + run
        self.up += run
        return round((kept_since(30, self.paths) - self.began) / DAY)


@pytest.fixture
def machine(home, monkeypatch):
    return Machine(home.paths, monkeypatch)


def test_a_clock_that_is_ahead_expires_nothing_even_at_the_first_look(machine):
    assert machine.kept_since(jump=400) == -30
    assert machine.kept_since(run=6) == -24
    assert machine.kept_since(jump=-400) == -24
    assert machine.kept_since(run=100) == 76


def test_what_was_recorded_under_a_clock_in_the_past_gets_its_full_time(machine):
    assert machine.kept_since() == -30
    assert machine.kept_since(jump=-9000) < -9000
    assert machine.kept_since(jump=9000) < -9000
    assert machine.kept_since(run=29) < -9000
    assert machine.kept_since(run=2) == 1


def test_a_year_switched_off_is_believed_after_a_week_of_uptime(machine):
    machine.kept_since(run=50)
    machine.kept_since(run=10)
    machine.up = 0
    assert machine.kept_since(jump=365) == 30
    assert machine.kept_since(run=4) == 34
    machine.up = 0
    assert machine.kept_since(run=3.1) == 402


def test_every_store_survives_a_daemon_400_days_ahead(home):
    def stored():
        kinds = ("journal",), ("audit",), ("telos", "log")
        return [home.ctl_json(*kind) for kind in kinds]

    def set_clock(days):
        with open(home.scratch / "offset", "r+b", buffering=0) as offset:
            os.pwrite(offset.fileno(), b"%12d" % (days * DAY), 0)

    install_movable_clock(home)
    home.start()
    for payload in (kiro.prompt("list it"), kiro.shell("ls"), kiro.stop()):
        home.shim(payload)
    for version in range(8):
        home.telos("GOALS.md", str(version))
        home.rpc("reload")
    before = stored()
    set_clock(400)
    home.rpc("reload")
    home.kill()
    home.start()
    home.rpc("reload")
    set_clock(0)
    home.rpc("reload")
    assert all(before)
    assert [now[: len(then)] for then, now in zip(before, stored(), strict=True)] == before
    assert home.ctl("audit", "--verify").returncode == 0
