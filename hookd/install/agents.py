"""Registering with an agent, and what only Kiro needs: agent files, the default agent, steering."""

import contextlib
import os
import shutil
from functools import partial
from pathlib import Path

from hookd import relay
from hookd.config import Settings
from hookd.errors import DocumentError, HookdError
from hookd.hooks.load_context.delivery import Telos
from hookd.hosts import Host, kiro
from hookd.hosts.registration import Registration
from hookd.install import entries
from hookd.install.jsonfile import JsonFile
from hookd.install.plan import Plan
from hookd.paths import Paths

DEFAULT_AGENT = "chat.defaultAgent"
_STARTER_SETTINGS = Path(__file__).with_name("hooks.yaml")


def registrations(host: Host, paths: Paths) -> list[Registration]:
    return host.registrations(paths, os.environ, relay.program("hookd-shim"))


def registered_commands(path: Path) -> list[str]:
    try:
        return list(entries.commands(JsonFile(path).document))
    except DocumentError:
        return []


def is_registered(host: Host, paths: Paths) -> bool:
    return any(registered_commands(each.path) for each in registrations(host, paths))


def is_present(host: Host, paths: Paths) -> bool:
    """Whether the agent seems to be in use on this machine."""
    has_folder = any(each.path.parent.is_dir() for each in registrations(host, paths))
    return has_folder or shutil.which(host.PROGRAM) is not None


def register(plan: Plan, registration: Registration) -> None:
    plan.edit(registration.path, partial(entries.with_hookd, registration=registration))


def unregister(plan: Plan, host: Host) -> None:
    for registration in registrations(host, plan.paths):
        plan.take_back(registration.path, entries.without_hookd, registration.skeleton)
    if host is kiro:
        for path in _other_agents(plan.paths).values():
            plan.take_back(path, entries.without_hookd, {})
        plan.take_back(plan.paths.kiro_settings, partial(_restore_default, plan), {})
        plan.put(plan.paths.steering, None)


def add_starter_settings(plan: Plan) -> None:
    if not os.path.lexists(plan.paths.settings):
        plan.put(plan.paths.settings, _STARTER_SETTINGS.read_bytes())


def add_steering(plan: Plan, settings: Settings) -> bool:
    """Whether steering is on. There is a file only while TELOS outgrows the hook."""
    telos = Telos(plan.paths, settings)
    text = telos.deliver(kiro.V3, 0, steering=True).steering.text if telos.may_steer else ""
    plan.put(plan.paths.steering, text.encode() or None)
    return telos.may_steer


def agents_by_hookd(plan: Plan) -> tuple[list[str], list[str]]:
    """The user's own V1 and V2 agents: those that run hookd, and those that do not."""
    running: list[str] = []
    lacking: list[str] = []
    for name, path in _other_agents(plan.paths).items():
        # An agent that V3 has upgraded holds a list of hooks, and the global file covers it.
        with contextlib.suppress(DocumentError):
            if isinstance(JsonFile(path).document.get("hooks"), list):
                continue
        (running if registered_commands(path) else lacking).append(name)
    return running, lacking


def add_to_agent(plan: Plan, name: str) -> None:
    agents = _other_agents(plan.paths)
    if name not in agents:
        known = ", ".join(agents) or "none"
        raise HookdError(f"no agent {name!r} in {plan.paths.kiro_agent.parent} (found: {known})")
    register(plan, kiro.agent_registration(agents[name], relay.program("hookd-shim")))


def default_agent(paths: Paths) -> str:
    return str(kiro.setting(paths, DEFAULT_AGENT) or "")


def make_default_agent(plan: Plan) -> None:
    def change(settings: entries.Document) -> entries.Document:
        if settings.get(DEFAULT_AGENT) != plan.paths.kiro_agent.stem:
            plan.receipt.default_agent_before = settings.get(DEFAULT_AGENT)
        return {**settings, DEFAULT_AGENT: plan.paths.kiro_agent.stem}

    plan.edit(plan.paths.kiro_settings, change)


def _restore_default(plan: Plan, settings: entries.Document) -> entries.Document:
    if settings.get(DEFAULT_AGENT) != plan.paths.kiro_agent.stem:
        return settings  # the user has chosen another since
    if (before := plan.receipt.default_agent_before) is not None:
        return {**settings, DEFAULT_AGENT: before}
    return {key: value for key, value in settings.items() if key != DEFAULT_AGENT}


def _other_agents(paths: Paths) -> dict[str, Path]:
    found = sorted(paths.kiro_agent.parent.glob("*.json"))
    return {path.stem: path for path in found if path != paths.kiro_agent}
