"""JSON-RPC 2.0, one object or batch per line."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec

from hookd.protocol import lenient, piecewise

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

Method = Callable[[dict[str, Any]], Awaitable[Any]]


class RpcError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


async def answer(line: bytes, methods: Mapping[str, Method]) -> bytes:
    """The line to send back; empty if `line` held only notifications."""
    try:
        if len(line) > piecewise.LARGE:
            message = await asyncio.to_thread(piecewise.decode, line)
        else:
            message = lenient.decode(line)
    except ValueError:
        return refusal(RpcError(PARSE_ERROR, "not JSON; send one JSON-RPC object per line"))
    response: object
    if isinstance(message, list) and message:
        responses = []
        for each in message:
            responses.append(await _answer_one(each, methods))
            await asyncio.sleep(0)  # a long batch takes turns with the other clients
        response = list(filter(None, responses))
    else:
        response = await _answer_one(message, methods)
    return _line(response) if response else b""


def refusal(error: RpcError) -> bytes:
    """The answer to something too broken to have an id."""
    return _line(_failure(None, error))


def notification(method: str, params: object) -> bytes:
    return _line({"jsonrpc": "2.0", "method": method, "params": params})


async def _answer_one(message: Any, methods: Mapping[str, Method]) -> dict[str, Any] | None:
    request_id = message.get("id") if isinstance(message, dict) else None
    if not (
        isinstance(message, dict)
        and message.get("jsonrpc") == "2.0"
        and isinstance(message.get("method"), str)
        and isinstance(request_id, str | int | float | None)
    ):
        error = RpcError(INVALID_REQUEST, 'expected {"jsonrpc": "2.0", "method": ..., "id": ...}')
        return _failure(request_id if isinstance(request_id, str | int) else None, error)
    try:
        method = methods.get(message["method"])
        if method is None:
            raise RpcError(METHOD_NOT_FOUND, f"unknown method; use one of: {', '.join(methods)}")
        params = message.get("params") or {}
        if not isinstance(params, dict):
            raise RpcError(INVALID_PARAMS, "`params` must be an object")
        response = {"jsonrpc": "2.0", "id": request_id, "result": await method(params)}
    except RpcError as error:
        response = _failure(request_id, error)
    return response if "id" in message else None


def _failure(request_id: object, error: RpcError) -> dict[str, Any]:
    details = {"code": error.code, "message": str(error)}
    return {"jsonrpc": "2.0", "id": request_id, "error": details}


def _line(message: object) -> bytes:
    return msgspec.json.encode(message) + b"\n"
