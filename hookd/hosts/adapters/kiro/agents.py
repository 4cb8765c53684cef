"""Kiro's agent files and settings. V1 and V2 run only the hooks of the active agent."""

import contextlib
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from hookd.errors import DocumentError
from hookd.events import EventKind
from hookd.hosts import entries
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject, Registration, command_line
from hookd.paths import Paths
from hookd.protocol import lenient
from hookd.support import files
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
OWN = "hookd"
SKELETON = {
    "name": OWN,
    "description": "The default tools, with hookd's hooks",
    "tools": ["*"],
    "includeMcpJson": True,
}
"""hookd's agent, until it can be based on the built-in one."""
DEFAULT_AGENT = "chat.defaultAgent"
NO_INHERITING = "chat.disableInheritingDefaultResources"
INHERITS_STEERING = 2, 7
"""From this version, an agent loads the steering files without naming them."""
_MAX_BYTES = 1 << 20
_NAME_IN_FRONT_MATTER = re.compile(r"""(?ms)\A---\s*$(?:(?!^---).)*?^name:[ \t"']*([^\r\n"']+)""")


class Agent(NamedTuple):
    path: Path
    names: tuple[str, ...]
    """What Kiro calls it, which need not be the file's name; then its other spellings."""
    document: JsonObject
    is_for_v3: bool
    """It is Markdown, or in a sub-folder, where a JSON file may not even be an agent."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def runs_hookd(self) -> bool:
        return any(entries.commands(self.document.get("hooks")))

    @property
    def is_unguarded(self) -> bool:
        """On V1 and V2. On V3 the global hook file covers it."""
        return not (self.is_for_v3 or self.runs_hookd)

    @property
    def command_to_add(self) -> str:
        return shlex.join(["hookctl", "install", "--agent", self.name])


def own_agent(paths: Paths) -> Path:
    return paths.kiro / "agents" / f"{OWN}.json"


def steering_file(paths: Paths) -> Path:
    return paths.kiro / "steering" / "hookd-telos.md"


def settings_file(paths: Paths) -> Path:
    return paths.kiro / "settings" / "cli.json"


def setting(paths: Paths, key: str, cwd: str = "") -> object:
    """A workspace's own wins."""
    local = [Path(cwd, ".kiro/settings/cli.json")] if cwd else []
    for path in (*local, settings_file(paths)):
        with contextlib.suppress(OSError, ValueError):
            document = lenient.decode(files.read_regular(path, _MAX_BYTES))
            if isinstance(document, dict) and key in document:
                return document[key]
    return None


def fault_in_settings(paths: Paths) -> str:
    try:
        JsonFile(settings_file(paths))
    except DocumentError as error:
        return f"{error}. So hookd cannot tell which of Kiro's chats are guarded"
    return ""


def is_on(paths: Paths, key: str, cwd: str = "") -> bool:
    return setting(paths, key, cwd) in (True, "true")


def plain_chats_use_v3(paths: Paths, version: tuple[int, ...]) -> bool:
    chosen = str(setting(paths, "chat.agentEngine")).lower()
    return chosen == "v3" or (version >= (3,) and chosen not in ("v1", "v2"))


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
    present = document_of(path).get("hooks")
    is_upgraded = isinstance(present, list) and present
    listed = [_upgraded(*each, present) for each in hooks.items()] if is_upgraded else None
    return Registration(path=path, dialect="kiro-v2", hooks=listed or hooks, shell="bash")


def _upgraded(event: str, entry: JsonObject, present: Any) -> JsonObject:
    """As Kiro's upgrade would rewrite the entry, or as it has. V2 still runs the result."""
    action = {"type": "command", "command": entry["command"]}
    ours = {"trigger": event, "action": action, "timeout": HOST_TIMEOUT_SECONDS}
    renamed = {"matcher": "matcher", "max_output_size": "maxOutputSize"}
    ours |= {new: entry[old] for old, new in renamed.items() if old in entry}
    for each in present:
        if isinstance(each, dict) and each.items() >= ours.items() and each.get("enabled", True):
            return each
    return {"name": f"hookd-{event}", **ours}


def agents_in(folder: Path) -> list[Agent]:
    found = []
    for path in sorted(folder.rglob("*")):
        place = path.relative_to(folder)
        # macOS leaves ._name.json on some disks.
        is_hidden = any(part.startswith(".") for part in place.parts)
        if path.suffix in (".json", ".md") and not is_hidden and path.is_file():
            document, spelling = document_of(path), str(place.with_suffix(""))
            names = str(document.get("name") or spelling), spelling, path.stem
            is_for_v3 = path.suffix == ".md" or path.parent != folder
            found.append(Agent(path, names, document, is_for_v3))
    return found


def users_agents(paths: Paths) -> list[Agent]:
    return [agent for agent in agents_in(own_agent(paths).parent) if agent.path != own_agent(paths)]


def has_instructions(agent: JsonObject) -> bool:
    """An agent's prompt and resources replace Kiro's own, and a missing prompt is an empty one."""
    return bool(agent.get("prompt") or agent.get("resources"))


def document_of(path: Path) -> JsonObject:
    with contextlib.suppress(DocumentError, OSError):
        if path.suffix == ".json":
            return JsonFile(path).document
        head = files.read_regular(path, _MAX_BYTES).decode("utf-8-sig", "replace")
        if named := _NAME_IN_FRONT_MATTER.match(head):
            return {"name": named[1].strip()}
    return {}
