"""What a check looks at."""

from typing import Any, NamedTuple

from hookd.config import Settings, SettingsSource
from hookd.dispatch.configuration import Configuration
from hookd.hosts import DEFAULT
from hookd.hosts.host import Host
from hookd.paths import Paths

Status = dict[str, Any]
"""The daemon's answer to `status`."""


class Setup(NamedTuple):
    paths: Paths
    source: SettingsSource[Configuration]
    hosts: list[Host]
    """Those that hookd is registered with."""
    cwd: str

    @property
    def settings(self) -> Settings:
        return self.source.current.settings


def install_command(*hosts: Host) -> str:
    """With no `--host` it would register Kiro, which the user may not have."""
    named = [] if hosts == (DEFAULT,) else [f"--host {host.name}" for host in hosts]
    return " ".join(["hookctl install", *named])
