"""Small files in which undo leaves word for the daemon, which then need not wait for the worker."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hookd.paths import Paths
from hookd.store.approvals import fingerprint
from hookd.support import files
from hookd.support.text import printable, shortened

_NAMES_TOLD = 8


def tell_gaps(paths: Paths, root: str, gaps: list[str]) -> None:
    """Say what is not covered in a project now."""
    path = _note(paths, "gaps", root)
    if gaps != gaps_in(paths, root):
        _write(path, {"project": root, "gaps": gaps} if gaps else {})


def gaps_in(paths: Paths, root: str) -> list[str]:
    return list(_read(_note(paths, "gaps", root)).get("gaps", ()))


def all_gaps(paths: Paths) -> list[dict[str, Any]]:
    return list(filter(None, map(_read, sorted(paths.undo_notes.glob("gaps-*")))))


def tell_chat(paths: Paths, chat: str, verb: str, names: Iterable[str]) -> None:
    """Note that `verb`, undo or redo, has changed these files. The one cancels the other."""
    path = _note(paths, "chat", chat)
    pending = _read(path)
    for name in names:
        if pending.setdefault(name, verb) != verb:
            del pending[name]
    _write(path, pending)


def take_news(paths: Paths, chat: str) -> str:
    """The line for the chat's agent, once."""
    path = _note(paths, "chat", chat)
    pending, told = _read(path), []
    _write(path, {})
    for verb, what in (("undo", "took back"), ("redo", "restored")):
        if names := [name for name, by in pending.items() if by == verb]:
            told.append(f"the user {what} your changes to {some_of(names, _NAMES_TOLD)}")
    return f"hookd: {'; '.join(told)}. Look at the files before you go on." if told else ""


def some_of(names: list[str], count: int) -> str:
    shown = ", ".join(shortened(printable(name or "."), 80) for name in names[:count])
    return shown + (f" and {len(names) - count:,} more" if len(names) > count else "")


def expire(paths: Paths, before: float) -> None:
    for path in paths.undo_notes.glob("chat-*"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < before:
                path.unlink()


def _note(paths: Paths, kind: str, about: str) -> Path:
    return paths.undo_notes / f"{kind}-{fingerprint(ascii(about))}"


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _write(path: Path, note: dict[str, Any]) -> None:
    with contextlib.suppress(OSError):  # a full disk is reported as such
        if note:
            files.write_atomic(path, json.dumps(note).encode(), durable=False)
        else:
            path.unlink()
