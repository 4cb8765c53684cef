"""The files that a new plugin starts from. They work as they are, and object to nothing real."""

import re
from pathlib import Path

from hookd.errors import HookdError
from hookd.paths import HOOKS_FILE, Paths
from hookd.plugins.loading.catalog import PYTHON_FILE
from hookd.support import files

_HOOKS = """\
{
  "hooks": {
    "PreToolUse": [
      {
        "matcher": "Bash",
        "hooks": [{"type": "command", "command": "\\"${CLAUDE_PLUGIN_ROOT}/hooks/check.sh\\""}]
      }
    ]
  }
}
"""
_SCRIPT = """\
#!/bin/sh
# The event is JSON on stdin; `hookctl plugins test` shows it.
# Exit 0 to raise no objection, or 2 to block, with the reason on stderr.
if grep -q 'forbidden-example'; then
    echo "This plugin forbids forbidden-example." >&2
    exit 2
fi
"""
_PYTHON = """\
import hookd


@hookd.on("PreToolUse", matcher="Bash")
def check(event: hookd.Event) -> hookd.Outcome | None:
    if event.tool and "forbidden-example" in (event.tool.command or ""):
        return hookd.block("This plugin forbids forbidden-example.")
    return None
"""


def create(paths: Paths, name: str, *, python: bool) -> list[Path]:
    if not re.fullmatch(r"[^\W_][\w.-]{0,63}", name):
        raise HookdError(f"{name!r} cannot name a plugin; use letters, digits and dashes")
    root = paths.plugins / name
    if root.exists() or root.is_symlink():
        raise HookdError(f"{root} exists already; choose another name")
    # The script first, so that no event finds the hook without it.
    contents = {PYTHON_FILE: _PYTHON} if python else {"hooks/check.sh": _SCRIPT, HOOKS_FILE: _HOOKS}
    for file, content in contents.items():
        mode = 0o700 if file.endswith(".sh") else 0o600
        files.write_atomic(root / file, content.encode(), mode=mode, exclusive=True)
    return [root / file for file in contents]
