import os
import socket

import pytest

from tests.clients.clients import Claude, Codex, Copilot, Gemini, OpenCode
from tests.clients.model import Model

CLIENTS = {client.name: client for client in (Claude, Codex, Gemini, Copilot, OpenCode)}
SETTINGS = """
hooks:
  security_validator:
    patterns: {blocked: ['touch marker'], confirm: ['touch doubtful']}
"""


def only(*names):
    return pytest.mark.parametrize("client", names, indirect=True)


@pytest.fixture(params=CLIENTS)
def client(request, home):
    """A real agent with hookd installed. No daemon runs until its first hook starts one."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "NODE" not in os.environ:
        pytest.fail("real agents run only in isolation: use `make test-clients`")
    node = home.scratch / "bin" / "node"
    node.parent.mkdir()
    node.symlink_to(os.environ["NODE"])
    home.env |= {"PATH": f"{node.parent}:/usr/bin:/bin", "SHELL": "/bin/bash", "TERM": "dumb"}
    assert home.run(["git", "init", "--quiet"]).returncode == 0
    home.configure(SETTINGS)
    home.telos("GOALS.md", "Ship the importer\n")
    with Model() as model:
        client = CLIENTS[request.param](home, model)
        client.set_up()
        yield client
