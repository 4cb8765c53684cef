"""The installer's steps for V1 and V2, whose chats are guarded only through an agent."""

from collections.abc import Callable
from functools import partial

from hookd.errors import HookdError
from hookd.hosts import entries
from hookd.hosts.adapters.kiro import agents, program
from hookd.hosts.adapters.kiro.agents import DEFAULT_AGENT, OWN, SKELETON, Agent
from hookd.hosts.host import Installer
from hookd.hosts.registration import JsonObject

Ask = Callable[[str], bool]
HEADLESS = f"kiro-cli chat --no-interactive --agent {OWN}"
_BUILT_IN = None, "", program.BUILT_IN_AGENT
_FROM_AN_UPGRADE = "kiroUpgrade", "permissions"
_OLD_ENGINES = "Kiro's V1 and V2 engines, which Kiro 3 still uses for headless runs,"


def install(plan: Installer, names: list[str], ask: Ask) -> list[str]:
    notes = [_add_to_agents(plan, names, ask)]
    _base_on_built_in(plan)
    return [*notes, _settle_default(plan, ask)]


def uninstall(plan: Installer) -> None:
    paths, base = plan.paths, plan.receipt.agent_base or SKELETON

    def strip(agent: JsonObject) -> JsonObject:
        left = entries.without_hookd(agent)
        return left if not left or _edits(left, base).keys() - _FROM_AN_UPGRADE else base

    plan.take_back(agents.own_agent(paths), strip, base)
    for agent in agents.users_agents(paths):
        plan.unregister(agents.registration(agent.path, plan.shim))
    plan.take_back(agents.settings_file(paths), partial(_restore_default, plan), {})


def _add_to_agents(plan: Installer, names: list[str], ask: Ask) -> str:
    """Add hookd to the named agents, or with consent to all. Returns a note on the others."""
    known = agents.users_agents(plan.paths)
    for name in names:
        if not any(name in agent.names for agent in known):
            folder = agents.own_agent(plan.paths).parent
            raise HookdError(f"no agent {name!r} in {folder} (found: {_names(known) or 'none'})")
    named = [agent for agent in known if not set(names).isdisjoint(agent.names)]
    lacking = [agent for agent in known if agent.is_unguarded and agent not in named]
    question = (
        f"{_OLD_ENGINES} run only an agent's own hooks.\n"
        f"No leaves every command unguarded in their chats with: {_names(lacking)}.\n"
        f"Add hookd to your Kiro agents {_names(lacking)}?"
    )
    if lacking and not names and ask(question):
        lacking = []
    for agent in known:
        if agent not in lacking and agent.path.suffix == ".json":
            plan.register(agents.registration(agent.path, plan.shim))
    notes = [
        f"{agent.path} needs no change: only V3 runs it, and V3 has hookd for every agent."
        for agent in named
        if agent.path.suffix != ".json"
    ]
    if lacking:
        notes.append(f"{_OLD_ENGINES} run these agents unguarded: {_names(lacking)}.")
        notes.append(f"To add hookd: {lacking[0].command_to_add}")
    return "\n".join(notes)


def _base_on_built_in(plan: Installer) -> None:
    """An agent's prompt and resources replace Kiro's own, and a missing prompt is an empty one."""
    if not (base := program.built_in_agent(plan.paths)):
        return
    base = {**base, "name": OWN, "description": "Kiro's built-in agent, with hookd's hooks"}
    base.pop("hooks", None)
    if base.get("includeMcpJson") or base.get("useLegacyMcpJson"):
        base.pop("mcpServers", None)  # copied from mcp.json with their tokens, and would outrank it
    before, plan.receipt.agent_base = plan.receipt.agent_base or SKELETON, base
    plan.edit(agents.own_agent(plan.paths), lambda agent: {**base, **_edits(agent, before)})


def _edits(agent: JsonObject, base: JsonObject) -> JsonObject:
    """What it has beyond what hookd gave it. Kiro's upgrade fills in empty values."""
    given = (base, SKELETON)  # The second is for a file that was made anew.
    return {
        key: value
        for key, value in agent.items()
        if value not in (None, "", [], {}) and all(value != each.get(key) for each in given)
    }


def _settle_default(plan: Installer, ask: Ask) -> str:
    """hookd's agent stands in only for the built-in one, and only where plain chats need it."""
    paths, receipt, settings = plan.paths, plan.receipt, agents.settings_file(plan.paths)
    default, version = agents.setting(paths, DEFAULT_AGENT), program.version(paths)
    is_v3 = agents.plain_chats_use_v3(paths, version)
    headless = f"Headless runs use V2, and are guarded only with an agent: {HEADLESS}"
    if default == OWN and str(settings) in receipt.originals:
        if not is_v3 and receipt.default_agent_before in _BUILT_IN:
            return ""
        plan.take_back(settings, partial(_restore_default, plan), {})
        whose = receipt.default_agent_before or "the built-in one"
        restored = f"Kiro's default agent is {whose} again, with its own prompt."
        return f"{restored}\n{headless}" if is_v3 else restored
    if default not in _BUILT_IN:
        return ""
    if is_v3:
        return headless
    unguarded = f"plain chats run unguarded; only `kiro-cli chat --agent {OWN}` is guarded"
    if not version:
        return (
            "kiro-cli was not found, or gave no version, so its default agent was left alone.\n"
            f"Before Kiro 3, {unguarded}.\nWith kiro-cli on the PATH, run: hookctl install"
        )
    if not receipt.agent_base:
        return (
            f"`kiro-cli agent create` failed, so the agent `{OWN}` lacks Kiro's own prompt, and was"
            f" not made the default.\nSo {unguarded}.\nLog in to Kiro, then run: hookctl install"
        )
    why = "This Kiro runs hooks in plain chats only if the default agent has them."
    offer = f"The agent `{OWN}` is a copy of the built-in one, with hookd's hooks."
    if not ask(f"{why}\n{offer}\nWith no, {unguarded}.\nSet {DEFAULT_AGENT} to {OWN}?"):
        return f"{why}\nSo {unguarded}.\nTo set {DEFAULT_AGENT} to {OWN}: hookctl install --yes"

    def change(document: JsonObject) -> JsonObject:
        receipt.default_agent_before = document.get(DEFAULT_AGENT)
        return {**document, DEFAULT_AGENT: OWN}

    plan.edit(settings, change)
    return ""


def _restore_default(plan: Installer, settings: JsonObject) -> JsonObject:
    if settings.get(DEFAULT_AGENT) != OWN:
        return settings  # the user has chosen another since
    if (before := plan.receipt.default_agent_before) is not None:
        return {**settings, DEFAULT_AGENT: before}
    return {key: value for key, value in settings.items() if key != DEFAULT_AGENT}


def _names(found: list[Agent]) -> str:
    return ", ".join(agent.name for agent in found)
