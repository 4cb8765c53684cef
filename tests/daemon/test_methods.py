import json
import socket

import pytest

from hookd.hosts.api import TRIGGERS
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS


def serve_rpc(home, data):
    """Like socat: send everything, close the sending side, read to the end."""
    with home.connect() as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return [json.loads(line) for line in connection.makefile("rb")]


def request(method, id=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


@pytest.mark.parametrize(
    ("keys", "decision"),
    [
        ({"command": BLOCKED}, "block"),
        ({"tool_name": "Bash", "tool_input": {"command": CONFIRMED}}, "ask"),
        ({"tool_name": "execute_bash", "command": BLOCKED}, "block"),
        ({"tool_input": {"command": BLOCKED}}, "block"),
        ({"command": HARMLESS}, None),
    ],
)
def test_dispatch_judges_commands(shared, keys, decision):
    output = shared.rpc("dispatch", trigger="PreToolUse", session_id="s", **keys)
    assert (output["continue"], output.get("decision")) == (decision is None, decision)
    assert bool(output.get("message")) == (decision is not None)


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_every_trigger_is_accepted(shared, trigger):
    assert shared.rpc("dispatch", trigger=trigger, session_id=trigger) == {"continue": True}


def test_errors_leave_the_connection_usable(shared):
    lines = [
        b"rubbish",
        b"[]",
        b'{"id": 3, "method": "status"}',
        request("nonsense", 4),
        request("dispatch", 5, trigger="PreTooluse"),
        b'{"jsonrpc": "2.0", "id": 6, "method": "dispatch", "params": [1]}',
        request("status", "last"),
    ]
    *errors, last = serve_rpc(shared, b"\r\n".join(lines))
    assert [(e["id"], e["error"]["code"]) for e in errors] == [
        (None, -32700),
        (None, -32600),
        (3, -32600),
        (4, -32601),
        (5, -32602),
        (6, -32602),
    ]
    assert "did you mean `PreToolUse`" in errors[4]["error"]["message"]
    assert (last["id"], last["result"]["pid"]) == ("last", shared.answers())


def test_batches_and_notifications(shared):
    notification = b'{"jsonrpc": "2.0", "method": "status"}'
    batch = b"[%s,%s,%s]" % (request("status", 1), notification, request("reload", 2))
    [answers] = serve_rpc(shared, notification + b"\n\n" + batch + b"\n")
    assert [answer["id"] for answer in answers] == [1, 2]
