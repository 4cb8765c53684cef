"""Other guards, where they are on the PATH. Each runs as Claude Code's hook, in a scratch home."""

import json
import os
import re
import shutil

from tests.bench import workload
from tests.bench.timing import spawn
from tests.harness import kiro
from tests.harness.commands import BLOCKED, HARMLESS

# The arguments of each one's hook, which differ between releases.
ARGUMENTS = {
    "nah": (["hook", "claude", "run"], ["_claude-hook"]),
    "cc-safety-net": (["hook", "--coding-cli"],),
}
_REFUSAL = re.compile(r'"permissionDecision":\s*"(deny|ask)"')


def contenders(home):
    """Those that judge: one that is called wrongly would be timed on its way to an error."""
    found = {}
    for name, spellings in ARGUMENTS.items():
        if not (program := shutil.which(name)):
            print(f"{name} is not on the PATH")
        elif peer := next((it for each in spellings if (it := _judge(home, program, each))), None):
            version = re.search(r"\d[\d.]*", home.run([program, "--version"], env=_path()).stdout)
            found[f"{name} {version[0] if version else ''}"] = peer
        else:
            print(f"{program} is left out, as it does not tell a forbidden command from `ls`")
    return found


def _judge(home, program, arguments):
    argv, commands = [program, *arguments], workload.commands()

    def payload(command):
        keys = {"cwd": str(home.project), "transcript_path": "", "permission_mode": "default"}
        return json.dumps(kiro.tool("Bash", {"command": command}, **keys)).encode()

    def refuses(command):
        done = home.run(argv, payload(command), _path())
        return done.returncode == 2 or bool(_REFUSAL.search(done.stdout))

    def once():
        return spawn(argv, payload(next(commands)), home.env | _path(), (0, 2))

    return once if refuses(BLOCKED) and not refuses(HARMLESS) else None


def _path():
    """For their interpreters."""
    return {"PATH": os.environ["PATH"]}
