"""The socket. A connection's first byte tells the shim's frame from JSON-RPC."""

import asyncio
import contextlib
import os
import socket
import time
from collections.abc import Awaitable, Callable

from hookd.protocol import frame
from hookd.protocol.frame import Reply, Request
from hookd.support import system
from hookd.support.log import log

MAX_CONNECTIONS = 512
_READ_SIZE = 64 << 10
_HEARTBEAT_SECONDS = 0.25  # the shim gives up after a second of silence
_LONGEST_ANSWER_SECONDS = 52  # then silence hands the event to the fallback, in time for the host
_FRAME_SECONDS = 10


class Connection:
    """A client. Reads and writes are tried at once, as they nearly always succeed."""

    def __init__(self, channel: socket.socket, pid: int) -> None:
        self._channel = channel
        self.pid = pid
        self.waiting_since: float | None = time.monotonic()
        """None while the daemon, rather than the client, is the one who owes something."""
        self.expects_frame = False

    async def read(self) -> bytes:
        """Empty at the end."""
        try:
            return self._channel.recv(_READ_SIZE)
        except BlockingIOError:
            return await asyncio.get_running_loop().sock_recv(self._channel, _READ_SIZE)

    async def write(self, data: bytes) -> None:
        if (sent := self.write_now(data)) < len(data):
            await asyncio.get_running_loop().sock_sendall(self._channel, data[sent:])

    def write_now(self, data: bytes) -> int:
        try:
            return self._channel.send(data)
        except BlockingIOError:
            return 0

    def has_left(self) -> bool:
        try:
            return not self._channel.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def is_hung_up(self) -> bool:
        """Unlike `has_left`, false for a client that has only finished writing."""
        try:
            self.write_now(b"")  # not POLLHUP, which macOS raises for both
        except OSError:
            return True
        return False

    def hang_up(self) -> None:
        """Ends any read or write in progress, and with it the connection's task."""
        with contextlib.suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._channel.close()


class Server:
    def __init__(
        self,
        answer: Callable[[Request, int, Callable[[], bool]], Awaitable[Reply]],
        serve_rpc: Callable[[Connection, bytes], Awaitable[None]],
    ) -> None:
        self._answer = answer
        self._serve_rpc = serve_rpc
        self._loop = asyncio.get_running_loop()
        self._listener: socket.socket | None = None
        self._connections: dict[Connection, asyncio.Task[None]] = {}
        self._waiting_shims: dict[Connection, float] = {}
        self._heartbeat: asyncio.TimerHandle | None = None

    def listen_on(self, listener: socket.socket) -> None:
        self.stop_listening(answer_queued=True)
        self._listener = listener
        self._resume()

    def stop_listening(self, *, answer_queued: bool) -> None:
        """Queued connections die with a socket of our own, but outlive an inherited one."""
        if self._listener:
            while answer_queued and self._accept():
                pass
            self._loop.remove_reader(self._listener.fileno())
            self._listener.close()
            self._listener = None

    async def drain(self, seconds: float) -> None:
        """Finish the requests in progress. Clients that are merely connected are not waited for."""
        give_up_at = time.monotonic() + seconds
        while self._connections and (now := time.monotonic()) < give_up_at:
            self._hang_up_on(lambda each, since: now - since > (1 if each.expects_frame else 0.1))
            await asyncio.wait(self._connections.values(), timeout=0.05)
        # Their hooks are about to be cut short, so the fallback must be the one to answer.
        for client in self._waiting_shims:
            client.hang_up()

    def sweep(self) -> None:
        """Drop shims that never finished their frame."""
        too_old = time.monotonic() - _FRAME_SECONDS
        self._hang_up_on(lambda client, since: client.expects_frame and since < too_old)

    def _hang_up_on(self, chosen: Callable[[Connection, float], bool]) -> None:
        for client in self._connections:
            if client.waiting_since is not None and chosen(client, client.waiting_since):
                client.hang_up()

    def _resume(self) -> None:
        if self._listener:
            self._loop.add_reader(self._listener.fileno(), self._accept)

    def _accept(self) -> bool:
        assert self._listener
        try:
            channel, _ = self._listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return False
        except OSError as error:  # out of descriptors: make room, and do not spin meanwhile
            log.warning("cannot accept a connection", error=error)
            self._shed_idle_clients()
            self._loop.remove_reader(self._listener.fileno())
            self._loop.call_later(0.1, self._resume)
            return False
        try:
            pid, user = system.peer(channel)
        except OSError:  # gone already
            pid, user = 0, -1
        if user != os.geteuid():
            log.warning("refused a connection from another user", user=user)
            channel.close()
            return True
        if len(self._connections) >= MAX_CONNECTIONS:
            self._shed_idle_clients()
        channel.setblocking(False)
        client = Connection(channel, pid)
        self._connections[client] = self._loop.create_task(self._serve(client))
        return True

    def _shed_idle_clients(self) -> None:
        """Hang up on the half that has kept us waiting longest."""
        waits = sorted(c.waiting_since for c in self._connections if c.waiting_since is not None)
        self._hang_up_on(lambda _, since: since <= waits[len(waits) // 2])

    async def _serve(self, client: Connection) -> None:
        try:
            start = await client.read()
            if start.startswith(frame.MAGIC[:1]):
                await self._serve_shim(client, start)
            elif start:
                await self._serve_rpc(client, start)
        except frame.FrameError as error:
            log.warning("bad frame", reason=str(error))
        except ConnectionError:
            pass  # clients may leave when they like, and an event may be handed over
        finally:
            del self._connections[client]
            client.close()

    async def _serve_shim(self, client: Connection, start: bytes) -> None:
        client.expects_frame = True
        data = bytearray(start)
        while (request := frame.decode_request(data)) is None:
            if not (more := await client.read()):
                return
            data += more
            await asyncio.sleep(0)  # a large payload is always readable, and would hog the loop
        if client.has_left():
            return  # its fallback has answered, and recorded the event
        client.waiting_since = None
        self._waiting_shims[client] = time.monotonic() + _LONGEST_ANSWER_SECONDS
        self._loop.call_soon(self._start_heartbeats)  # by when most have had their answer
        try:
            reply = await self._answer(request, client.pid, client.has_left)
        finally:
            del self._waiting_shims[client]
        client.waiting_since = time.monotonic()
        await client.write(frame.encode_reply(reply))

    def _send_heartbeats(self) -> None:
        self._heartbeat = None
        for client, until in self._waiting_shims.items():
            if time.monotonic() < until:
                with contextlib.suppress(OSError):
                    client.write_now(frame.STILL_WORKING)
        self._start_heartbeats()

    def _start_heartbeats(self) -> None:
        if self._waiting_shims and not self._heartbeat:
            self._heartbeat = self._loop.call_later(_HEARTBEAT_SECONDS, self._send_heartbeats)
