"""The scripts that a hook's command names. Their text shows what it expects to be sent."""

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from hookd.config.plugins import CommandDeclaration
from hookd.errors import is_shortage
from hookd.support import files

_MAX_SCRIPT = 256 << 10
_SCRIPT = re.compile(r".*\w\.(?:\w*sh|py|[cm]?js|ts|rb|pl|php|jq|awk)")
_OWN_FOLDER = re.compile(r"\A\$\{?(?:CLAUDE_PLUGIN_ROOT|ARAWN_PLUGIN_DIR)\}?/")
_HOME = re.compile(r"\A(?:~|\$HOME|\$\{HOME\})/")


def code_of(
    declared: CommandDeclaration,
    root: Path,
    home: Path,
    has: Callable[[Path], bool] = os.path.exists,
) -> str:
    """The command, and the text of its scripts. `has` is asked whether each of them is there."""
    command = declared.command
    if declared.args is not None:
        command = shlex.join((command, *declared.args))
    named = filter(has, _named_by(command, root, home))
    return "\n".join((command, *map(text_of, named)))


def _named_by(command: str, root: Path, home: Path) -> Iterator[Path]:
    """Not the logs that it writes, which are full of every dialect's words."""
    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    with contextlib.suppress(ValueError):  # an open quote, or a word that no file can have
        for word in reader:
            spelt = _OWN_FOLDER.sub("", word)
            path = home / _HOME.sub("", word) if _HOME.match(word) else root / spelt
            is_program = os.access(path, os.X_OK) and text_of(path)
            if is_program or (_SCRIPT.fullmatch(word) and "$" not in _HOME.sub("", spelt)):
                yield path


def text_of(script: Path) -> str:
    """Empty for one that is missing, compiled or huge."""
    try:
        content = files.read_regular(script, _MAX_SCRIPT)
    except OSError as error:
        if is_shortage(error):
            raise
        return ""
    return "" if b"\0" in content else content.decode(errors="replace")
