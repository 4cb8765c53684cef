"""Registering with an agent, and finding out what is registered."""

import os
import shlex
import shutil
from pathlib import Path

from msgspec.structs import replace

from hookd.config import Settings
from hookd.hosts import entries
from hookd.hosts.host import Host
from hookd.hosts.registration import Registration
from hookd.install.plan import Plan, Receipt
from hookd.paths import Paths
from hookd.telos.delivery import Telos

_STARTER_SETTINGS = Path(__file__).with_name("hooks.yaml")


def registrations(host: Host, paths: Paths) -> list[Registration]:
    return host.registrations(paths, os.environ, paths.shim)


def known_registrations(host: Host, paths: Paths) -> list[Registration]:
    """With those that were made while a variable such as CODEX_HOME pointed elsewhere."""
    here = registrations(host, paths)
    recorded = [Path(path) for path, name in Receipt.load(paths).hosts.items() if name == host.name]
    # A variable moves one file; a host with several keeps them all in the Kiro home.
    elsewhere = [path for path in recorded if len(here) == 1 and path != here[0].path]
    return here + [replace(here[0], path=path) for path in elsewhere]


def is_registered(host: Host, paths: Paths) -> bool:
    return any(entries.registered_commands(each) for each in known_registrations(host, paths))


def names_another_shim(host: Host, paths: Paths) -> bool:
    """Such as the installation's own, which an upgrade takes away."""
    found = map(entries.registered_commands, known_registrations(host, paths))
    return any(str(paths.shim) not in shlex.split(each) for commands in found for each in commands)


def is_present(host: Host, paths: Paths) -> bool:
    """Whether the agent seems to be in use on this machine."""
    has_folder = any(each.path.parent.is_dir() for each in registrations(host, paths))
    return has_folder or shutil.which(host.program) is not None


def register(plan: Plan, host: Host) -> None:
    for registration in registrations(host, plan.paths):
        plan.receipt.hosts[str(registration.path)] = host.name
        plan.register(registration)


def unregister(plan: Plan, host: Host) -> None:
    for registration in known_registrations(host, plan.paths):
        plan.unregister(registration)
    host.uninstall(plan)
    if steering := host.steering(plan.paths):
        plan.put(steering.path, None, is_users=False)


def add_steering(plan: Plan, host: Host, settings: Settings) -> str:
    """There is a file only while TELOS outgrows the hook. Returns a note if there may be one."""
    if not (steering := host.steering(plan.paths)):
        return ""
    telos = Telos(plan.paths, settings)
    text = telos.split(steering).steering.text if telos.may_steer else ""
    plan.put(steering.path, text.encode() or None, is_users=False)
    if not telos.may_steer:
        return ""
    return (
        f"TELOS text that outgrows {host.title}'s hook goes to {steering.path}.\n"
        "That steering file reaches every chat, and HOOKD_PRIVATE=1 cannot hide it.\n"
        "To keep none, set `private_folders` or `steering: false` in the settings."
    )


def add_starter_settings(plan: Plan) -> None:
    if not os.path.lexists(plan.paths.settings):
        plan.put(plan.paths.settings, _STARTER_SETTINGS.read_bytes())
