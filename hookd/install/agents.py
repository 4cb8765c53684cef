"""Registering with an agent, and finding out what is registered."""

import os
import shutil
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hookd import relay
from hookd.errors import DocumentError
from hookd.hosts import Host
from hookd.hosts.registration import Registration
from hookd.install import entries
from hookd.install.plan import Plan, Receipt
from hookd.paths import Paths
from hookd.support.jsonfile import JsonFile

_STARTER_SETTINGS = Path(__file__).with_name("hooks.yaml")


def registrations(host: Host, paths: Paths) -> list[Registration]:
    return host.registrations(paths, os.environ, relay.program("hookd-shim"))


def known_registrations(host: Host, paths: Paths) -> list[Registration]:
    """With those that were made while a variable such as CODEX_HOME pointed elsewhere."""
    here = registrations(host, paths)
    recorded = [Path(path) for path, name in Receipt.load(paths).hosts.items() if name == host.NAME]
    # A variable moves one file; a host with several keeps them all in the Kiro home.
    elsewhere = [path for path in recorded if len(here) == 1 and path != here[0].path]
    return here + [replace(here[0], path=path) for path in elsewhere]


def registered_commands(path: Path) -> list[str]:
    try:
        return list(entries.commands(JsonFile(path).document))
    except DocumentError:
        return []


def is_registered(host: Host, paths: Paths) -> bool:
    return any(registered_commands(each.path) for each in known_registrations(host, paths))


def is_present(host: Host, paths: Paths) -> bool:
    """Whether the agent seems to be in use on this machine."""
    has_folder = any(each.path.parent.is_dir() for each in registrations(host, paths))
    return has_folder or shutil.which(host.PROGRAM) is not None


def register(plan: Plan, host: Host) -> None:
    for registration in registrations(host, plan.paths):
        plan.receipt.hosts[str(registration.path)] = host.NAME
        add_entries(plan, registration)


def add_entries(plan: Plan, registration: Registration) -> None:
    plan.edit(registration.path, partial(entries.with_hookd, registration=registration))


def unregister(plan: Plan, host: Host) -> None:
    for registration in known_registrations(host, plan.paths):
        plan.take_back(registration.path, entries.without_hookd, registration.skeleton)


def add_starter_settings(plan: Plan) -> None:
    if not os.path.lexists(plan.paths.settings):
        plan.put(plan.paths.settings, _STARTER_SETTINGS.read_bytes())
