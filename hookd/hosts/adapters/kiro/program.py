"""What the installer and the doctor ask of `kiro-cli` itself."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from hookd.errors import DocumentError
from hookd.hosts.registration import JsonObject
from hookd.paths import Paths
from hookd.support.jsonfile import JsonFile

BUILT_IN_AGENT = "kiro_default"
_COPY = "hookd-copy"


def version(paths: Paths) -> tuple[int, ...]:
    """Empty if there is no telling."""
    found = re.search(r"(\d+)\.(\d+)", _run(paths, "--version", seconds=10))
    return tuple(map(int, found.groups())) if found else ()


def built_in_agent(paths: Paths) -> JsonObject:
    """It has no file, so Kiro is asked to make a copy. Empty if it would not."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(DocumentError):
        for name in ([_COPY], ["--name", _COPY]):  # Early versions have only the second.
            _run(paths, "agent", "create", *name, "--from", BUILT_IN_AGENT, "--directory", folder)
            for copy in Path(folder).rglob(f"{_COPY}.json"):
                return JsonFile(copy).document
    return {}


def _run(paths: Paths, *arguments: str, seconds: int = 20) -> str:
    search = f"{os.environ.get('PATH', os.defpath)}:{paths.home}/.local/bin"  # its own default
    if not (program := shutil.which("kiro-cli", path=search)):
        return ""
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd="/",  # away from any project's agents
            env={**os.environ, "EDITOR": "true", "VISUAL": "true"},  # It opens what it creates.
            start_new_session=True,
            timeout=seconds,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
