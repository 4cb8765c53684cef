"""Reading a plugin's `hooks.json`, in Claude Code's grouped shape, Arawn's flat one or Kiro's."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hookd.config.document import suggest
from hookd.config.plugins import CommandDeclaration
from hookd.errors import DocumentError, HookdError
from hookd.hosts import hook_formats
from hookd.hosts.hook_formats import Candidates
from hookd.plugins.user_hook import Unsupported, declared_as
from hookd.support import files
from hookd.support.jsonfile import unique_keys
from hookd.support.text import decode_text

MAX_FILE_BYTES = 1 << 20
_KEYS = frozenset(CommandDeclaration.__struct_encode_fields__)
_IGNORED_KEYS = frozenset(
    (
        *("type", "description", "comment", "comments", "statusMessage", "shell", "once"),
        *("rewakeSummary", "asyncTimeout", "commandWindows", "confirm"),
        *("max_output_size", "maxOutputSize", "cache_ttl_seconds", "cacheTtlSeconds"),
    )
)
_FILE_KEYS = frozenset({"description", "version", "name", "$schema"})


class RawHook(NamedTuple):
    """One hook as it was written, with its group's keys merged in."""

    place: str
    keys: object
    flat: bool
    """In Arawn's list."""
    dialects: Candidates = Candidates()


def read_json(path: Path) -> Any:
    """Raises DocumentError, or OSError."""
    try:
        text = decode_text(files.read_regular(path, MAX_FILE_BYTES))
        if not text.strip():
            raise ValueError("is empty; write {} for no hooks")
        return json.loads(text, object_pairs_hook=unique_keys)
    except json.JSONDecodeError as error:
        raise DocumentError(
            f"{path}:{error.lineno}: not valid JSON ({error.msg}); check its commas and quotes"
        ) from None
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"{path}: {error}") from None


def entries(document: object) -> Iterator[RawHook]:
    hooks = document
    if isinstance(document, dict):
        is_empty = hook_formats.is_agent_without_hooks(document)
        hooks = None if is_empty else document.get("hooks", document)
    if not isinstance(hooks, dict):
        for index, keys in enumerate(_listed(hooks)):
            flat = not hook_formats.is_listed(keys)
            yield RawHook(f"hook {index + 1}", keys, flat, hook_formats.candidates(hooks, "", keys))
        return
    for event, groups in hooks.items():
        if event in _FILE_KEYS or event.startswith(("_", "//")):
            continue
        pairs = ((group, hook) for group in _listed(groups) for hook in _ungroup(group))
        for index, (group, keys) in enumerate(pairs):
            merged = {**keys, "event": event} if isinstance(keys, dict) else keys
            dialects = hook_formats.candidates(document, event, group)
            yield RawHook(f"{event} hook {index + 1}", merged, False, dialects)


def declaration(keys: object) -> CommandDeclaration | None:
    """None for a hook that is switched off. Raises HookdError."""
    if not isinstance(keys, dict):
        raise HookdError('expected an object such as {"type": "command", "command": "..."}')
    keys = {key: value for key, value in keys.items() if value is not None}
    if keys.pop("enabled", True) is False or keys.pop("disabled", False) is True:
        return None
    if hook_formats.is_listed(keys):
        if keys.get("confirm"):
            raise Unsupported("`confirm` is unsupported: hookd cannot ask, so this does not run")
        keys = hook_formats.common_keys(keys)
    if (kind := keys.get("type", "command")) in ("prompt", "agent", "http", "mcp_tool"):
        raise Unsupported(f"the hook type `{kind}` is unsupported; only `command` hooks run")
    if kind != "command":
        raise HookdError(f"unknown `type` {kind!r}; use `command`")
    with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError):
        keys["timeout"] = float(keys.pop("timeout_ms")) / 1000
    if (policy := keys.pop("onFailure", None)) is not None:
        keys.setdefault("on_failure", "allow" if policy == "continue" else policy)
    for key in keys.keys() - _KEYS - _IGNORED_KEYS:
        # Other agents add keys of their own, but a misspelt filter would match everything.
        if (advice := suggest(key, _KEYS)).startswith("did you mean") and key[:1].isalpha():
            raise HookdError(f"unknown key `{key}`; {advice}")
    return declared_as(CommandDeclaration, keys, strict=False)


def caveats(keys: dict[str, Any]) -> Iterator[str]:
    """The keys that mean something to the hook's own agent, and nothing to hookd."""
    for key in ("once", "cache_ttl_seconds", "cacheTtlSeconds"):
        if keys.get(key):
            yield f"`{key}` is unsupported; the hook runs every time"
    if (shell := keys.get("shell")) not in (None, "bash"):
        yield f"`shell: {shell}` is unsupported; bash runs the command"
    if keys.get("trigger") == "UserPromptSubmit" and keys.get("matcher") not in (None, "", ".*"):
        yield "a `matcher` on prompts is unsupported; use `match_pattern`"


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _ungroup(group: object) -> list[object]:
    if not isinstance(group, dict) or "hooks" not in group:
        return [group]
    shared = {key: value for key, value in group.items() if key != "hooks"}
    return [shared | hook if isinstance(hook, dict) else hook for hook in _listed(group["hooks"])]
