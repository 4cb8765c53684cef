import threading

import watchfiles

from hookd.daemon.watcher import Watcher
from tests.harness.home import wait_for


def test_a_watch_that_failed_is_tried_again(tmp_path, monkeypatch):
    real, failures, changed = watchfiles.watch, [OSError("Too many open files")], threading.Event()

    def watch(*folders, **options):
        if failures:
            raise failures.pop()
        return real(*folders, **options)

    monkeypatch.setattr(watchfiles, "watch", watch)
    watcher = Watcher(changed.set)
    try:
        wait_for(lambda: watcher.watch([str(tmp_path)]) or changed.is_set())
    finally:
        watcher.close()
    assert not failures
