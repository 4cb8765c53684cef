from pathlib import Path

import watchfiles

from hookd.daemon.watcher import Watcher
from tests.harness.home import wait_for


def test_a_failed_watch_is_tried_again_and_hears_only_of_what_is_wanted(tmp_path, monkeypatch):
    real, failures, seen = watchfiles.watch, [OSError("Too many open files")], []

    def watch(*folders, **options):
        if failures:
            raise failures.pop()
        for changes in real(*folders, **options):
            seen.append({Path(path).name for _, path in changes})
            yield changes

    monkeypatch.setattr(watchfiles, "watch", watch)
    watcher = Watcher(lambda: None)
    try:
        wait_for(lambda: watcher.watch([str(tmp_path / "not/yet")]) or seen)
        (tmp_path / "bystander").touch()
        (tmp_path / "not").mkdir()
        assert wait_for(lambda: set().union(*seen)) == {"not"}
    finally:
        watcher.close()
    assert not failures
