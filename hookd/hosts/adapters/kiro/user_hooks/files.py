"""Kiro's ways to declare a hook: V3's list, which an upgraded agent has too, and V1/V2's map."""

import re
from typing import Any

from hookd.errors import HookdError
from hookd.hosts.adapters.kiro import agents
from hookd.hosts.adapters.kiro.user_hooks.evidence import COMMON, Candidates
from hookd.hosts.adapters.kiro.user_hooks.names import V1, V2, V3
from hookd.hosts.adapters.kiro.user_hooks.translator import V1_OR_V2
from hookd.hosts.dialect import text

_AGENT_KEYS = frozenset({"tools", "allowedTools", "mcpServers", "resources", "prompt"})
_ENTRY_KEYS = frozenset(
    {"command", "matcher", "timeout_ms", "max_output_size", "cache_ttl_seconds", "description"}
)
_LOOKS_LIKE_HOOKS = re.compile(rf'"(?:trigger|{"|".join(agents.EVENTS)})"\s*:')
# Cursor and Copilot spell some events as Kiro does.
_OTHERS_EVENT = re.compile(r"session|before|after|subagent|agentStop|userPromptSubmitted|error")
_OTHERS_FILE = re.compile(r"(?i)cursor|copilot")
_V3_SECONDS, _OLDER_SECONDS = 60, 30


def is_hook_file(name: str, document: object) -> bool:
    """Beyond doubt, so that it may be loaded whatever its name."""
    hooks = document.get("hooks") if isinstance(document, dict) else None
    if isinstance(hooks, list):
        return any(is_listed(entry) and "action" in entry for entry in hooks)
    if not isinstance(hooks, dict) or not _may_be_agent(document) or _OTHERS_FILE.search(name):
        return False
    lists = (hooks.get(event) for event in agents.EVENTS)
    entries = [entry for listed in lists if isinstance(listed, list) for entry in listed]
    return any(map(_is_mapped, entries))


def was_hook_file(name: str, broken: str) -> bool:
    """Whether a file that is not valid JSON was probably meant as one."""
    is_alike = '"hooks"' in broken and _LOOKS_LIKE_HOOKS.search(broken)
    return bool(is_alike) and not _OTHERS_FILE.search(name)


def is_agent_without_hooks(document: dict[str, Any]) -> bool:
    return "hooks" not in document and "name" in document and not _AGENT_KEYS.isdisjoint(document)


def is_listed(entry: object) -> bool:
    return (
        isinstance(entry, dict) and "event" not in entry and bool({"trigger", "action"} & {*entry})
    )


def candidates(document: object, event: str, entry: object) -> Candidates:
    """The dialects that an entry may be written for. `event` is its key in a map of events."""
    if not event and is_listed(entry):
        was_upgraded = text(entry, "trigger") in agents.EVENTS
        return Candidates(V1_OR_V2, (V1, V2, V3)) if was_upgraded else Candidates(V3)
    if event not in agents.EVENTS or not _may_be_agent(document) or not _is_mapped(entry):
        return Candidates()
    assert isinstance(entry, dict)
    # Plugins written for hookd have this shape too, and expect the common payload.
    return Candidates(COMMON if entry.keys() - _ENTRY_KEYS else V1_OR_V2, (COMMON, V1, V2))


def common_keys(entry: dict[str, Any]) -> dict[str, Any]:
    """A listed entry under hookd's own keys. Raises HookdError."""
    keys = dict(entry)
    trigger, action = keys.pop("trigger", None), keys.pop("action", None)
    if not isinstance(trigger, str):
        raise HookdError('`trigger` is missing; add one, such as "trigger": "PreToolUse"')
    if not isinstance(action, dict):
        raise HookdError('`action` must be an object: {"type": "command", "command": "..."}')
    keys = {"timeout": _V3_SECONDS, **keys, **action, "event": trigger}
    if keys["timeout"] == 0:
        keys["timeout"] = float("inf")
    return keys


def default_timeout(dialect: str) -> int:
    return _V3_SECONDS if dialect == V3 else _OLDER_SECONDS


def _may_be_agent(document: object) -> bool:
    if not isinstance(document, dict) or "version" in document:  # which no agent has
        return False
    hooks = document.get("hooks", document)
    return isinstance(hooks, dict) and not any(map(_OTHERS_EVENT.match, hooks))


def _is_mapped(entry: object) -> bool:
    return isinstance(entry, dict) and "command" in entry and not {"type", "hooks"} & {*entry}
