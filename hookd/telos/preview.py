"""What a host would be sent, file by file: for `hookctl context` and `hookctl doctor`."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hookd.config import Settings
from hookd.events import EventKind
from hookd.hosts import DIALECTS, HOSTS
from hookd.hosts.dialect import Dialect
from hookd.paths import Paths
from hookd.store.chats import Privacy
from hookd.support.text import counted
from hookd.telos.bookmarks import Bookmarks
from hookd.telos.compose import Page
from hookd.telos.delivery import Telos
from hookd.telos.folder import Note
from hookd.telos.series import Series

_OBSTACLES = {"no room": "no room", "read-only": "hookd cannot write the record that it needs"}


def names() -> list[str]:
    return list(dict.fromkeys([*HOSTS, *DIALECTS]))


def dialect_named(name: str, paths: Paths) -> Dialect:
    dialect = DIALECTS.get(name) or HOSTS[name].dialects[0]
    return HOSTS[dialect.host].as_installed(dialect, paths)


def preview(paths: Paths, settings: Settings, dialect: Dialect, cwd: str) -> dict[str, Any]:
    telos, cap = Telos(paths, settings), dialect.context_cap
    off = ""
    if not settings.hooks.load_context.enabled:
        off = "`load_context` is disabled in the settings"
    elif Privacy(paths, settings).covers(cwd, os.environ):
        off = "chats here are private, by `private_folders` or HOOKD_PRIVATE"
    steering_file, skipped_by, delivery = None, "", telos.whole(cap, cap.size)
    steering = telos.steering_for(dialect)
    if steering and _can_hold(steering.path, (split := telos.split(steering)).steering):
        if split.steering.text:
            steering_file, skipped_by = str(steering.path), steering.skipped_by(cwd)
        delivery = delivery if skipped_by else split
    if off and steering_file:
        off += f". But no variable can hide the steering file, {steering_file}"
    # Parts need a record of what was sent.
    series = delivery.series if _can_write_in(Bookmarks(paths).folder) else None
    obstacle = "read-only" if delivery.series and not series else "no room"
    first, *later = _parts(series, dialect) if series else [delivery.hook]
    pages, folder = (first, delivery.steering, *later), delivery.folder
    text, texts = ("", []) if off else (first.text, [page.text for page in later])
    sent = [_account(note, pages, obstacle) for note in (series or folder).notes]
    omitted = [_row(n, "omitted", why, folder.cause(n)) for n, why in folder.omitted.items()]
    return {
        "host": dialect.name,
        "folder": telos.root,
        "off": off,
        "text": text,
        "size": cap.measure(text),
        "cap": cap.size,
        "unit": cap.unit,
        "steering_file": steering_file,
        "steering_skipped_by": skipped_by or None,
        "more_prompts": len(texts),
        "later_parts": texts,
        "why_later": _why_later(telos, settings, dialect, skipped_by) if texts else "",
        "files": sent + omitted,
    }


def delay(report: dict[str, Any]) -> str:
    """In words, when and why the rest of a preview's TELOS comes. Empty if none is late."""
    if not (count := report["more_prompts"]):
        return ""
    after_tools = EventKind.POST_TOOL_USE in DIALECTS[report["host"]].context_events
    events = "prompt or tool result" if after_tools else "prompt"
    when = f"one with each {events}" if count > 1 else "with the first prompt"
    return f"{counted(count, 'more part')}, {when}, because {report['why_later']}"


def _can_hold(path: Path, page: Page) -> bool:
    """Whether the steering file has the page, or can be given it."""
    with contextlib.suppress(OSError):
        if not page.text or path.read_bytes() == page.text.encode():
            return True
    return _can_write_in(path.parent) and not path.is_dir()


def _can_write_in(folder: Path) -> bool:
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _parts(series: Series, dialect: Dialect) -> list[Page]:
    """As they are when nothing else wants room. Only a start's cap is ever raised."""
    cap, later_cap = dialect.context_cap, DIALECTS[dialect.name].context_cap
    parts = [series.first(cap, cap.size)]
    while part := series.part_after([each.marks for each in parts], later_cap, later_cap.size):
        if not part.page.text:
            break
        parts.append(part)
    return [part.page for part in parts]


def _why_later(telos: Telos, settings: Settings, dialect: Dialect, skipped_by: str) -> str:
    cap = dialect.context_cap
    too_small = f"a hook carries only {cap.size:,} {cap.unit}"
    if not dialect.loads_steering:
        return too_small
    if skipped_by:
        return f"{too_small}, and under `{skipped_by}` custom agents skip the steering file"
    if settings.private_folders:
        return f"{too_small}, and a steering file would reach the `private_folders` too"
    if not telos.may_steer:
        return f"{too_small}, and `steering` is false"
    if steering := telos.steering_for(dialect):
        return f"{too_small}, and {steering.path} cannot be written"
    return f"{too_small}, and there is no steering file before `hookctl install`"


def _account(note: Note, pages: Sequence[Page], obstacle: str) -> dict[str, Any]:
    """The pages are the hook's, the steering file's, and any later parts."""
    pieces = [page.shown.get(note.name, "") for page in pages]
    if not any(pieces):
        state, remark = "named", f"only named: {note.why_only_named or _OBSTACLES[obstacle]}"
    elif note.is_cut or _length("".join(pieces)) < _length(note.text):
        state, remark = "cut", f"cut: {_OBSTACLES[obstacle]} for the rest"
    else:
        state, remark = "whole", ""
    samples = f"{note.samples} template lines left out" if note.samples else ""
    hook, steering, *later = (len(piece.encode()) for piece in pieces)
    left_out = "" if state == "whole" else "template" if note.why_only_named else obstacle
    row = _row(note.name, state, "; ".join(filter(None, (remark, samples))), left_out)
    return row | {"hook_bytes": hook, "steering_bytes": steering, "later_bytes": sum(later)}


def _row(name: str, state: str, note: str, left_out: str) -> dict[str, Any]:
    sizes = dict.fromkeys(("hook_bytes", "steering_bytes", "later_bytes"), 0)
    return {"name": name, "state": state, **sizes, "note": note, "left_out": left_out}


def _length(text: str) -> int:
    """Without blanks, some of which are lost where a text is divided."""
    return sum(map(len, text.split()))
