"""The process that keeps the stores. The daemon starts it, and it exits when it has nothing to do.

It has one thread of work, and one that waits for the disk. Background work runs in short slices,
and stops for a request.
"""

import contextlib
import gc
import os
import select
import signal
import socket
import sys
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from hookd.paths import Paths
from hookd.support.log import log
from hookd.undo.policy import Policy
from hookd.undo.project import Project
from hookd.undo.projects import Projects
from hookd.undo.quiet import Flag
from hookd.undo.storage.store import Busy
from hookd.undo.tracking.watch import best_watcher
from hookd.undo.wire import Reply, Request

# Seconds.
_IDLE = 60
_IDLE_IN_A_TURN = 600
_SLICE = 0.05
_GATHER = 0.1
"""Events gather for this long, or for several times what the last ones took if that is longer."""
_LONGEST_GATHER = 2
_LULL = 0.003
_QUIET = 1
_RESTLESS = 10

_decode = msgspec.json.Decoder(Request).decode
_encode = msgspec.json.Encoder().encode


class Worker:
    def __init__(
        self, channel: socket.socket, lending: socket.socket, paths: Paths, idle_seconds: float
    ) -> None:
        self._channel, self._lending, self._idle_seconds = channel, lending, idle_seconds
        self._flags: dict[Project, Flag] = {}
        self._flusher = ThreadPoolExecutor(1)
        self._flushing: deque[tuple[Project, Future[None]]] = deque()
        self._incoming = select.poll()
        self._incoming.register(channel, select.POLLIN)
        self._lines: list[bytes] = []
        self._partial_line = b""
        while not self._lines:
            self._receive()
        policy = msgspec.json.decode(self._lines.pop(0), type=Policy)
        self._projects = Projects(paths, policy, best_watcher)
        self._in_a_turn: set[str] = set()
        self._last_request = time.monotonic()
        self._worked = self._paused_until = 0.0
        self._is_rested = False
        self._rest_at = time.monotonic() + _RESTLESS
        self._told = ""

    def serve(self) -> None:
        """Until it is idle. Raises EOFError or OSError when the daemon has gone."""
        while True:
            while self._lines:
                self._answer(_decode(self._lines.pop(0)))
            self._lower_flags()
            idle_seconds = _IDLE_IN_A_TURN if self._in_a_turn else self._idle_seconds
            left = self._last_request + idle_seconds - time.monotonic()
            opened = self._projects.open.values()
            busy = [each for each in opened if each.tracker.has_work]
            unsynced = [each for each in opened if each.store.has_unsynced_contents]
            if self._incoming.poll(0):
                self._receive()
            elif self._flushing:
                self._await_flush(*self._flushing[0])
            elif busy and time.monotonic() >= self._paused_until:
                self._work(min(busy, key=lambda project: project.store.files.count))
            elif unsynced and not busy:
                self._sync(unsynced[0])
            elif left <= 0 and not busy:
                self._rest(is_idle=True)
                return self._flusher.shutdown()
            elif self._is_time_to_rest(left) and not busy:
                self._rest(is_idle=not self._in_a_turn)

    def _is_time_to_rest(self, left: float) -> bool:
        """After a quiet second, or a long time without one. It waits to see."""
        is_quiet = not self._wait(left if self._is_rested else min(left, _QUIET))
        return is_quiet or (time.monotonic() > self._rest_at and not self._incoming.poll(0))

    def _receive(self) -> None:
        if not (data := self._channel.recv(1 << 16)):
            raise EOFError
        *lines, self._partial_line = (self._partial_line + data).split(b"\n")
        self._lines += lines

    def _answer(self, request: Request) -> None:
        self._projects.answer(request, self._send, self._hoist_flag)
        self._last_request, self._paused_until = time.monotonic(), 0
        self._is_rested = False
        if request.kind == "stop":
            self._in_a_turn.discard(request.chat)
        elif request.kind != "start":
            self._in_a_turn.add(request.chat)

    def _send(self, reply: Reply) -> None:
        self._told = reply.trouble
        with contextlib.suppress(ConnectionError):  # the agent may have gone on, so store the step
            self._channel.sendall(_encode(reply) + b"\n")

    def _hoist_flag(self, project: Project) -> None:
        if project not in self._flags:
            project.is_called_away = self._has_request
            self._flags[project] = Flag(self._lending, project.store.root)
        self._flags[project].hoist()

    def _lower_flags(self) -> None:
        for project, flag in list(self._flags.items()):
            root = project.store.root
            if self._projects.open.get(root) is not project:
                self._flags.pop(project).close()
            elif not (watcher := project.watcher.descriptor()):
                flag.take_back()
            elif flag.is_raised and not self._incoming.poll(0):
                with self._projects.guarded(root), project.store.snapshot():
                    if cover := project.cover():
                        flag.lower(cover, watcher)

    def _work(self, project: Project) -> None:
        root, began = project.store.root, time.monotonic()
        self._is_rested = False
        with self._projects.guarded(root):
            try:
                self._projects.check_room()
                with project.transaction(timeout=0):
                    project.work(lambda: time.monotonic() > began + _SLICE or self._has_request())
            except Busy:
                self._paused_until = time.monotonic() + _GATHER
        self._worked += time.monotonic() - began
        if self._projects.open.get(root) is project and project.store.has_long_log:
            self._flush(project)

    def _has_request(self) -> bool:
        return bool(self._lines or self._incoming.poll(0))

    def _sync(self, project: Project) -> None:
        """At the first lull, so that a call which destroys something finds it done."""
        if not self._incoming.poll(_LULL * 1000):
            self._flush(project)

    def _flush(self, project: Project) -> None:
        """In a thread, so that requests are answered meanwhile. Background work waits."""
        self._flushing.append((project, self._flusher.submit(project.store.flush())))

    def _await_flush(self, project: Project, flush: Future[None]) -> None:
        if flush.done():
            self._flushing.popleft()
            if self._projects.open.get(root := project.store.root) is project:
                with self._projects.guarded(root):
                    flush.result()
        else:
            self._incoming.poll(1)

    def _wait(self, seconds: float) -> bool:
        """For a request or an event. False if none came."""
        if (pause := self._paused_until - time.monotonic()) > 0:
            self._incoming.poll(pause * 1000)
            return True
        channel, watching = self._channel.fileno(), dict(self._watchers())
        ready = select.select([channel, *watching], [], [], max(seconds, 0))[0]
        gather = min(max(_GATHER, 4 * self._worked), _LONGEST_GATHER)
        if ready and channel not in ready and not self._incoming.poll(gather * 1000):
            self._worked = 0
            for descriptor in ready:
                self._hoist_flag(watching[descriptor])
                watching[descriptor].tracker.drain()
        return bool(ready)

    def _watchers(self) -> Iterator[tuple[int, Project]]:
        for project in self._projects.open.values():
            if descriptor := project.watcher.descriptor():
                yield descriptor, project

    def _rest(self, *, is_idle: bool) -> None:
        """What can wait for a quiet moment."""
        projects = self._projects
        for root, project in list(projects.open.items()):
            if project.store.has_unsynced_changes:
                self._flush(project)
            with projects.guarded(root):
                self._count_ahead(project)
        self._is_rested, self._rest_at = True, time.monotonic() + _RESTLESS
        projects.tidy(is_idle=is_idle)
        if (trouble := projects.report()) != self._told:
            self._send(Reply(trouble=trouble))

    def _count_ahead(self, project: Project) -> None:
        if self._in_a_turn:
            with contextlib.suppress(Busy), project.transaction(timeout=0):
                project.count_ahead(self._in_a_turn, self._has_request)


def main() -> None:
    # When the daemon dies, there are a few seconds left to store what has been answered.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    gc.freeze()  # or a collection would walk every module, and hold up a request
    log.write_to(Paths().setting(sys.argv[1]))
    try:
        channel, lending = socket.socket(fileno=0), socket.socket(fileno=int(sys.argv[2]))
        Worker(channel, lending, Paths(), _IDLE).serve()
    except (EOFError, ConnectionError):
        pass  # whatever is unrecorded, the next scan finds and dates
    except Exception as error:
        log.error("the undo worker failed", error=error)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
