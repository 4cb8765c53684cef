"""Whether the agents' files call hookd, and whether those calls stop a dangerous command."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from hookd.doctor.probe import DANGEROUS, HARMLESS, Probe
from hookd.doctor.setup import Setup, install_command
from hookd.errors import DocumentError
from hookd.hosts import HOSTS, entries
from hookd.hosts.host import Host
from hookd.hosts.registration import Registration
from hookd.install import agents, launcher
from hookd.install.plan import Receipt
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.support.jsonfile import JsonFile


def registrations(setup: Setup, own: Mapping[Host, list[Diagnosis]]) -> Iterator[Diagnosis]:
    """`own` is what each host's own checks have found."""
    paths = setup.paths
    # An agent that has rewritten its settings without our entries is no longer "registered".
    installed = set(Receipt.load(paths).hosts.values())
    expected = [host for host in HOSTS.values() if host in setup.hosts or host.name in installed]
    if not expected:
        yield problem("hooks", "hookd is not registered with any agent", "hookctl install")
    for host in HOSTS.values():
        if host in expected:
            # A hook that works when the doctor runs it is no good while the host skips it.
            is_skipped = ("hooks", "problem") in (each[:2] for each in own.get(host, ()))
            found = (_registration(setup, host, each) for each in _files_of(host, setup))
            yield from (each for each in found if not (is_skipped and each.level == "ok"))
        elif expected and agents.is_present(host, paths):
            other = HOSTS.get(host.also_runs)
            how = (
                f"with only {other.title}'s hooks"
                if other and other in expected
                else "without hookd"
            )
            yield note("hooks", f"{host.title} is here, {how}", install_command(host))


def first_probe(setup: Setup) -> Probe | None:
    probes = (
        Probe(host, registration, command, setup.cwd)
        for host in setup.hosts
        for registration in _files_of(host, setup)
        for command in entries.registered_commands(registration)
    )
    return next(probes, None)


def _files_of(host: Host, setup: Setup) -> list[Registration]:
    found = agents.known_registrations(host, setup.paths)
    is_moved = len(found) > len(agents.registrations(host, setup.paths))
    if is_moved and not entries.registered_commands(found[0]):
        del found[0]  # installed under a variable that this shell does not have
    return found + host.extra_registrations(setup.paths, setup.paths.shim)


def _registration(setup: Setup, host: Host, registration: Registration) -> Diagnosis:
    path, install = registration.path, install_command(host)
    try:
        document = {} if registration.text else JsonFile(path).document
        is_current = entries.with_hookd(document, registration) == document
    except DocumentError as error:
        return problem("hooks", str(error), f"mend the file, then: {install}")
    if not (commands := entries.registered_commands(registration)):
        fix = f"{install}, or hookctl uninstall --host {host.name}"
        fault = "has lost hookd's hooks" if path.exists() else "is missing"
        return problem("hooks", f"{path} {fault}", fix)
    for command in commands:
        if failure := _try(Probe(host, registration, command, setup.cwd), setup):
            return failure
    if any(str(setup.paths.shim) not in shlex.split(command) for command in commands):
        return problem("hooks", f"{path} names a shim that upgrades take away", install)
    if registration.text:
        is_current = path.read_bytes() == registration.text.encode()
    if not (is_current and launcher.is_ours(setup.paths)):
        message = f"hookd's entries in {path} were edited, or are another installation's"
        return problem("hooks", message, install)
    if key := host.off_switch(document):
        return problem("hooks", f"`{key}` in {path} switches all hooks off", "remove that setting")
    return ok("hooks", f"{host.title}'s hook stops a dangerous command: {path}")


def _try(probe: Probe, setup: Setup) -> Diagnosis | None:
    where = f"`{probe.command}` in {probe.registration.path}"
    # A shell's own syntax error also exits 2, so a block alone proves nothing.
    harmless = probe.ask_about(HARMLESS)
    if not harmless.lets_pass:
        is_guard = "hookd rule" in harmless.stdout + harmless.stderr
        fix = (
            f"see which rule: hookctl check {HARMLESS}" if is_guard else install_command(probe.host)
        )
        return problem("hooks", f"{where} fails on a harmless command ({harmless})", fix)
    if probe.ask_about(DANGEROUS).blocks:
        return None
    if not setup.settings.hooks.security_validator.enabled:
        fix = f"set hooks.security_validator.enabled to true in {setup.paths.settings}"
    elif not os.access(hookd := _daemon_beside(probe.command), os.X_OK):
        fix = f"{hookd} is missing; reinstall hookd, then: {install_command(probe.host)}"
    else:
        fix = f"see why: hookctl check {shlex.quote(DANGEROUS)}; if that blocks: hookctl restart"
    return problem("hooks", f"{where} does NOT stop a dangerous command", fix)


def _daemon_beside(command: str) -> Path:
    shim = next(word for word in shlex.split(command) if word.endswith("hookd-shim"))
    return Path(os.path.realpath(shutil.which(shim) or shim)).with_name("hookd")
