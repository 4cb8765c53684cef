"""Looking at what the installer did to a home."""

import json
import os

from hookd.hosts import HOSTS, entries
from tests.harness.home import write

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
EVERY_HOST = [word for name in HOSTS for word in ("--host", name)]


def snapshot(home, *, with_hookds_own=True):
    """Every path in the home, with its mode and its content or target."""
    paths = home.paths
    own = () if with_hookds_own else (paths.state, paths.backups.parent, paths.settings.parent)
    return {
        path: (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in home.root.rglob("*")
        if not any(path.is_relative_to(folder) for folder in own)
    }


def read(path):
    return json.loads(path.read_bytes())


def commands(path):
    return list(entries.commands(read(path)))


def kiro_agent(home, name, **keys):
    document = {"name": name, "tools": ["read"], **keys}
    return write(home.paths.kiro_agent.with_stem(name), json.dumps(document))
