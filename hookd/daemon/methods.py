"""The JSON-RPC API."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from msgspec.structs import asdict

from hookd import relay
from hookd.config.document import suggest
from hookd.daemon.server import Connection
from hookd.dispatch.dispatcher import Dispatcher
from hookd.errors import explain
from hookd.hosts import api
from hookd.hosts.dialect import text
from hookd.protocol import frame, rpc
from hookd.protocol.frame import Environment, Request
from hookd.store.chats import Caller
from hookd.support import system
from hookd.support.log import log
from hookd.support.threads import spawn
from hookd.support.timestamps import iso
from hookd.undo import notes
from hookd.version import __version__

SUBSCRIBER_BACKLOG = 1000
Params = dict[str, Any]


class Methods:
    def __init__(self, dispatcher: Dispatcher, manager: str) -> None:
        self._dispatcher = dispatcher
        self._manager = manager
        self._started = time.monotonic()
        self._methods: dict[str, rpc.Method] = {
            "dispatch": self._dispatch,
            "status": self._status,
            "reload": self._reload,
            "sessions": self._chats,
        }
        for hook in dispatcher.hooks:
            self._methods |= hook.methods()

    async def serve_rpc(self, client: Connection, start: bytes) -> None:
        """Answer one line after another until the client has no more."""
        events: asyncio.Queue[Params] = asyncio.Queue(SUBSCRIBER_BACKLOG)
        subscribers = self._dispatcher.activity.subscribers
        writing = asyncio.Lock()
        forwarding: asyncio.Task[None] | None = None

        async def subscribe(params: Params) -> Params:
            if type(replay := params.get("replay", 0)) is not int or replay < 0:
                raise rpc.RpcError(rpc.INVALID_PARAMS, "`replay` is a number of events, from 0")
            self._dispatcher.activity.replay(replay, events)
            subscribers.add(events)
            return {"subscribed": True}

        async def forward() -> None:
            while True:
                line = rpc.notification("event", await events.get())
                async with writing:
                    await client.write(line)

        methods = {name: _guarded(method) for name, method in self._methods.items()}
        methods["subscribe"] = subscribe
        try:
            async for line in _lines(client, start):
                client.waiting_since = None
                response = await rpc.answer(line, methods)
                client.waiting_since = time.monotonic()
                async with writing:
                    await client.write(response)
                if events in subscribers:
                    forwarding = forwarding or spawn(forward())
                await asyncio.sleep(0)  # a client with many lines ready takes turns with the others
            # `echo ... | socat` has no more to say, but still listens.
            while forwarding and not forwarding.done() and not client.is_hung_up():
                await asyncio.wait([forwarding], timeout=1)
        except rpc.RpcError as error:
            await client.write(rpc.refusal(error))
        finally:
            subscribers.discard(events)
            if forwarding:
                forwarding.cancel()
                await asyncio.wait([forwarding])

    async def _dispatch(self, params: Params) -> Params:
        arrived = time.monotonic()
        if (trigger := text(params, "trigger")) not in api.TRIGGERS:
            problem = "unknown `trigger`" if trigger else "`trigger` is missing"
            advice = suggest(trigger[:40], api.TRIGGERS)
            raise rpc.RpcError(rpc.INVALID_PARAMS, f"{problem}; {advice}")
        request = Request(frame.new_id(), (), str(self._dispatcher.paths.home), Environment(), b"")
        dialect, event = api.read(params, request)
        assert event
        size = len(msgspec.json.encode(params))
        dispatch = self._dispatcher.dispatch
        outcome = await dispatch(request.id, dialect, event, Caller(), arrived, size=size)
        return api.output(outcome)

    async def _status(self, _: Params) -> Params:
        dispatcher = self._dispatcher
        await dispatcher.reload()
        return {
            "running": True,
            "pid": os.getpid(),
            "version": __version__,
            "executable": str(relay.program("hookd")),
            "manager": self._manager or None,
            "uptime_seconds": round(time.monotonic() - self._started, 1),
            "memory_bytes": system.resident_bytes(),
            "shim": relay.installed_shim(),
            "config": self._config_state(),
            "switched_off": [
                name
                for name, hook in asdict(dispatcher.settings.current.settings.hooks).items()
                if not hook.enabled
            ],
            "open_chats": sum(1 for _ in dispatcher.chats),
            "events": dispatcher.activity.summary(),
            "last_seen": dispatcher.activity.last_seen.shown(),
            "problems": dispatcher.problems.current(),
            "undo_gaps": notes.all_gaps(dispatcher.paths),
        }

    async def _reload(self, _: Params) -> Params:
        await self._dispatcher.reload(force=True)
        await self._dispatcher.refresh()
        return self._config_state()

    async def _chats(self, _: Params) -> list[Params]:
        await review_chats(self._dispatcher)
        return [
            {
                "session_id": chat.id,
                "host": chat.host,
                "project": chat.project,
                "title": chat.title,
                "state": chat.state,
                "turns": chat.turns,
                "pid": chat.agent[0] if chat.agent else None,
                "private": chat.private,
                "started": iso(chat.started),
                "last_seen": iso(chat.last_seen),
                "cwd": chat.cwd,
                "since": iso(chat.since),
                "stale": chat.stale,
                "idle": chat.idle,
                "pane": chat.pane or None,
                "tmux": chat.tmux or None,
                "pending": chat.pending and asdict(chat.pending),
            }
            for chat in self._dispatcher.chats
        ]

    def _config_state(self) -> Params:
        source = self._dispatcher.settings
        return {
            "ok": not source.error,
            "path": str(self._dispatcher.paths.settings),
            "in_force": source.origin,
            "error": source.error or None,
        }


async def review_chats(dispatcher: Dispatcher) -> None:
    """Catch up with what has become of the chats while they sent nothing."""
    await dispatcher.end_finished_chats()
    for hook in dispatcher.hooks:
        try:
            await hook.tick()
        except Exception as error:
            hook.failed(error, dispatcher.problems)


def _guarded(method: rpc.Method) -> rpc.Method:
    async def call(params: Params) -> Any:
        try:
            return await method(params)
        except rpc.RpcError:
            raise
        except msgspec.ValidationError as error:
            raise rpc.RpcError(rpc.INVALID_PARAMS, str(error)) from None
        except Exception as error:
            log.error("method failed", error=error)
            raise rpc.RpcError(rpc.INTERNAL_ERROR, explain(error)) from None

    return call


async def _lines(client: Connection, chunk: bytes) -> AsyncIterator[bytes]:
    partial = bytearray()
    while chunk:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line, partial = bytes(partial) + end, bytearray()
            if line and not line.isspace():
                yield line
        partial += rest
        if len(partial) > frame.MAX_PAYLOAD:
            raise rpc.RpcError(rpc.INVALID_REQUEST, f"a line is over {frame.MAX_PAYLOAD >> 20} MiB")
        if rest:
            await asyncio.sleep(0)
        chunk = await client.read()
    if partial.strip():
        yield bytes(partial)
