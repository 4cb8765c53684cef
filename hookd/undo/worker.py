"""The process that keeps the stores. The daemon starts it, and it exits when it has nothing to do.

It has one thread of work. Background work runs in short slices, and stops for a request.
"""

import contextlib
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Iterator

import msgspec

from hookd.paths import Paths
from hookd.support.log import log
from hookd.undo.policy import Policy
from hookd.undo.project import Project
from hookd.undo.projects import Projects
from hookd.undo.storage.store import Busy
from hookd.undo.tracking.watch import best_watcher
from hookd.undo.wire import Reply, Request

# Seconds.
IDLE = 60
_IDLE_IN_A_TURN = 600
_SLICE = 0.1
_GATHER = 0.1
"""Events gather for this long, or for several times what the last ones took if that is longer."""
_LONGEST_GATHER = 2
_LULL = 0.003
_QUIET = 1
_RESTLESS = 10

_decode = msgspec.json.Decoder(Request).decode
_encode = msgspec.json.Encoder().encode


class Worker:
    def __init__(self, channel: socket.socket, paths: Paths, idle_seconds: float = IDLE) -> None:
        self._channel, self._idle_seconds = channel, idle_seconds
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
            idle_seconds = _IDLE_IN_A_TURN if self._in_a_turn else self._idle_seconds
            left = self._last_request + idle_seconds - time.monotonic()
            opened = self._projects.open.values()
            busy = [each for each in opened if each.tracker.has_work]
            unsynced = [each for each in opened if each.store.has_unsynced_contents]
            if self._incoming.poll(0):
                self._receive()
            elif busy and time.monotonic() >= self._paused_until:
                self._work(min(busy, key=lambda project: project.store.files.count))
            elif unsynced and not busy:
                self._sync(unsynced[0])
            elif left <= 0 and not busy:
                return self._rest(is_idle=True)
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
        self._projects.answer(request, self._send)
        self._last_request, self._paused_until = time.monotonic(), 0
        self._is_rested = False
        if request.kind == "stop":
            self._in_a_turn.discard(request.chat)
        elif request.kind != "start":
            self._in_a_turn.add(request.chat)

    def _send(self, reply: Reply) -> None:
        self._told = reply.trouble
        self._channel.sendall(_encode(reply) + b"\n")

    def _work(self, project: Project) -> None:
        root, began = project.store.root, time.monotonic()
        self._is_rested = False
        with self._projects.guarded(root):
            try:
                self._projects.check_room()
                with project.transaction(timeout=0):
                    project.work(lambda: self._is_called_away(began))
            except Busy:
                self._paused_until = time.monotonic() + _GATHER
        self._worked += time.monotonic() - began

    def _is_called_away(self, began: float) -> bool:
        return time.monotonic() > began + _SLICE or bool(self._incoming.poll(0))

    def _sync(self, project: Project) -> None:
        """At the first lull, so that a call which destroys something finds it done."""
        if not self._incoming.poll(_LULL * 1000):
            with self._projects.guarded(project.store.root):
                project.store.sync()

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
                watching[descriptor].tracker.drain()
        return bool(ready)

    def _watchers(self) -> Iterator[tuple[int, Project]]:
        for project in self._projects.open.values():
            if descriptor := project.watcher.descriptor():
                yield descriptor, project

    def _rest(self, *, is_idle: bool) -> None:
        """What can wait for a quiet moment."""
        projects = self._projects
        for root in list(projects.open):
            with projects.guarded(root):
                projects.open[root].store.sync()
                self._count_ahead(projects.open[root])
        self._is_rested, self._rest_at = True, time.monotonic() + _RESTLESS
        projects.tidy(is_idle=is_idle)
        if projects.trouble != self._told:
            self._send(Reply(trouble=projects.trouble))

    def _count_ahead(self, project: Project) -> None:
        if self._in_a_turn:
            with contextlib.suppress(Busy), project.transaction(timeout=0):
                project.count_ahead(self._in_a_turn, lambda: bool(self._incoming.poll(0)))


def main() -> None:
    # When the daemon dies, there are a few seconds left to store what has been answered.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    log.write_to(Paths().setting(sys.argv[1]))
    try:
        Worker(socket.socket(fileno=0), Paths()).serve()
    except (EOFError, ConnectionError):
        pass  # whatever is unrecorded, the next scan finds and dates
    except Exception as error:
        log.error("the undo worker failed", error=error)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
