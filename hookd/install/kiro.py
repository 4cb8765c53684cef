"""What only Kiro needs: V1 and V2 run just the active agent's hooks, and V3 takes steering."""

import contextlib
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hookd import relay
from hookd.config import Settings
from hookd.errors import DocumentError, HookdError
from hookd.hosts import kiro
from hookd.hosts.registration import JsonObject, Registration
from hookd.install import agents, entries
from hookd.install.plan import Plan
from hookd.paths import Paths
from hookd.support.jsonfile import JsonFile
from hookd.telos.delivery import Telos

DEFAULT_AGENT = "chat.defaultAgent"
WHY_DEFAULT = "On Kiro V1 and V2, plain chats run no hooks unless the default agent has them."


class Agent(NamedTuple):
    path: Path
    name: str
    """What Kiro calls it, which need not be the file's name."""
    runs_hookd: bool
    upgraded: bool
    """V3 has converted it, and there the global hook file covers it."""

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.path.stem)

    def registration(self) -> Registration:
        return kiro.agent_registration(self.path, relay.program("hookd-shim"))


def agents_in(folder: Path) -> list[Agent]:
    found = []
    for path in sorted(folder.glob("[!.]*.json")):  # macOS leaves ._name.json on some disks
        document: JsonObject = {}
        with contextlib.suppress(DocumentError):
            document = JsonFile(path).document
        name, hooks = str(document.get("name") or path.stem), document.get("hooks")
        upgraded = isinstance(hooks, list) and bool(hooks)
        found.append(Agent(path, name, any(entries.commands(hooks)), upgraded))
    return found


def users_agents(paths: Paths) -> list[Agent]:
    return [agent for agent in agents_in(paths.kiro_agent.parent) if agent.path != paths.kiro_agent]


def default_agent(paths: Paths) -> str:
    return str(kiro.setting(paths, DEFAULT_AGENT) or "")


def add_to_agents(plan: Plan, names: list[str], consents: Callable[[str], bool]) -> str:
    """Add hookd to the named agents, or with consent to all. Returns a note on the others."""
    known = users_agents(plan.paths)
    for name in names:
        if not any(agent.is_called(name) for agent in known):
            folder = plan.paths.kiro_agent.parent
            raise HookdError(f"no agent {name!r} in {folder} (found: {_names(known) or 'none'})")
    lacking = [
        agent
        for agent in known
        if not (agent.runs_hookd or agent.upgraded or any(map(agent.is_called, names)))
    ]
    if lacking and not names and consents(f"Add hookd to your Kiro agents {_names(lacking)}?"):
        lacking = []
    for agent in known:
        if agent not in lacking and not agent.upgraded:
            agents.add_entries(plan, agent.registration())
    if not lacking:
        return ""
    return (
        f"On Kiro V1 and V2 these agents run without hookd: {_names(lacking)}.\n"
        f"To add it: {command_to_add(lacking[0])}"
    )


def command_to_add(agent: Agent) -> str:
    return shlex.join(["hookctl", "install", "--agent", agent.name])


def become_default(plan: Plan, consents: Callable[[str], bool]) -> str:
    """A default that is one of the user's own agents stays. Without consent, returns a note."""
    paths = plan.paths
    default, ours = default_agent(paths), paths.kiro_agent.stem
    if default == ours or any(agent.is_called(default) for agent in users_agents(paths)):
        return ""
    if not consents(f"{WHY_DEFAULT}\nSet {DEFAULT_AGENT} to {ours}?"):
        return f"{WHY_DEFAULT}\nTo set {DEFAULT_AGENT} to {ours}: hookctl install --yes"

    def change(settings: JsonObject) -> JsonObject:
        plan.receipt.default_agent_before = settings.get(DEFAULT_AGENT)
        return {**settings, DEFAULT_AGENT: ours}

    plan.edit(paths.kiro_settings, change)
    return ""


def add_steering(plan: Plan, settings: Settings) -> str:
    """There is a file only while TELOS outgrows the hook. Returns a note if there may be one."""
    telos = Telos(plan.paths, settings)
    text = telos.deliver(kiro.V3, 0, steering=True).steering.text if telos.may_steer else ""
    plan.put(plan.paths.steering, text.encode() or None)
    if not telos.may_steer:
        return ""
    return (
        f"TELOS text that outgrows Kiro's hook goes to {plan.paths.steering}.\n"
        "That steering file reaches every chat, and HOOKD_PRIVATE=1 cannot hide it.\n"
        "To keep none, set `private_folders` or `steering: false` in the settings."
    )


def take_back(plan: Plan) -> None:
    paths = plan.paths
    for agent in users_agents(paths):
        plan.take_back(agent.path, entries.without_hookd, {})
    plan.take_back(paths.kiro_settings, partial(_restore_default, plan), {})
    plan.put(paths.steering, None)


def _restore_default(plan: Plan, settings: JsonObject) -> JsonObject:
    if settings.get(DEFAULT_AGENT) != plan.paths.kiro_agent.stem:
        return settings  # the user has chosen another since
    if (before := plan.receipt.default_agent_before) is not None:
        return {**settings, DEFAULT_AGENT: before}
    return {key: value for key, value in settings.items() if key != DEFAULT_AGENT}


def _names(found: list[Agent]) -> str:
    return ", ".join(agent.name for agent in found)
