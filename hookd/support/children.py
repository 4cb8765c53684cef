"""Child processes that do not outlive this one, even if it is killed and they are stuck.

A small shell is told of each child's process group, and ends them all when its input closes.
macOS has no way to ask the kernel for that.
"""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

_REAPER = """
while read -r line; do groups=$line; done
for group in $groups; do
    (kill -s HUP -- -$group && for second in 1 2 3 4 5; do
        sleep 1 && kill -s 0 -- -$group || exit
    done && kill -s KILL -- -$group) &
done
"""

_lock = threading.Lock()
_groups: set[int] = set()
_reaper: "subprocess.Popen[bytes] | None" = None


def start(command: Sequence[str | os.PathLike[str]], **options: Any) -> "subprocess.Popen[bytes]":
    """In a process group of its own, which `end` must be called for. It blocks."""
    global _reaper
    with _lock:
        if _reaper is None or _reaper.poll() is not None:
            _reaper = _start_reaper()
    child = subprocess.Popen(command, start_new_session=True, **options)
    with _lock:
        _groups.add(child.pid)
        _tell_reaper()
    return child


def has_group(child: "subprocess.Popen[bytes]") -> bool:
    """Whether anything is left of it."""
    try:
        os.killpg(child.pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def end(child: "subprocess.Popen[bytes]") -> None:
    """Kill whatever is left of its group."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    with _lock:
        _groups.discard(child.pid)
        _tell_reaper()


def _start_reaper() -> "subprocess.Popen[bytes]":
    reaper = subprocess.Popen(
        ["/bin/sh", "-c", _REAPER, "hookd-reaper"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
        start_new_session=True,
    )
    assert reaper.stdin
    os.set_blocking(reaper.stdin.fileno(), False)
    return reaper


def _tell_reaper() -> None:
    assert _reaper and _reaper.stdin
    with contextlib.suppress(OSError):  # the next `start` replaces one that has died
        os.write(_reaper.stdin.fileno(), " ".join(map(str, _groups)).encode() + b"\n")
