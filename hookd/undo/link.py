"""The daemon's side of the undo worker: started on demand, and again whenever it is lost."""

import asyncio
import contextlib
import itertools
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, cast

import msgspec

from hookd.support import children
from hookd.support.threads import spawn
from hookd.undo.policy import Policy
from hookd.undo.quiet import Lookout
from hookd.undo.wire import Reply, Request, Targets

# Seconds.
_OPENING = 3
"""Added to the wait for a project's first step, as the worker may still be starting."""
_MARGIN = 0.02
_HUNG = 20
_BETWEEN_CRASHES = 10
_BY_HAND = f"{sys.executable} -c 'import hookd.undo.worker'"

_OF_A_STEP = "weigh", "before", "hooks", "after"
_decode = msgspec.json.Decoder(Reply).decode
_encode = msgspec.json.Encoder().encode


class _Unanswered(NamedTuple):
    root: str
    line: bytes
    due: float
    is_step: bool
    answer: "asyncio.Future[Reply | None]"


class Link(asyncio.Protocol):
    def __init__(
        self, policy: Policy, log: Path, tell: Callable[[str], None], fail: Callable[[str], None]
    ) -> None:
        """`tell` hears what is wrong at present, and `fail` that the worker was lost."""
        self.policy, self._log, self._tell, self._fail = policy, log, tell, fail
        self._ids = itertools.count(1)
        self._unanswered: dict[int, _Unanswered] = {}
        self._uncommitted: dict[int, _Unanswered] = {}
        """A worker that dies may have answered this and not stored it. Twice does no harm."""
        self._process: subprocess.Popen[bytes] | None = None
        self._transport: asyncio.WriteTransport | None = None
        self.is_running = self._has_answered = self._is_closed = False
        self._opened: set[str] = set()
        self._partial_line = b""
        self._next_start = self._connected_at = 0.0
        self._hung_up = asyncio.Event()
        self._lookout = Lookout()

    def is_quiet(self, root: str, targets: Targets) -> bool:
        """Whether the worker has nothing to save there, and nothing to tell."""
        is_asked = any(each.root == root for each in self._unanswered.values())
        return not is_asked and self._lookout.is_quiet(root, targets)

    async def send(self, request: Request, seconds: float) -> Reply | None:
        """The answer, if it comes in time. The worker takes the request up either way."""
        now = time.monotonic()
        if now < self._next_start:
            return None
        if request.kind in _OF_A_STEP and request.root not in self._opened:
            self._opened.add(request.root)
            seconds += _OPENING
        elif (overdue := self._overdue(now)) > _HUNG and self._process:
            self._process.kill()
        elif overdue > 0 and not request.targets.destroys:
            seconds = 0
        elif request.kind == "stop" and request.root not in self._opened:
            seconds = 0  # this worker has no step to tell of
        request.id = next(self._ids)
        request.deadline = time.time_ns() + int((seconds - _MARGIN) * 1e9)
        is_step = request.kind in ("before", "after")
        loop, line = asyncio.get_running_loop(), _encode(request) + b"\n"
        answer: asyncio.Future[Reply | None] = loop.create_future()
        self._unanswered[request.id] = _Unanswered(
            request.root, line, now + (seconds or _OPENING), is_step, answer
        )
        if self._transport:
            self._transport.write(line)
        else:
            self.start()
        if not seconds:
            return None
        alarm = loop.call_later(seconds, _settle, answer, None)
        try:
            return await answer
        finally:
            alarm.cancel()

    async def close(self, seconds: float) -> None:
        """Let the worker take up what it has been sent, and end it."""
        self._is_closed = True
        if self.is_running:
            if self._transport:
                self._transport.write_eof()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._hung_up.wait(), seconds)
        if self._process:
            self._process.kill()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.WriteTransport, transport)
        lines = (each.line for each in self._unanswered.values())
        self._connected_at = time.monotonic()
        self._transport.writelines([_encode(self.policy) + b"\n", *lines])
        if self._is_closed:
            self._transport.write_eof()

    def data_received(self, data: bytes) -> None:
        *lines, self._partial_line = (self._partial_line + data).split(b"\n")
        for reply in map(_decode, lines):
            self._has_answered = True
            self._tell(reply.trouble)
            if sent := self._unanswered.pop(reply.id, None):
                _settle(sent.answer, reply)
                self._uncommitted = {reply.id: sent._replace(is_step=False)} if sent.is_step else {}

    def connection_lost(self, error: Exception | None) -> None:
        self._transport, self._partial_line = None, b""
        self._opened.clear()
        self._hung_up.set()

    def _overdue(self, now: float) -> float:
        oldest = next(iter(self._unanswered.values()), None)
        return now - max(oldest.due, self._connected_at + _OPENING) if oldest else 0

    def start(self) -> None:
        if not (self.is_running or self._is_closed):
            self.is_running, self._has_answered = True, False
            self._hung_up.clear()
            spawn(self._run())

    async def _run(self) -> None:
        try:
            failed = bool(await self._serve())
        except OSError:
            failed = True
        if self._process:
            children.end(self._process)
        self._process, self.is_running = None, False
        if failed and self._has_answered and not self._is_closed:
            self._fail("its worker was lost, so changes around then may be listed as outside")
            self._unanswered = self._uncommitted | self._unanswered
        self._uncommitted = {}
        if failed and not (self._has_answered or self._is_closed):
            self._tell(f"undo saves nothing, as its worker cannot start; try: {_BY_HAND}")
            self._next_start = time.monotonic() + _BETWEEN_CRASHES
            while self._unanswered:
                _settle(self._unanswered.popitem()[1].answer, None)
        elif self._unanswered:
            self.start()

    async def _serve(self) -> int:
        """Start a worker, and hear from it until it exits. Returns its status."""
        loop = asyncio.get_running_loop()
        with contextlib.ExitStack() as opened:
            ours, theirs = map(opened.enter_context, socket.socketpair())
            lent, lending = map(opened.enter_context, socket.socketpair(type=socket.SOCK_DGRAM))
            process = self._process = await asyncio.to_thread(_launch, theirs, lending, self._log)
            theirs.close()
            lent.setblocking(False)
            lending.setblocking(False)  # for the worker too, which must never wait to tell
            opened.callback(self._lookout.close)
            opened.callback(loop.remove_reader, lent.fileno())
            loop.add_reader(lent.fileno(), self._lookout.receive, lent)
            await loop.create_unix_connection(lambda: self, sock=ours)
            await self._hung_up.wait()
        return await asyncio.to_thread(process.wait)


def _settle(answer: "asyncio.Future[Reply | None]", reply: Reply | None) -> None:
    if not answer.done():
        answer.set_result(reply)


def _launch(channel: socket.socket, lending: socket.socket, log: Path) -> "subprocess.Popen[bytes]":
    return children.start(
        [sys.executable, "-P", "-m", "hookd.undo.worker", log, str(lending.fileno())],
        pass_fds=[lending.fileno()],
        stdin=channel.fileno(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
