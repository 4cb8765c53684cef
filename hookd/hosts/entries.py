"""Adds and removes hookd's entries in a host's hook lists, leaving all others as they are."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hookd.errors import DocumentError
from hookd.hosts.registration import JsonObject, Registration
from hookd.support.jsonfile import JsonFile


def with_hookd(document: JsonObject, registration: Registration) -> JsonObject:
    document = document or registration.skeleton
    ours = registration.hooks
    theirs: Any = document.get("hooks") or type(ours)()
    if isinstance(ours, list) and isinstance(theirs, list):
        return {**document, "hooks": _merged(theirs, ours)}
    if isinstance(ours, dict) and isinstance(theirs, dict):
        lists: dict[str, Any] = {event: theirs.get(event) or [] for event in ours}
        if all(isinstance(entries, list) for entries in lists.values()):
            merged = {event: _merged(lists[event], [entry]) for event, entry in ours.items()}
            return {**document, "hooks": theirs | merged}
    raise DocumentError(
        f"{registration.path}: `hooks` does not have the shape that the agent documents"
    )


def without_hookd(document: JsonObject) -> JsonObject:
    if "hooks" not in document:
        return document
    hooks = _stripped(document["hooks"])
    if hooks or hooks == document["hooks"]:
        return {**document, "hooks": hooks}
    return {key: value for key, value in document.items() if key != "hooks"}


def commands(node: object) -> Iterator[str]:
    """Every command line under `node` that runs the shim."""
    if isinstance(node, dict):
        if _runs_shim(node):
            yield node["command"]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from commands(child)


def registered_commands(registration: Registration) -> list[str]:
    """Those that are in its file now."""
    if registration.text:
        return [registration.command] if mentions_shim(registration.path) else []
    try:
        return list(dict.fromkeys(commands(JsonFile(registration.path).document)))
    except DocumentError:
        return []


def mentions_shim(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and b"hookd-shim" in path.read_bytes()


def _merged(entries: list[Any], ours: list[JsonObject]) -> list[Any]:
    """Ours take the place of our earlier ones, so that a second install moves nothing."""
    present = [entry for entry in entries if any(commands(entry))]
    if len(present) == len(ours) and all(entry in present for entry in ours):
        return entries
    place = next((i for i, entry in enumerate(entries) if any(commands(entry))), len(entries))
    return [*entries[:place], *ours, *_stripped(entries[place:])]


def _stripped(node: Any) -> Any:
    """Without our entries, and without any list or group that held nothing else."""
    if isinstance(node, dict):
        kept = {key: _stripped(value) for key, value in node.items()}
        return {key: value for key, value in kept.items() if value or value == node[key]}
    if not isinstance(node, list):
        return node
    entries = []
    for entry in node:
        if not any(commands(entry)):
            entries.append(entry)
        elif isinstance(entry, dict) and (others := _stripped(entry.get("hooks"))):
            entries.append({**entry, "hooks": others})
    return entries


def _runs_shim(entry: dict[str, Any]) -> bool:
    try:
        words = shlex.split(entry["command"]) if isinstance(entry.get("command"), str) else []
    except ValueError:
        return False
    program = words[1:2] if words[:1] == ["exec"] else words[:1]
    return any(os.path.basename(word) == "hookd-shim" for word in program)
