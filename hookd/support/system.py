"""Everything that differs between Linux and macOS: sockets' peers, processes, files' ages.

Linux reads /proc. The other path uses psutil, which the tests also run on Linux.
"""

import contextlib
import functools
import os
import socket
import struct
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

HAS_PROC = sys.platform == "linux"
_MAX_ADDRESS = 100  # sun_path holds 107 bytes on Linux and 103 on macOS
_PTS_MAJORS = range(136, 144)


class Process(NamedTuple):
    pid: int
    started: int
    """With the pid, tells this process from a later one that reuses the number."""
    parent: int
    name: str
    terminal: str
    """The device of its controlling terminal, or ""."""


def peer(connection: socket.socket) -> tuple[int, int]:
    """The pid and the user id at the other end."""
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        pid, user, _ = struct.unpack("iII", credentials)
    else:
        local_level, local_peercred, local_peerpid = 0, 1, 2  # from <sys/un.h>
        _, user = struct.unpack_from("II", connection.getsockopt(local_level, local_peercred, 76))
        pid = connection.getsockopt(local_level, local_peerpid)
    return pid, user


@contextlib.contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """A spelling of `path` that fits a socket address, however deep its folder is."""
    if len(os.fsencode(path)) <= _MAX_ADDRESS:
        yield str(path)
    elif HAS_PROC:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{folder}/{path.name}"
        finally:
            os.close(folder)
    else:
        with contextlib.chdir(path.parent):
            yield path.name


def process(pid: int) -> Process | None:
    """A running process, or None if it has exited."""
    if not HAS_PROC:
        return _process_from_psutil(pid)
    head, _, tail = _read_proc(pid, "stat").rpartition(b") ")
    fields = tail.split()
    if not fields or fields[0] in (b"Z", b"X"):
        return None
    name = os.fsdecode(head.partition(b"(")[2])
    return Process(pid, int(fields[19]), int(fields[1]), name, _terminal_device(int(fields[4])))


def is_running(pid: int, started: int) -> bool:
    found = process(pid) if HAS_PROC else _process_from_psutil(pid, with_terminal=False)
    return found is not None and found.started == started


def ancestors(pid: int) -> Iterator[Process]:
    """The process, its parent, and so on up."""
    while pid > 0 and (found := process(pid)):
        yield found
        pid = found.parent


def descendants(pid: int) -> list[int]:
    if not HAS_PROC:
        import psutil

        try:
            return [child.pid for child in psutil.Process(pid).children(recursive=True)]
        except psutil.Error:
            return []
    found = [pid]
    for parent in found:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            for thread in os.listdir(f"/proc/{parent}/task"):
                found += map(int, _read_proc(parent, f"task/{thread}/children").split())
    return found[1:]


def age(pid: int) -> float:
    """The seconds since a process began, or 0 if it has exited."""
    if sys.platform == "linux" and HAS_PROC:
        now, found = time.clock_gettime(time.CLOCK_BOOTTIME), process(pid)
        return now - found.started / os.sysconf("SC_CLK_TCK") if found else 0
    import psutil

    try:
        return time.time() - psutil.Process(pid).create_time()
    except psutil.Error:
        return 0


def arguments(pid: int) -> list[str]:
    if HAS_PROC:
        return os.fsdecode(_read_proc(pid, "cmdline")).split("\0")[:-1]
    import psutil

    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


def stream(pid: int, descriptor: int) -> str:
    """What a process's descriptor leads to, or "" where that cannot be known."""
    try:
        return os.readlink(f"/proc/{pid}/fd/{descriptor}") if HAS_PROC else ""
    except OSError:
        return ""


def open_files() -> set[str]:
    """What the processes that this user may look into have open."""
    if HAS_PROC:
        import glob

        links = (path.split("/") for path in glob.iglob("/proc/[0-9]*/fd/*"))
        return {stream(int(link[2]), int(link[4])) for link in links}
    import psutil

    found = (process.info["open_files"] for process in psutil.process_iter(["open_files"]))
    return {file.path for files in found for file in files or ()}


def is_denied(path: str) -> bool:
    """Whether this process may not list the nearest folder at or above `path`.

    Only opening it shows that: macOS's folder privacy lets `stat` through.
    """
    for folder in (Path(path), *Path(path).parents):
        try:
            os.scandir(folder).close()
        except PermissionError:
            return True
        except (OSError, ValueError):
            continue
        break
    return False


def birth_time(path: str) -> int | None:
    """When a file was made, in nanoseconds, where the disk says. A move keeps it."""
    if sys.platform != "linux":
        with contextlib.suppress(OSError):
            return int(os.lstat(path).st_birthtime * 1e9)
        return None
    import ctypes

    working_folder, no_follow, btime, at_btime = -100, 0x100, 0x800, 80  # from <linux/stat.h>
    found, statx = ctypes.create_string_buffer(256), getattr(c_library(), "statx", None)
    if not statx or statx(working_folder, os.fsencode(path), no_follow, btime, found):
        return None
    seconds, nanoseconds = struct.unpack_from("qI", found, at_btime)
    return seconds * 10**9 + nanoseconds if struct.unpack_from("I", found)[0] & btime else None


@functools.cache
def c_library() -> object:
    import ctypes

    return ctypes.CDLL(None)


def resident_bytes() -> int:
    if HAS_PROC:
        return int(_read_proc(os.getpid(), "statm").split()[1]) * os.sysconf("SC_PAGE_SIZE")
    import psutil

    return int(psutil.Process().memory_info().rss)


def _read_proc(pid: int, name: str) -> bytes:
    """Empty if the process is gone. Other errors, like running out of descriptors, are raised."""
    try:
        descriptor = os.open(f"/proc/{pid}/{name}", os.O_RDONLY)
        try:
            return os.read(descriptor, 4096)
        finally:
            os.close(descriptor)
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return b""


def _terminal_device(number: int) -> str:
    major, minor = os.major(number), os.minor(number)
    if major in _PTS_MAJORS:
        return f"/dev/pts/{(major - _PTS_MAJORS.start) * 256 + minor}"
    return ""  # none, or a console, which has no tab to title


def _process_from_psutil(pid: int, *, with_terminal: bool = True) -> Process | None:
    import psutil

    try:
        found = psutil.Process(pid)
        with found.oneshot():
            if found.status() == psutil.STATUS_ZOMBIE:
                return None
            started = int(_start_time(found) * 100)
            if not with_terminal:  # which is most of the cost, and the daemon asks while idle
                return Process(pid, started, found.ppid(), found.name(), "")
            # psutil lists the terminals once, and so would miss every tab that is opened later.
            with contextlib.suppress(AttributeError):
                psutil._psposix.get_terminal_map.cache_clear()  # type: ignore[attr-defined]
            return Process(pid, started, found.ppid(), found.name(), found.terminal() or "")
    except psutil.Error:
        return None


def _start_time(found: Any) -> float:
    """As the kernel noted it. psutil's public figure moves whenever the clock is set."""
    try:
        return float(found._proc.create_time(monotonic=True))
    except (AttributeError, TypeError):  # an older psutil, which leaves it alone on macOS
        return float(found.create_time())
