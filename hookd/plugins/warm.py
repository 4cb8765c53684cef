"""The daemon's side of a Python plugin: its worker process, started again whenever it is lost."""

import asyncio
import itertools
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec

from hookd.background import spawn
from hookd.errors import HookdError
from hookd.events import Event
from hookd.plugins.process import kill_group
from hookd.plugins.wire import Answer, Function, Loaded, Task
from hookd.sessions import INSIDE_HOOK_VARIABLE

LOAD_SECONDS = 10
_MAX_LINE = 4 << 20
_decode_answer = msgspec.json.Decoder(Answer).decode


class WorkerLost(HookdError):
    """The message says how, and holds nothing of the event."""


class WarmPlugin:
    """One version of a `plugin.py`. Saving the file makes a new one."""

    def __init__(self, path: Path, *, show_output: bool) -> None:
        self._path = path
        self._show_output = show_output
        self._worker: _Worker | None = None
        self._starting = asyncio.Lock()
        self._calls = 0
        self._retired = False
        self.functions: list[Function] | None = None

    async def start(self) -> "_Worker":
        """Raises HookdError or OSError."""
        async with self._starting:
            if self._worker is None or self._worker.lost:
                worker, functions = await _Worker.start(self._path, self._show_output)
                if self.functions not in (None, functions):
                    worker.kill("was replaced")
                    raise WorkerLost("was changed while it ran")
                self._worker, self.functions = worker, functions
            return self._worker

    async def call(self, function: int, argument: Event | dict[str, Any], seconds: float) -> Answer:
        """Raises HookdError or OSError."""
        self._calls += 1
        try:
            worker = self._worker if self._worker and not self._worker.lost else await self.start()
            return await worker.call(function, argument, seconds)
        finally:
            self._calls -= 1
            if self._retired:
                self.retire()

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
        self._waiting: dict[int, asyncio.Future[Answer]] = {}
        self.lost = False

    @classmethod
    async def start(cls, path: Path, show_output: bool) -> tuple["_Worker", list[Function]]:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=_MAX_LINE)
        try:
            with theirs:
                worker = cls(await asyncio.to_thread(_launch, path, theirs, show_output), writer)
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

    async def call(self, function: int, argument: Event | dict[str, Any], seconds: float) -> Answer:
        task = Task(next(self._ids), function)
        if isinstance(argument, Event):
            task.event = argument
        else:
            task.entry = argument
        self._writer.write(msgspec.json.encode(task) + b"\n")
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Answer] = loop.create_future()
        self._waiting[task.id] = answer
        # A thread cannot be stopped, so the whole process goes.
        alarm = loop.call_later(seconds, self._time_out, answer, seconds)
        try:
            return await answer
        finally:
            alarm.cancel()
            del self._waiting[task.id]

    def kill(self, how: str) -> None:
        if not self.lost:
            self.lost = True
            kill_group(self._process.pid)
            self._writer.transport.abort()
            spawn(asyncio.to_thread(self._process.wait))
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(WorkerLost(how))

    def _time_out(self, answer: asyncio.Future[Answer], seconds: float) -> None:
        if not answer.done():
            answer.set_exception(WorkerLost(f"timed out after {seconds:.3g} s"))
            self.kill("was stopped, as another call to the plugin timed out")

    async def _read_answers(self, reader: asyncio.StreamReader) -> None:
        try:
            while line := await reader.readline():
                answer = _decode_answer(line)
                if (waiting := self._waiting.get(answer.id)) and not waiting.done():
                    waiting.set_result(answer)
        finally:
            self.kill("crashed its Python")


def _launch(path: Path, channel: socket.socket, show_output: bool) -> "subprocess.Popen[bytes]":
    # What a plugin prints could not be redacted, so the daemon keeps none of it.
    output = sys.stderr.fileno() if show_output else subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, "-BPu", "-m", "hookd.plugins.worker", path, str(channel.fileno())],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        pass_fds=[channel.fileno()],
        cwd=path.parent,
        env={**os.environ, INSIDE_HOOK_VARIABLE: "1"},
        start_new_session=True,
    )
