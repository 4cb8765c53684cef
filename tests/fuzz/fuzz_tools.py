"""Fuzzes the guard's reading of the names and arguments of tools, MCP servers' included."""

import atheris

with atheris.instrument_imports(include=["hookd.guard", "hookd.shell", "hookd.hosts.tools"]):
    from hookd.config.security import Rule, SecuritySettings
    from hookd.events import Tier
    from hookd.guard import Guard
    from hookd.hosts import tools
    from hookd.paths import Paths
    from hookd.protocol import piecewise

from tests.fuzz.engine import TESTS, as_json, check, fuzz, records

RULE = Rule("team.live", Tier.CONFIRM, "No.", tool=("*",), matches="prod")
GUARD = Guard(SecuritySettings(rules=(RULE,)), Paths({"HOME": "/home/example"}))


def attempt(data):
    try:
        call = piecewise.decode(data)
    except ValueError:
        return
    match call:
        case {"tool_name": str(name), "tool_input": dict(arguments)}:
            check(GUARD.inspect(tools.other(name, arguments), "/home/example/project", {}))


def seeds():
    for case in records(TESTS / "guard/cases/tools.jsonl"):
        yield as_json({key: case[key] for key in ("tool_name", "tool_input")})


if __name__ == "__main__":
    fuzz("tools", attempt, seeds(), of_json=True)
