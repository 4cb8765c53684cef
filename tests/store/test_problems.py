import errno

from hookd.store.problems import Problems
from hookd.support import files


def test_a_problem_met_on_a_full_disk_outlives_the_process(home, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "write_atomic", refuse)
    Problems(home.paths).report("undo", "undo does not cover the shop")
    assert Problems(home.paths).tell() == ["undo failed while the disk was full"]


def test_a_problem_that_has_ended_is_told_once_also_by_a_later_process(home):
    Problems(home.paths).report("undo", "its worker was lost")
    Problems(home.paths).resolve("undo", still_tell=True)
    assert Problems(home.paths).current() == []
    assert Problems(home.paths).tell() == ["its worker was lost (since recovered)"]
    assert Problems(home.paths).tell() == []
