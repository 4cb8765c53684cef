"""Whether the agents' files call hookd, and whether those calls stop a dangerous command."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from hookd.doctor.findings import Finding, Setup, note, ok, problem
from hookd.doctor.probe import DANGEROUS, HARMLESS, Probe
from hookd.errors import DocumentError
from hookd.hosts import HOSTS, Host
from hookd.hosts import kiro as kiro_host
from hookd.hosts.registration import JsonObject, Registration
from hookd.install import agents, entries, kiro
from hookd.install.plan import Receipt
from hookd.support.jsonfile import JsonFile


def registrations(setup: Setup) -> Iterator[Finding]:
    paths = setup.paths
    # An agent that has rewritten its settings without our entries is no longer "registered".
    installed = set(Receipt.load(paths).hosts.values())
    expected = [host for host in HOSTS.values() if host in setup.hosts or host.NAME in installed]
    if not expected:
        yield problem("hooks", "hookd is not registered with any agent", "hookctl install")
    for host in HOSTS.values():
        if host in expected:
            for registration in _files_of(host, setup):
                yield _registration(setup, host, registration)
        elif expected and agents.is_present(host, paths):
            yield note("hooks", f"{host.TITLE} is here, without hookd", _install(host))
    if kiro_host in setup.hosts:
        yield from _kiro_reads_them(setup)


def first_probe(setup: Setup) -> Probe | None:
    probes = (
        Probe(host, registration, command, setup.cwd)
        for host in setup.hosts
        for registration in _files_of(host, setup)
        for command in agents.registered_commands(registration.path)
    )
    return next(probes, None)


def active_agent(setup: Setup) -> Iterator[Finding]:
    if kiro_host not in setup.hosts:
        return
    paths = setup.paths
    name = kiro.default_agent(paths)
    own = kiro.agents_in(paths.kiro_agent.parent)
    local = kiro.agents_in(Path(setup.cwd, ".kiro", "agents"))  # these win a clash of names
    active = next((agent for agent in [*local, *own] if agent.is_called(name)), None)
    if active is None:
        which = f"`{name}`, which has no file" if name else "the built-in one"
        message = f"Kiro's default agent is {which}, so plain chats on V1 and V2 run no hooks"
        yield problem("agent", message, f"hookctl install --yes (it sets {kiro.DEFAULT_AGENT})")
    elif active.runs_hookd or active.upgraded:
        how = "has hookd's hooks" if active.runs_hookd else "is for V3, which has the global hooks"
        yield ok("agent", f"Kiro's default agent, `{name}`, {how}")
    else:
        message = f"Kiro's default agent, {active.path}, runs without hookd on V1 and V2"
        if active not in own:
            fix = f"copy `hooks` into it from {paths.kiro_agent}"
        elif active.path == paths.kiro_agent:
            fix = "hookctl install"
        else:
            fix = kiro.command_to_add(active)
        yield problem("agent", message, fix)
    for agent in kiro.users_agents(paths):
        if agent != active and not (agent.runs_hookd or agent.upgraded):
            message = f"the Kiro agent `{agent.name}` runs without hookd on V1 and V2"
            yield note("agent", message, kiro.command_to_add(agent))


def _files_of(host: Host, setup: Setup) -> list[Registration]:
    found = agents.known_registrations(host, setup.paths)
    if host is kiro_host:
        others = kiro.users_agents(setup.paths)
        return found + [agent.registration() for agent in others if agent.runs_hookd]
    if len(found) > 1 and not agents.registered_commands(found[0].path):
        return found[1:]  # installed under a variable that this shell does not have
    return found


def _registration(setup: Setup, host: Host, registration: Registration) -> Finding:
    path, install = registration.path, _install(host)
    try:
        document = JsonFile(path).document
        is_current = entries.with_hookd(document, registration) == document
    except DocumentError as error:
        return problem("hooks", str(error), f"mend the file, then: {install}")
    if not (commands := dict.fromkeys(entries.commands(document))):
        fix = f"{install}, or hookctl uninstall --host {host.NAME}"
        return problem("hooks", f"{path} has lost hookd's hooks", fix)
    for command in commands:
        if fault := _try(Probe(host, registration, command, setup.cwd), setup):
            return fault
    if not is_current:
        message = f"hookd's entries in {path} were edited, or are another installation's"
        return problem("hooks", message, install)
    if switch := _off_switch(document):
        return problem("hooks", f"{switch} in {path} switches all hooks off", "remove that setting")
    return ok("hooks", f"{host.TITLE} stops a dangerous command, through {path}")


def _try(probe: Probe, setup: Setup) -> Finding | None:
    where = f"`{probe.command}` in {probe.registration.path}"
    # A shell's own syntax error also exits 2, so a block alone proves nothing.
    harmless = probe.ask_about(HARMLESS)
    if not harmless.lets_pass:
        is_guard = harmless.code == 0 or "by hookd" in harmless.stderr
        fix = f"see which rule: hookctl check {HARMLESS}" if is_guard else _install(probe.host)
        return problem("hooks", f"{where} fails on a harmless command ({harmless})", fix)
    if probe.ask_about(DANGEROUS).blocks:
        return None
    configuration = setup.source.current
    if not configuration.settings.hooks.security_validator.enabled:
        fix = f"set hooks.security_validator.enabled to true in {setup.paths.settings}"
    elif not os.access(hookd := _daemon_beside(probe.command), os.X_OK):
        fix = f"{hookd} is missing; reinstall hookd, then: {_install(probe.host)}"
    else:
        fix = f"see why: hookctl check {shlex.quote(DANGEROUS)}; if that blocks: hookctl restart"
    return problem("hooks", f"{where} does NOT stop a dangerous command", fix)


def _daemon_beside(command: str) -> Path:
    shim = next(word for word in shlex.split(command) if word.endswith("hookd-shim"))
    return Path(os.path.realpath(shutil.which(shim) or shim)).with_name("hookd")


def _off_switch(document: JsonObject) -> str:
    if document.get("disableAllHooks") is True:
        return "`disableAllHooks`"
    options = document.get("hooksConfig")
    is_off = isinstance(options, dict) and options.get("enabled") is False
    return "`hooksConfig.enabled`" if is_off else ""


def _kiro_reads_them(setup: Setup) -> Iterator[Finding]:
    paths = setup.paths
    if paths.kiro_hook_file.is_symlink():
        message = f"{paths.kiro_hook_file} is a symlink, which Kiro V3 skips without a word"
        yield problem("hooks", message, "remove the link, then: hookctl install")
    if paths.home.is_relative_to(paths.kiro):
        message = f"Kiro ignores KIRO_HOME={paths.kiro}, as it is your home folder or above it"
        yield problem("hooks", message, "unset KIRO_HOME, then: hookctl install")


def _install(host: Host) -> str:
    return "hookctl install" if host is kiro_host else f"hookctl install --host {host.NAME}"
