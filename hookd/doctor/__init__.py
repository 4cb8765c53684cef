"""Finds out whether hookd is really being called, and really stops things."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from hookd.dispatch.configuration import load_configuration
from hookd.doctor import machine, running, settings, telos, traffic, undo, wiring
from hookd.doctor.setup import Setup
from hookd.errors import HookdError, describe
from hookd.hosts import HOSTS
from hookd.install import agents
from hookd.paths import Paths
from hookd.support.diagnosis import Diagnosis, problem


def examine(paths: Paths) -> Iterator[Diagnosis]:
    """Every finding, as it is made."""
    hosts = [host for host in HOSTS.values() if agents.is_registered(host, paths)]
    setup = Setup(paths, load_configuration(paths), hosts, _working_folder(paths))
    # First, as a daemon that the probes start would mend the mode of its folder.
    permissions = list(_guarded("permissions", machine.permissions(setup)))

    own = {host: list(_guarded("agent", host.diagnose(paths, setup.cwd))) for host in hosts}
    yield from _guarded("hooks", wiring.registrations(setup, own))
    yield from chain(*own.values())
    status, verdict = running.daemon(setup)
    yield verdict
    if status:
        yield from _guarded("version", running.versions(setup, status))
        yield from _guarded("access", running.access(setup))
        yield from _guarded("events", traffic.last_events(setup, status))
        yield from _guarded("latency", traffic.latency(setup, status))
    yield from _guarded("service", running.user_service(setup, status))
    yield from _guarded("settings", settings.files(setup))
    yield from _guarded("plugins", settings.plugins(setup))
    yield from _guarded("failures", settings.recorded_failures(setup, status))
    yield from _guarded("context", telos.context(setup))
    yield from _guarded("undo", undo.history(setup))
    yield from _guarded("terminal", machine.terminal(setup))
    yield from permissions
    yield from _guarded("disk", machine.free_disk(setup))


def _guarded(check: str, findings: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
    """A check that cannot finish is a finding, and the others still run."""
    try:
        yield from findings
    except (OSError, HookdError) as error:
        fix = "mend that, then run hookctl doctor again"
        yield problem(check, f"could not be checked: {describe(error)}", fix)


def _working_folder(paths: Paths) -> str:
    try:
        return os.getcwd()
    except OSError:
        return str(paths.home)
