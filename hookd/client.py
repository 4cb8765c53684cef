"""For authors of agent loops: hookd's hooks, and its user's plugins, in a few calls.

    with Client().session() as chat:
        outcome = chat.dispatch_pre_tool_use("Bash", {"command": command})
        if not outcome.allowed:
            return f"Blocked by hook: {outcome.reason}"

An event goes the way the shim's does: to the daemon, which is started if need be; else to the same
guard in a fresh process; else it is allowed, and noted as unguarded. So a call raises only for a
mistake in its arguments.
"""

import asyncio
import contextlib
import dataclasses
import json
import os
import uuid
from collections.abc import AsyncIterator, Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, Self, TypeVar

from hookd import relay
from hookd.events import NO_OBJECTION, Decision, EventKind, Outcome
from hookd.hosts import api
from hookd.paths import Paths
from hookd.protocol.frame import Environment

__all__ = ["AsyncClient", "Client", "Decision", "EventKind", "Outcome"]

_Return = TypeVar("_Return")
# The default pool is so small that a few slow hooks would hold up every other call.
_threads = ThreadPoolExecutor(128, "hookd")


class _Calls(Generic[_Return]):
    """What the two clients share. `_Return` is an Outcome, or an awaitable one."""

    def __init__(
        self,
        session_id: str | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """`cwd` and `env` are what hooks see, and default to this process's.

        Without a `session_id`, this process counts as one chat.
        """
        self.session_id = session_id
        self.context = ""
        """Inside `session()`, the text that the chat's start gave for the model."""
        self._cwd = None if cwd is None else os.path.abspath(cwd)
        self._env = env

    def dispatch(self, trigger: EventKind | str, **fields: Any) -> _Return:
        """Send any event, with the keys of the socket's `dispatch`."""
        api.check_trigger(trigger)
        given = {key: value for key, value in fields.items() if value is not None}
        keys = {"session_id": self.session_id, "cwd": self._cwd, **given, "trigger": trigger}
        try:
            payload = json.dumps(keys, default=_as_json)
        except (TypeError, ValueError, RecursionError):  # a key that JSON lacks, or a cycle
            # A tool's result can be anything, and must not keep its event from being sent.
            keys["tool_response"] = str(keys.get("tool_response"))
            payload = json.dumps(keys, default=_as_json)
        return self._send(payload.encode())

    def dispatch_pre_tool_use(self, tool_name: str, tool_input: Mapping[str, Any]) -> _Return:
        """Before a tool runs. Run it only if the outcome is `allowed`, or the user says yes."""
        return self.dispatch(EventKind.PRE_TOOL_USE, tool_name=tool_name, tool_input=tool_input)

    def dispatch_post_tool_use(
        self, tool_name: str, tool_input: Mapping[str, Any], tool_response: object = None
    ) -> _Return:
        """After it ran. For a command, `exit_code` and `stderr` in the response are journalled."""
        keys = {"tool_name": tool_name, "tool_input": tool_input, "tool_response": tool_response}
        return self.dispatch(EventKind.POST_TOOL_USE, **keys)

    def dispatch_session_start(self, session_id: str | None = None) -> _Return:
        """The outcome's `context` is for the model. Later calls belong to this chat."""
        self.session_id = session_id or self.session_id
        return self.dispatch(EventKind.SESSION_START)

    def dispatch_session_end(
        self, session_id: str | None = None, turn_count: int | None = None
    ) -> _Return:
        """Without a `turn_count`, hookd counts the chat's prompts."""
        return self.dispatch(EventKind.SESSION_END, session_id=session_id, turn_count=turn_count)

    def _send(self, payload: bytes) -> _Return:
        raise NotImplementedError

    def _deliver(self, payload: bytes) -> Outcome:
        request = relay.request_for(payload, ("--via", "client"))
        if self._env is not None:
            request = request._replace(env=Environment.of(self._env))
        reply = relay.deliver(request, Paths())
        return api.outcome_of(json.loads(reply.stdout)) if reply.stdout else NO_OBJECTION

    def _for_chat(self, session_id: str | None) -> Self:
        return type(self)(session_id or str(uuid.uuid4()), cwd=self._cwd, env=self._env)


class Client(_Calls[Outcome]):
    """Holds no connection, so threads may share one and it needs no closing."""

    @contextlib.contextmanager
    def session(self, session_id: str | None = None) -> Iterator[Self]:
        """A client for one chat, which starts here and ends however the block does."""
        chat = self._for_chat(session_id)
        chat.context = chat.dispatch_session_start().context
        try:
            yield chat
        finally:
            chat.dispatch_session_end()

    def _send(self, payload: bytes) -> Outcome:
        return self._deliver(payload)


class AsyncClient(_Calls[Coroutine[Any, Any, Outcome]]):
    """`Client` for asyncio: await each call, and enter `session` with `async with`."""

    @contextlib.asynccontextmanager
    async def session(self, session_id: str | None = None) -> AsyncIterator[Self]:
        chat = self._for_chat(session_id)
        chat.context = (await chat.dispatch_session_start()).context
        try:
            yield chat
        finally:
            await chat.dispatch_session_end()

    async def _send(self, payload: bytes) -> Outcome:
        return await asyncio.get_running_loop().run_in_executor(_threads, self._deliver, payload)


def _as_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
