"""Kiro's agent files. V1 and V2 run only the hooks of the active agent."""

import contextlib
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hookd.errors import DocumentError, HookdError
from hookd.events import EventKind
from hookd.hosts import entries
from hookd.hosts.host import Installer
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject, Registration, command_line
from hookd.paths import Paths
from hookd.protocol import lenient
from hookd.support import files
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.support.jsonfile import JsonFile

EVENTS = {
    "agentSpawn": EventKind.SESSION_START,
    "userPromptSubmit": EventKind.USER_PROMPT_SUBMIT,
    "preToolUse": EventKind.PRE_TOOL_USE,
    "postToolUse": EventKind.POST_TOOL_USE,
    "stop": EventKind.STOP,
}
CONTEXT_CAP = 131_072
"""The `max_output_size` that hookd registers, and tells the shim with --context-limit."""
SKELETON = {
    "name": "hookd",
    "description": "The default tools, with hookd's hooks",
    "tools": ["*"],
    "includeMcpJson": True,
}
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


def own_agent(paths: Paths) -> Path:
    return paths.kiro / "agents" / "hookd.json"


def settings_file(paths: Paths) -> Path:
    return paths.kiro / "settings" / "cli.json"


def setting(paths: Paths, key: str) -> object:
    return read_key(settings_file(paths), key)


def read_key(path: Path, key: str) -> object:
    try:
        document = lenient.decode(files.read_regular(path, 1 << 20))
    except (OSError, ValueError):
        return None
    return document.get(key) if isinstance(document, dict) else None


def registration(path: Path, shim: Path) -> Registration:
    """The flat shape matters: Kiro drops a whole agent whose hooks are nested."""
    hooks: dict[str, JsonObject] = {}
    for event in EVENTS:
        arguments = ["--via", "agent"]
        extra: JsonObject = {"matcher": "*"} if event.endswith("ToolUse") else {}
        if event == "agentSpawn":
            arguments += ["--context-limit", str(CONTEXT_CAP)]
            extra = {"max_output_size": CONTEXT_CAP}
        timeout = {"timeout_ms": HOST_TIMEOUT_SECONDS * 1000}
        hooks[event] = {"command": command_line(shim, *arguments), **timeout, **extra}
    return Registration(path=path, dialect="kiro-v2", hooks=hooks, shell="bash")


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
    return [agent for agent in agents_in(own_agent(paths).parent) if agent.path != own_agent(paths)]


def default_agent(paths: Paths) -> str:
    return str(setting(paths, DEFAULT_AGENT) or "")


def add_to_agents(plan: Installer, names: list[str], consents: Callable[[str], bool]) -> str:
    """Add hookd to the named agents, or with consent to all. Returns a note on the others."""
    known = users_agents(plan.paths)
    for name in names:
        if not any(agent.is_called(name) for agent in known):
            folder = own_agent(plan.paths).parent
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
            plan.register(registration(agent.path, plan.shim))
    if not lacking:
        return ""
    return (
        f"On Kiro V1 and V2 these agents run without hookd: {_names(lacking)}.\n"
        f"To add it: {command_to_add(lacking[0])}"
    )


def command_to_add(agent: Agent) -> str:
    return shlex.join(["hookctl", "install", "--agent", agent.name])


def become_default(plan: Installer, consents: Callable[[str], bool]) -> str:
    """A default that is one of the user's own agents stays. Without consent, returns a note."""
    paths = plan.paths
    default, ours = default_agent(paths), own_agent(paths).stem
    if default == ours or any(agent.is_called(default) for agent in users_agents(paths)):
        return ""
    if not consents(f"{WHY_DEFAULT}\nSet {DEFAULT_AGENT} to {ours}?"):
        return f"{WHY_DEFAULT}\nTo set {DEFAULT_AGENT} to {ours}: hookctl install --yes"

    def change(settings: JsonObject) -> JsonObject:
        plan.receipt.default_agent_before = settings.get(DEFAULT_AGENT)
        return {**settings, DEFAULT_AGENT: ours}

    plan.edit(settings_file(paths), change)
    return ""


def take_back(plan: Installer) -> None:
    paths = plan.paths
    for agent in users_agents(paths):
        plan.unregister(registration(agent.path, plan.shim))
    plan.take_back(settings_file(paths), partial(_restore_default, plan), {})


def diagnose(paths: Paths, cwd: str) -> Iterator[Diagnosis]:
    name = default_agent(paths)
    own = agents_in(own_agent(paths).parent)
    local = agents_in(Path(cwd, ".kiro", "agents"))  # these win a clash of names
    active = next((agent for agent in [*local, *own] if agent.is_called(name)), None)
    if active is None:
        which = f"`{name}`, which has no file" if name else "the built-in one"
        message = f"Kiro's default agent is {which}, so plain chats on V1 and V2 run no hooks"
        yield problem("agent", message, f"hookctl install --yes (it sets {DEFAULT_AGENT})")
    elif active.runs_hookd or active.upgraded:
        how = "has hookd's hooks" if active.runs_hookd else "is for V3, which has the global hooks"
        yield ok("agent", f"Kiro's default agent, `{name}`, {how}")
    else:
        message = f"Kiro's default agent, {active.path}, runs without hookd on V1 and V2"
        if active not in own:
            fix = f"copy `hooks` into it from {own_agent(paths)}"
        elif active.path == own_agent(paths):
            fix = "hookctl install"
        else:
            fix = command_to_add(active)
        yield problem("agent", message, fix)
    for agent in users_agents(paths):
        if agent != active and not (agent.runs_hookd or agent.upgraded):
            message = f"the Kiro agent `{agent.name}` runs without hookd on V1 and V2"
            yield note("agent", message, command_to_add(agent))


def _restore_default(plan: Installer, settings: JsonObject) -> JsonObject:
    if settings.get(DEFAULT_AGENT) != own_agent(plan.paths).stem:
        return settings  # the user has chosen another since
    if (before := plan.receipt.default_agent_before) is not None:
        return {**settings, DEFAULT_AGENT: before}
    return {key: value for key, value in settings.items() if key != DEFAULT_AGENT}


def _names(found: list[Agent]) -> str:
    return ", ".join(agent.name for agent in found)
