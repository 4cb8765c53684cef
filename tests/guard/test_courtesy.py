"""A long inspection rests when another thread wants the interpreter. The clocks are made up."""

import pytest

from hookd.guard import courtesy


class Clocks:
    def __init__(self, share):
        """The inspecting thread gets to run for that share of the time."""
        self.share, self.wall, self.running, self.rests = share, 0, 0, 0

    def monotonic(self):
        self.running += 0.0002
        self.wall += 0.0002 / self.share
        return self.wall

    def thread_time(self):
        return self.running

    def sleep(self, seconds):
        self.wall += seconds
        self.rests += 1


@pytest.mark.parametrize(
    ("share", "commands", "quota", "rests"),
    [(1, 1500, None, 0), (0.5, 1, None, 0), (0.5, 50, 10**6, 0), (0.5, 1500, None, 2000)],
    ids=["alone", "short", "on the loop", "in constant traffic"],
)
def test_only_long_work_that_is_in_the_way_rests(world, monkeypatch, share, commands, quota, rests):
    monkeypatch.setattr(courtesy, "time", clocks := Clocks(share))
    verdict = world.judge("ls\n" * commands + "dropdb shop", quota=quota)
    assert (verdict.rule, clocks.rests) == ("database.dropdb", rests)
