"""The installer's steps for V1 and V2, whose chats are guarded only through an agent."""

from collections.abc import Callable, Iterator
from functools import partial

from hookd.errors import HookdError
from hookd.hosts import entries
from hookd.hosts.adapters.kiro import agents, program
from hookd.hosts.adapters.kiro.agents import DEFAULT_AGENT, OWN, SKELETON, Agent
from hookd.hosts.host import HookFile, Installer
from hookd.hosts.registration import JsonObject, Registration
from hookd.paths import Paths

Ask = Callable[[str], bool]
HEADLESS = f"kiro-cli chat --no-interactive --agent {OWN}"
_BUILT_IN = None, "", program.BUILT_IN_AGENT
_FROM_AN_UPGRADE = "kiroUpgrade", "permissions"
_OLD_ENGINES = "Kiro's V1 and V2 engines, which Kiro 3 still uses for headless runs,"


def install(plan: Installer, names: list[str], ask: Ask) -> list[str]:
    notes = [_add_to_agents(plan, names, ask)]
    version = program.version(plan.paths)
    is_bare = not agents.has_instructions(_base_on_built_in(plan, version))
    if fault := agents.fault_in_settings(plan.paths):
        plan.errors.append(f"{fault}. Mend the file, and run this again.")
        return notes
    if is_bare and (version or agents.setting(plan.paths, DEFAULT_AGENT) == OWN):
        notes.append(
            f"The agent `{OWN}` lacks Kiro's own prompt, as `kiro-cli agent create` gave no copy.\n"
            "With kiro-cli on the PATH and logged in, run: hookctl install"
        )
    return [*notes, *_settle_default(plan, ask, version, is_bare=is_bare)]


def uninstall(plan: Installer) -> None:
    paths, base = plan.paths, plan.receipt.agent_base or SKELETON

    def strip(agent: JsonObject) -> JsonObject:
        left = entries.without_hookd(agent)
        return left if not left or _edits(left, base).keys() - _FROM_AN_UPGRADE else base

    plan.take_back(agents.own_agent(paths), strip, base)
    plan.receipt.agent_base = None
    for agent in agents.users_agents(paths):
        plan.unregister(agents.registration(agent.path, plan.shim))
    plan.take_back(agents.settings_file(paths), partial(_restore_default, plan), {})


def hook_files(paths: Paths, v3: Registration) -> Iterator[HookFile]:
    """V3's files, which lie beside hookd's own, and the agents."""
    for path in sorted(v3.path.parent.glob("[!.]*.json")):
        document, obstacle = agents.document_of(path), ""
        if path.is_symlink() or v3.path.is_symlink():
            link = path if path.is_symlink() else v3.path
            obstacle = f"Kiro skips {link}, as it is a symlink; put the file itself there"
        elif not (document.get("version") and isinstance(document.get("hooks"), list)):
            obstacle = "Kiro does not load a file without a `version` and a list of `hooks`"
        yield HookFile(path, path.stem, [v3], obstacle, holds_only_hooks=True)
    for agent in agents.agents_in(agents.own_agent(paths).parent):
        if agent.path.suffix == ".json":
            own = [agents.registration(agent.path, paths.shim)] if agent.runs_hookd else []
            lacks = f"this agent runs without hookd on V1 and V2; first: {agent.command_to_add}"
            obstacle = lacks if agent.is_unguarded else ""
            yield HookFile(agent.path, f"agent-{agent.path.stem}", [v3, *own], obstacle, agent.name)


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
        "With no, these agents run unguarded on those engines.\n"
        f"Add hookd to your Kiro agents {_names(lacking)}?"
    )
    if lacking and not names and ask(question):
        lacking = []
    for agent in known:
        is_wanted = agent in named or agent.runs_hookd or not (agent.is_for_v3 or agent in lacking)
        if is_wanted and agent.path.suffix == ".json":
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


def _base_on_built_in(plan: Installer, version: tuple[int, ...]) -> JsonObject:
    """Returns hookd's agent as it will be. A file that the user made is not touched."""
    path, receipt = agents.own_agent(plan.paths), plan.receipt
    agent = agents.document_of(path)
    own_keys = {key: value for key, value in agent.items() if key != "hooks"}
    is_new = own_keys in ({}, SKELETON)
    is_users = not is_new and receipt.originals.get(str(path), "not recorded") is not None
    if is_users or not version or not (base := program.built_in_agent(plan.paths)):
        return agent
    base = {**base, "name": OWN, "description": "Kiro's built-in agent, with hookd's hooks"}
    base.pop("hooks", None)
    if base.get("includeMcpJson") or base.get("useLegacyMcpJson"):
        base.pop("mcpServers", None)  # copied from mcp.json with their tokens, and would outrank it
    resources = base.get("resources") or []
    if (2,) <= version < agents.INHERITS_STEERING and "steering" not in str(resources):
        base["resources"] = [*resources, f"file://{agents.steering_file(plan.paths)}"]
    before, receipt.agent_base = SKELETON if is_new else receipt.agent_base or SKELETON, base

    def rebase(agent: JsonObject) -> JsonObject:
        kept = {key: value for key, value in base.items() if key in agent or key not in before}
        return kept | _edits(agent, before)

    plan.edit(path, rebase)
    return rebase(agent or SKELETON)


def _edits(agent: JsonObject, base: JsonObject) -> JsonObject:
    """Where it differs from what hookd gave it. Kiro's upgrade fills in empty values."""
    return {
        key: value
        for key, value in agent.items()
        if value != base.get(key) and (base.get(key) or value not in (None, "", [], {}))
    }


def _settle_default(
    plan: Installer, ask: Ask, version: tuple[int, ...], *, is_bare: bool
) -> list[str]:
    """hookd's agent stands in only for the built-in one, and only where plain chats need it."""
    paths, receipt, settings = plan.paths, plan.receipt, agents.settings_file(plan.paths)
    default, is_v3 = agents.setting(paths, DEFAULT_AGENT), agents.plain_chats_use_v3(paths, version)
    notes = []
    is_ours = default == OWN and str(settings) in receipt.originals
    if is_ours and (is_v3 or receipt.default_agent_before not in _BUILT_IN):
        plan.take_back(settings, partial(_restore_default, plan), {})
        default = receipt.default_agent_before
        whose = default or "the built-in one"
        notes.append(f"Kiro's default agent is {whose} again, with its own prompt.")
    # One that V1 and V2 can load has the hooks, or has been named for lacking them.
    loadable = (agent for agent in agents.users_agents(paths) if not agent.is_for_v3)
    if default == OWN or any(default in agent.names for agent in loadable):
        return notes
    if is_v3:
        return [*notes, f"Headless runs use V2, and are guarded only with an agent: {HEADLESS}"]
    unguarded = f"plain chats run unguarded; only `kiro-cli chat --agent {OWN}` is guarded"
    if default not in _BUILT_IN:
        lacks = f"V1 and V2 have no file for your default agent, {default}, outside projects."
        return [*notes, f"{lacks}\nSo {unguarded}."]
    if not version:
        return [
            "kiro-cli was not found, or gave no version, so its default agent was left alone.\n"
            f"Before Kiro 3, {unguarded}.\nWith kiro-cli on the PATH, run: hookctl install"
        ]
    if is_bare:
        return [f"Until then {unguarded}."]
    why = "This Kiro runs hooks in plain chats only if the default agent has them."
    offer = f"The agent `{OWN}` is a copy of the built-in one, with hookd's hooks."
    if not ask(f"{why}\n{offer}\nWith no, {unguarded}.\nSet {DEFAULT_AGENT} to {OWN}?"):
        return [f"{why}\nSo {unguarded}.\nTo set {DEFAULT_AGENT} to {OWN}: hookctl install --yes"]

    def change(document: JsonObject) -> JsonObject:
        receipt.default_agent_before = document.get(DEFAULT_AGENT)
        return {**document, DEFAULT_AGENT: OWN}

    plan.edit(settings, change)
    return []


def _restore_default(plan: Installer, settings: JsonObject) -> JsonObject:
    if settings.get(DEFAULT_AGENT) != OWN:
        return settings  # the user has chosen another since
    if (before := plan.receipt.default_agent_before) is not None:
        return {**settings, DEFAULT_AGENT: before}
    return {key: value for key, value in settings.items() if key != DEFAULT_AGENT}


def _names(found: list[Agent]) -> str:
    return ", ".join(agent.name for agent in found)
