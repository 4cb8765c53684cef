"""Finding the run's processes. Ids are soon used again here, which psutil checks on a signal."""

import contextlib
import signal

import psutil

from hookd.errors import HookdError
from hookd.service.lock import DaemonLock
from hookd.support import system
from tests.harness.home import wait_for


def daemon(home):
    """One that answers."""

    def pid():
        with contextlib.suppress(HookdError, OSError):
            return home.answers() or home.start()

    return psutil.Process(wait_for(pid, seconds=60))


def lock_holder(home):
    """The daemon, also while it cannot answer."""
    return psutil.Process(wait_for(DaemonLock(home.paths).holder, seconds=60))


def worker(home, module):
    """The daemon's child that runs it. None if the daemon is in no state to start one."""

    def find():
        with contextlib.suppress(psutil.Error):
            return next((c for c in lock_holder(home).children() if module in c.cmdline()), None)

    with contextlib.suppress(AssertionError):
        return wait_for(find, seconds=5)


def end(process, number=signal.SIGKILL):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.send_signal(number)
    wait_for(lambda: system.process(process.pid) is None or _is_dead(process), seconds=60)


@contextlib.contextmanager
def frozen(process):
    process.suspend()
    try:
        yield
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.resume()


def _is_dead(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
