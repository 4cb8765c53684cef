"""Decoding without a daemon."""

import json

from hookd import hosts
from hookd.paths import Paths
from hookd.protocol.frame import Environment, Request


def read(payload, *arguments, env=None):
    request = Request(
        "", arguments, "/shim", Environment.of(env or {}), json.dumps(payload).encode()
    )
    return hosts.read(request, Paths({"HOME": "/nonexistent"}))


def event_from(host, name, **keys):
    return read({"hook_event_name": name, **keys}, "--host", host)[1]


def tool_from(host, name, arguments, **keys):
    before = "BeforeTool" if host == "gemini" else "PreToolUse"
    return event_from(host, before, tool_name=name, tool_input=arguments, **keys).tool
