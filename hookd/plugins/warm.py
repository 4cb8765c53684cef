"""The daemon's side of a Python plugin: its worker process, started again whenever it is lost."""

import asyncio
import functools
import itertools
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.plugins.command.process import variables
from hookd.plugins.wire import MAX_ANSWER, Loaded, PluginFunction, Task, TaskResult
from hookd.support import children
from hookd.support.threads import spawn

LOAD_SECONDS = 10
_MAX_LINE = 2 * MAX_ANSWER
_Launch = Callable[[socket.socket], "subprocess.Popen[bytes]"]
_decode_answer = msgspec.json.Decoder(TaskResult).decode


class WorkerLost(HookdError):
    """The message says how, and holds nothing of the event."""


class WarmPlugin:
    """One version of a `plugin.py`. Saving the file makes a new one."""

    def __init__(self, paths: Paths, path: Path, *, show_output: bool) -> None:
        self._path = path
        self._launch = functools.partial(_launch, paths, path, show_output)
        self._worker: _Worker | None = None
        self._restart: asyncio.Task[_Worker] | None = None
        self._calls = 0
        self._retired = False
        self.functions: list[PluginFunction] | None = None

    async def start(self) -> "_Worker":
        """Raises HookdError or OSError."""
        worker, functions = await _Worker.start(self._path, self._launch)
        if self.functions not in (None, functions) or (self._retired and not self._calls):
            worker.kill("was replaced")
            raise WorkerLost("was changed while it ran")
        self._worker, self.functions = worker, functions
        return worker

    async def call(self, task: Task, seconds: float) -> TaskResult:
        """Raises HookdError or OSError. Starting a lost worker again counts toward `seconds`."""
        give_up_at = time.monotonic() + seconds
        self._calls += 1
        try:
            worker = self._worker
            if worker is None or worker.lost:
                worker = await self._start_within(seconds)
            return await worker.call(task, seconds, give_up_at)
        finally:
            self._calls -= 1
            if self._retired:
                self.retire()

    async def _start_within(self, seconds: float) -> "_Worker":
        if self._restart is None or self._restart.done():
            self._restart = spawn(self.start())
        restart = self._restart
        await asyncio.wait([restart], timeout=seconds)
        if not restart.done():
            raise WorkerLost(f"was still loading after {seconds:.3g} s")
        return restart.result()

    def retire(self) -> None:
        """Stop the worker once the calls in progress are over."""
        self._retired = True
        if not self._calls:
            self.kill()

    def kill(self) -> None:
        if self._worker:
            self._worker.kill("was stopped")


class _Worker:
    def __init__(self, process: "subprocess.Popen[bytes]", writer: asyncio.StreamWriter) -> None:
        self._process = process
        self._writer = writer
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[TaskResult]] = {}
        self._is_killed = False
        self.lost = False
        """It takes no more calls."""

    @classmethod
    async def start(cls, path: Path, launch: _Launch) -> tuple["_Worker", list[PluginFunction]]:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=_MAX_LINE)
        try:
            with theirs:
                worker = cls(await asyncio.to_thread(launch, theirs), writer)
        except BaseException:
            writer.close()
            raise
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                loaded = msgspec.json.decode(await reader.readline(), type=Loaded)
        except TimeoutError:
            loaded = Loaded([], f"{path}: still loading after {LOAD_SECONDS} s; do less on import")
        except (OSError, ValueError, msgspec.DecodeError):
            loaded = Loaded([], f"{path}: crashed Python as it loaded; try running it by hand")
        if loaded.error:
            worker.kill("did not load")
            raise HookdError(loaded.error)
        spawn(worker._read_answers(reader))
        return worker, loaded.functions

    async def call(self, task: Task, seconds: float, give_up_at: float) -> TaskResult:
        task.id = next(self._ids)
        self._writer.write(msgspec.json.encode(task) + b"\n")
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[TaskResult] = loop.create_future()
        self._waiting[task.id] = answer
        alarm = loop.call_later(give_up_at - time.monotonic(), self._time_out, answer, seconds)
        try:
            return await answer
        finally:
            alarm.cancel()
            del self._waiting[task.id]
            if self.lost and not self._waiting:
                self.kill("was stopped")

    def kill(self, how: str) -> None:
        self.lost = True
        if not self._is_killed:
            self._is_killed = True
            children.end(self._process)
            self._writer.transport.abort()
            spawn(asyncio.to_thread(self._process.wait))
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(WorkerLost(how))

    def _time_out(self, answer: asyncio.Future[TaskResult], seconds: float) -> None:
        """A thread cannot be stopped, so the process goes, once its other calls are over."""
        if not answer.done():
            self.lost = True
            answer.set_exception(WorkerLost(f"timed out after {seconds:.3g} s"))

    async def _read_answers(self, reader: asyncio.StreamReader) -> None:
        try:
            while line := await reader.readline():
                answer = _decode_answer(line)
                if (waiting := self._waiting.get(answer.id)) and not waiting.done():
                    waiting.set_result(answer)
        finally:
            self.kill("crashed its Python")


def _launch(
    paths: Paths, path: Path, show_output: bool, channel: socket.socket
) -> "subprocess.Popen[bytes]":
    # What a plugin prints could not be redacted, so the daemon keeps none of it.
    output = sys.stderr.fileno() if show_output else subprocess.DEVNULL
    return children.start(
        [sys.executable, "-BPu", "-m", "hookd.plugins.worker", path, str(channel.fileno())],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        pass_fds=[channel.fileno()],
        cwd=path.parent,
        env={**os.environ, **variables(paths, path.parent.name, path.parent)},
    )
