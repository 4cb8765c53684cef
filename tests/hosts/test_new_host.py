"""A new host is one file and one name in a list."""

import shutil

import pytest

from tests.harness import kiro
from tests.harness.commands import BLOCKED, HARMLESS
from tests.harness.home import REPOSITORY, write

ADAPTER = """
from hookd.events import EventKind
from hookd.hosts import tools
from hookd.hosts.dialect import Cap, Dialect, text
from hookd.hosts.host import Host
from hookd.hosts.registration import Registration, command_line
from hookd.protocol.frame import Reply


class Toy(Host):
    name = title = program = "toy"
    dialects = [
        Dialect(
            name="toy",
            host="toy",
            events={"before": EventKind.PRE_TOOL_USE, "tick": None},
            read_tool=lambda name, arguments: tools.shell(name, arguments, ""),
            read_result=lambda tool, payload: tool,
            write_reply=lambda kind, outcome: (
                Reply(0, b"go") if outcome.allowed else Reply(2, b"", outcome.reason.encode())
            ),
            context_cap=Cap(1000, "bytes"),
            silence=Reply(0, b"go"),
        )
    ]

    def event_name(self, payload, request):
        return text(payload, "step")

    def own_files(self, paths):
        return [paths.home / ".toy/hookd.js"]

    def registrations(self, paths, env, shim):
        command = command_line(shim, "--host", "toy")
        [path] = self.own_files(paths)
        return [Registration(path=path, dialect="toy", text=f"run({command!r})", command=command)]

    def sample_payload(self, dialect, command):
        return {"step": "before", "tool_name": "sh", "tool_input": {"command": command}}


HOST = Toy()
"""


@pytest.fixture
def toy(home):
    package = home.scratch / "source/hookd"
    shutil.copytree(REPOSITORY / "hookd", package)
    write(package / "hosts/adapters/toy.py", ADAPTER)
    listing = package / "hosts/__init__.py"
    write(listing, listing.read_text().replace('"opencode")', '"opencode", "toy")'))
    home.env["PYTHONPATH"] = str(package.parent)
    home.start()  # the shim would start one without that variable
    return home


def test_it_is_installed_answered_protected_examined_and_removed(toy):
    def sent(payload):
        done = toy.shim(payload, "--host", "toy")
        return done.returncode, done.stdout

    def before(command):
        return sent({"step": "before", "tool_name": "sh", "tool_input": {"command": command}})

    registration = toy.root / ".toy/hookd.js"
    assert toy.ctl("install", "--no-service", "--host", "toy").returncode == 0
    assert "--host toy" in registration.read_text()

    assert before(HARMLESS) == sent({"step": "tick"}) == (0, "go")
    assert before(BLOCKED) == (2, "")
    assert kiro.decision(toy.shim(kiro.write(registration))) != "allow"

    about_it = [line for line in toy.ctl("doctor").stdout.splitlines() if "hookd.js" in line]
    assert [line.split()[0] for line in about_it] == ["ok"]

    assert toy.ctl("uninstall").returncode == 0
    assert not registration.exists()
