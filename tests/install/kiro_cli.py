"""A stand-in for each generation of `kiro-cli`, as far as the installer and the doctor use it."""

import json
import shlex

from tests.harness.home import write

OLD, MIDDLE, NEW = GENERATIONS = "1.20.1", "2.35.1", "3.5.0"
BUILT_IN = {
    "name": "kiro_default",
    "description": "Default agent",
    "prompt": "You are the built-in agent.",
    "tools": ["*"],
    "resources": ["file://AGENTS.md", "file://README.md"],
    "hooks": {},
    "includeMcpJson": True,
    "mcpServers": {"tracker": {"command": "tracker", "env": {"TOKEN": "copied-from-mcp-json"}}},
}
_SCRIPT = """#!/bin/sh
[ "$1" = --version ] && exec echo kiro-cli {version}
{is_logged_in} || {{ echo 'You are not logged in' >&2; exit 1; }}
case "$*" in
    "agent create {name_flag}"[!-]*" --from kiro_default --directory "*) ;;
    *) exit 2 ;;
esac
shift {words_before_name}
printf %s {agent} > "$5/$1.json"
"${{EDITOR:-false}}" "$5/$1.json"
"""


def kiro_cli(home, version, *, is_logged_in=True, **built_in):
    """Version 1 takes the new agent's name after `--name`. All open the file in an editor."""
    script = _SCRIPT.format(
        version=version,
        is_logged_in=str(is_logged_in).lower(),
        name_flag="--name " * (version == OLD),
        words_before_name=2 + (version == OLD),
        agent=shlex.quote(json.dumps(BUILT_IN | built_in)),
    )
    program = write(home.scratch / "kiro/kiro-cli", script)
    program.chmod(0o755)
    home.env["PATH"] = f"{program.parent}:{home.env['PATH']}"
