"""What plugins add to the check of a command that only reads."""

import contextlib
import shlex
import sys

from tests.bench.chat import Chat
from tests.bench.timing import print_race, race
from tests.harness import plugins
from tests.harness.home import Home, write

WARM = """
    @hookd.on("PreToolUse", matcher="Bash")
    def check(event):
        if event.tool.command.startswith("yarn "):
            return hookd.block("Use npm.")
"""
SCRIPT = """\
import json, sys
if json.load(sys.stdin)["tool_input"]["command"].startswith("yarn "):
    print("Use npm.", file=sys.stderr)
    sys.exit(2)
"""


def unmatched(key):
    def install(home):
        for number in range(100):
            plugins.hook(home, "true", name=f"p{number}", **{key: f"absent{number}"})

    return install


def script(home):
    plugins.hook(home, shlex.join([sys.executable, str(write(home.root / "check.py", SCRIPT))]))


SET_UPS = {
    "no plugins": lambda home: None,
    "100 plugins whose matcher does not fit": unmatched("matcher"),
    "100 plugins whose pattern does not fit": unmatched("match_pattern"),
    "one warm Python plugin": lambda home: plugins.python(home, WARM),
    "the same logic as a script": script,
}


def run():
    with contextlib.ExitStack() as stack:
        contenders = {}
        for name, set_up in SET_UPS.items():
            set_up(home := stack.enter_context(Home()))
            home.start()
            assert not home.rpc("plugins")["problems"]
            contenders[name] = Chat(home).reads
        print_race(race(contenders, 500, every={"the same logic as a script": 10}))
