"""`make bench`, or some of it: `python -m tests.bench pause neighbours`.

RUNS is how many fresh daemons a range is taken over, FILES the size of the usual project, and
PAUSE the seconds before each call in the second table of `pause`.
"""

import contextlib
import importlib
import os
import platform
import pty
import signal
import sys
import threading
import time

SECTIONS = (
    "pause",
    "latency",
    "neighbours",
    "load",
    "undo",
    "weighing",
    "growth",
    "footprint",
    "plugins",
    "guard",
    "redaction",
)
ON_REQUEST = ("ui",)  # it takes long to make up a year


def take_own_terminal():
    """This process plays the agent, so titles must have a terminal, and not the user's."""
    if child := os.fork():
        signal.signal(signal.SIGINT, lambda *_: os.kill(child, signal.SIGINT))
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os.setsid()
    screen, device = pty.openpty()
    os.close(os.open(os.ttyname(device), os.O_RDWR))

    def drain():
        with contextlib.suppress(OSError):
            while os.read(screen, 65536):
                pass

    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    threading.Thread(target=drain, daemon=True).start()


if __name__ == "__main__":
    known = SECTIONS + ON_REQUEST
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"unknown section {unknown.pop()}; use any of: {' '.join(known)}")
    take_own_terminal()
    sys.stdout.reconfigure(line_buffering=True)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for section in sys.argv[1:] or SECTIONS:
        print(f"\n## {section}")
        started = time.monotonic()
        importlib.import_module(f"tests.bench.{section}").run()
        print(f"({time.monotonic() - started:.0f} s)")
