"""Where everything lives. `shims/shim.c` repeats the rule for the state folder and the socket."""

import os
import pwd
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path

HOOKS_FILE = "hooks/hooks.json"
"""Within a plugin."""


class Paths:
    """Every location. Those of the user are derived from HOME, KIRO_HOME and HOOKD_SOCKET alone.

    XDG_RUNTIME_DIR and TMPDIR are not read: they differ between ssh, tmux, cron and the desktop,
    and the shim would look for the daemon in the wrong place.
    """

    def __init__(self, env: Mapping[str, str] = os.environ) -> None:
        self.home = _absolute(env, "HOME") or Path(pwd.getpwuid(os.getuid()).pw_dir)
        self.kiro = _absolute(env, "KIRO_HOME") or self.home / ".kiro"

        self.package = Path(__file__).absolute().parent
        self.executables = Path(sys.executable).parent

        self.settings = self.kiro / "config" / "hooks.yaml"
        self.telos = self.kiro / "context" / "telos"
        self.backups = self.kiro / "backups" / "telos"
        self.undo_stores = self.kiro / "backups" / "projects"
        self.undo_tidied = self.undo_stores / ".tidied"
        self.install_backups = self.kiro / "backups" / "install"
        self.journal = self.kiro / "journal"

        self.state = self.kiro / "hookd"
        self.socket = _absolute(env, "HOOKD_SOCKET") or self.state / "hookd.sock"
        self.lock = self.state / "hookd.lock"
        self.log = self.state / "hookd.log"
        self.last_good_settings = self.state / "last-good.yaml"
        self.settings_lock = self.state / "settings.lock"
        self.unguarded = self.state / "unguarded"
        self.problems = self.state / "problems"
        self.chats = self.state / "sessions.jsonl"
        self.activity = self.state / "activity.json"
        self.approvals = self.state / "approvals"
        self.pause = self.state / "pause.json"
        self.clock = self.state / "clock.json"
        self.reserve = self.state / "reserve"
        self.audit = self.state / "audit"
        self.audit_key = self.state / "audit.key"
        self.audit_head = self.state / "audit.head"
        self.undo_key = self.state / "undo.key"
        self.undo_notes = self.state / "undo"
        self.plugins = self.state / "plugins"
        self.plugin_data = self.state / "plugin-data"
        self.inbox = self.state / "inbox"
        self.receipt = self.state / "installed.json"
        self.imported = self.state / "imported.json"
        self.service = self.state / "service"

        # Outside the installation, which upgrades replace, and the Kiro home, which users reset.
        other = f"-{zlib.crc32(bytes(self.kiro)):08x}" if self.kiro != self.home / ".kiro" else ""
        self.launcher = self.home / ".local" / "libexec" / f"hookd{other}"
        self.shim = self.launcher / "hookd-shim"

        self.systemd_units = self.home / ".config" / "systemd" / "user"
        self.launchd_plist = self.home / "Library" / "LaunchAgents" / "hookd.plist"

    @property
    def records(self) -> tuple[Path, ...]:
        """What hookd stores, and an agent must leave alone."""
        return self.state, self.journal, self.backups, self.undo_stores

    def resolve(self, spelling: str, base: str | Path) -> str:
        """The absolute form of a path as a person or a model wrote it. Links are kept."""
        for prefix in ("~", "$HOME", "${HOME}"):
            if spelling == prefix or spelling.startswith(prefix + "/"):
                return f"{self.home}{spelling[len(prefix) :]}"
        return os.path.join(base, spelling)

    def setting(self, spelling: str) -> Path:
        """A path from the settings file, where a relative one starts at the Kiro home."""
        return Path(os.path.normpath(self.resolve(spelling, self.kiro)))


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. `telos-old` is not within `telos`."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def from_home(path: str, home: str) -> str:
    """With `~` for the home, if it lies there."""
    return f"~{path[len(home) :]}" if home != "/" and is_within(path, home) else path


def _absolute(env: Mapping[str, str], name: str) -> Path | None:
    # A relative value would name a different place in each project.
    value = env.get(name, "")
    return Path(value) if value.startswith("/") else None
