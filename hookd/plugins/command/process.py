"""Running one command on real pipes, bounded in time and output. It blocks, so call it in a thread.

Not asyncio's subprocesses: uvloop gives those sockets, on which `echo >/dev/stderr` fails.
"""

import contextlib
import os
import selectors
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from hookd.paths import Paths
from hookd.store.chats import INSIDE_HOOK_VARIABLE
from hookd.support import children, files

MAX_KEPT = 256 << 10
MAX_PRINTED = 16 << 20
_CHUNK = 64 << 10
_POLL_SECONDS = 0.02  # for an exit that closes no pipe, since a child still holds them

_running: "set[subprocess.Popen[bytes]]" = set()


class Finished(NamedTuple):
    code: int | None
    """None if it was cut short."""
    stdout: str
    stderr: str
    cut_short: str = ""
    left_running: bool = False
    """Some of its process group had outlived it."""


def run(
    argv: Sequence[str], stdin: bytearray, cwd: str, env: Mapping[str, str], timeout: float
) -> Finished:
    """When this returns, nothing of the command's process group is left. Raises OSError.

    `stdin` is emptied as it is sent, so that a slow command does not keep it in memory.
    """
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with children.start(argv, bufsize=0, cwd=cwd, env=env, **pipes) as child:
        _running.add(child)
        try:
            finished = _Pipes(child, stdin).communicate(timeout)
            return finished._replace(left_running=children.has_group(child))
        finally:
            _running.discard(child)
            children.end(child)


def variables(paths: Paths, plugin: str, root: Path) -> dict[str, str]:
    """What each of a plugin's processes is told. Makes the folder for its data."""
    data = paths.plugin_data / plugin
    with contextlib.suppress(OSError):
        files.make_private_folder(data)
    return {
        "CLAUDE_PLUGIN_ROOT": str(root),
        "ARAWN_PLUGIN_DIR": str(root),
        "CLAUDE_PLUGIN_DATA": str(data),
        INSIDE_HOOK_VARIABLE: "1",
    }


def kill_all() -> None:
    for child in list(_running):
        children.end(child)


class _Pipes:
    def __init__(self, child: "subprocess.Popen[bytes]", stdin: bytearray) -> None:
        assert child.stdin and child.stdout and child.stderr
        self._child = child
        self._unsent = stdin
        self._kept: dict[IO[bytes], bytearray] = {
            child.stdout: bytearray(),
            child.stderr: bytearray(),
        }
        self._printed = 0
        self._pipes = selectors.PollSelector()
        os.set_blocking(child.stdin.fileno(), False)
        self._pipes.register(child.stdin, selectors.EVENT_WRITE, child.stdin)
        for pipe in self._kept:
            self._pipes.register(pipe, selectors.EVENT_READ, pipe)

    def communicate(self, timeout: float) -> Finished:
        give_up_at = time.monotonic() + timeout
        while (code := self._child.poll()) is None:
            if (left := give_up_at - time.monotonic()) <= 0:
                return self._finished(None, f"timed out after {timeout:.3g} s")
            if self._printed > MAX_PRINTED:
                return self._finished(None, f"printed more than {MAX_PRINTED >> 20} MiB")
            if self._pipes.get_map():
                self._exchange(min(left, _POLL_SECONDS))
            else:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._child.wait(left)
        # What it printed last is still in the pipes; what its children go on printing is not its.
        for _ in range(2 * MAX_KEPT // _CHUNK):
            if not self._exchange(0):
                break
        return self._finished(code, "")

    def _exchange(self, seconds: float) -> bool:
        ready = self._pipes.select(seconds)
        for key, _ in ready:
            pipe: IO[bytes] = key.data
            if not (self._receive(pipe) if pipe in self._kept else self._send(pipe)):
                self._pipes.unregister(pipe)
                pipe.close()
        return bool(ready)

    def _receive(self, pipe: IO[bytes]) -> bool:
        chunk = os.read(pipe.fileno(), _CHUNK)
        self._printed += len(chunk)
        kept = self._kept[pipe]
        # A reply may hold a tool's whole input or output, and is worth nothing if it is cut.
        is_reply = pipe is self._child.stdout and kept[:100].lstrip().startswith(b"{")
        kept += chunk if is_reply else chunk[: MAX_KEPT - len(kept)]
        return bool(chunk)

    def _send(self, pipe: IO[bytes]) -> bool:
        try:
            del self._unsent[: os.write(pipe.fileno(), self._unsent[:_CHUNK])]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # it does not care for its input
            self._unsent.clear()
        return bool(self._unsent)

    def _finished(self, code: int | None, cut_short: str) -> Finished:
        stdout, stderr = (kept.decode("utf-8-sig", "replace") for kept in self._kept.values())
        return Finished(code, stdout.strip(), stderr.strip(), cut_short)
