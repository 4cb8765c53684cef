"""What a host would be sent, file by file: for `hookctl context` and `hookctl doctor`."""

import os
from typing import Any

from hookd.config import Settings
from hookd.events import paragraphs
from hookd.hosts import DIALECTS, HOSTS
from hookd.hosts.dialect import Dialect
from hookd.paths import Paths
from hookd.store.chats import Privacy
from hookd.support.text import counted
from hookd.telos.delivery import Delivery, Telos, instalment
from hookd.telos.folder import Note


def names() -> list[str]:
    return list(dict.fromkeys([*HOSTS, *DIALECTS]))


def dialect_named(name: str, paths: Paths) -> Dialect:
    dialect = DIALECTS.get(name) or HOSTS[name].dialects[0]
    return HOSTS[dialect.host].as_installed(dialect, paths)


def preview(paths: Paths, settings: Settings, dialect: Dialect, cwd: str) -> dict[str, Any]:
    telos, cap = Telos(paths, settings), dialect.context_cap
    steering = telos.steering_for(dialect)
    delivery = telos.split(steering) if steering else telos.whole(cap, cap.size)
    off = ""
    if not settings.hooks.load_context.enabled:
        off = "`load_context` is disabled in the settings"
    elif Privacy(paths, settings).covers(cwd, os.environ):
        off = "chats here are private, by `private_folders` or HOOKD_PRIVATE"
    skipped_by = steering.skipped_by(cwd) if steering and delivery.rest and not off else ""
    text, prompts = "" if off else delivery.hook.text, 0
    if skipped_by:
        part, rest = instalment(delivery.rest, cap, cap.size - cap.measure(text) - 2)
        text = paragraphs(text, part)
        while rest:
            rest, prompts = instalment(rest, cap, cap.size - 2)[1], prompts + 1
    left_out = [
        {"name": name, "state": "omitted", "hook_bytes": 0, "steering_bytes": 0, "note": why}
        for name, why in delivery.folder.omitted.items()
    ]
    return {
        "host": dialect.name,
        "folder": telos.root,
        "off": off,
        "text": text,
        "size": cap.measure(text),
        "cap": cap.size,
        "unit": cap.unit,
        "steering_file": str(steering.path) if steering and delivery.steering.text else None,
        "steering_skipped_by": skipped_by or None,
        "more_prompts": prompts,
        "files": [_account(note, delivery) for note in delivery.folder.notes] + left_out,
    }


def delay(report: dict[str, Any]) -> str:
    """In words, why part of a preview's TELOS is late. Empty if none is."""
    if not report["more_prompts"]:
        return ""
    return (
        f"Under `{report['steering_skipped_by']}`, custom agents do not load the steering file, so"
        f" the rest of TELOS comes with a chat's first {counted(report['more_prompts'], 'prompt')}"
    )


def _account(note: Note, delivery: Delivery) -> dict[str, Any]:
    in_hook, in_steering = (page.shown.get(note.name, "") for page in delivery[1:])
    if not in_hook and not in_steering:
        state, remark = "named", f"only named: {note.why_only_named or 'no room'}"
    elif delivery.steering.rest_of(delivery.hook.rest_of([note])):
        state, remark = "cut", "cut: no room for the rest"
    else:
        state, remark = "whole", ""
    samples = f"{note.samples} template lines left out" if note.samples else ""
    return {
        "name": note.name,
        "state": state,
        "hook_bytes": len(in_hook.encode()),
        "steering_bytes": len(in_steering.encode()),
        "note": "; ".join(filter(None, (remark, samples))),
    }
