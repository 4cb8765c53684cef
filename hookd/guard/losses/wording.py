"""A loss in words: "would discard your uncommitted changes in b.py (+40 lines)"."""

import contextlib
import os

from hookd.errors import HookdError
from hookd.guard.losses.loss import Item, Loss
from hookd.paths import from_home, is_within
from hookd.store.custody import Custody
from hookd.support.text import counted, printable, shortened

_NAMED = 3
_MAY_BE_A_SAMPLE = 20
Lines = dict[str, str]
"""By path: how many lines have changed, in words."""


class Wording:
    def __init__(self, project: str, home: str) -> None:
        self._project, self._home = project and os.path.realpath(project), os.path.realpath(home)

    def stake(self, verb: str, loss: Loss, answer: list[Custody], known: Lines) -> str:
        """Someone else's work is what matters, so the chat's own is named only if that is all."""
        is_own = bool(answer) and all(each.is_own for each in answer)
        own = {item for item, custody in zip(loss.items, answer, strict=False) if custody.is_own}
        items = [item for item in loss.items if is_own or item not in own]
        changed = _changed(items)
        changed_paths = set(changed)
        whole = [item.path for item in items if item.path not in changed_paths]
        whose, parts = "this chat's" if is_own else "your", []
        if changed:
            lines = known | _lines(loss, [path for path in changed[:_NAMED] if path not in known])
            named = [self._name(path) + lines[path] for path in changed[:_NAMED]]
            parts.append(f"{whose} uncommitted changes in {_some(named, len(changed))}")
        if whole:
            named = [self._name(path) for path in whole[:_NAMED]]
            parts.append(f"{whose} {_some(named, len(whole))}")
        if loss.history:
            named = [shortened(printable(each), 80) for each in loss.history]
            parts.append(f"{_some(named, len(named))}, which nothing else holds")
        gaps = sorted((each for each in answer if each.unsaved), key=lambda c: c.unsaved_is_own)
        gap = "".join(f"; undo has no copy of {self._gap(each)}" for each in gaps[:1])
        return f"would {verb} {', and '.join(parts)}{gap}"

    def _gap(self, custody: Custody) -> str:
        return f"{self._name(os.fsdecode(custody.unsaved))} ({custody.why})"

    def _name(self, path: str) -> str:
        slash = "/" * os.path.isdir(path)
        if self._project and is_within(path, self._project):
            path = os.path.relpath(path, self._project)
        else:
            path = from_home(path, self._home)
        return shortened(printable(path), 80) + slash


def likely_lines(loss: Loss) -> Lines:
    """Of the files that are likely to be named, before it is known whose they are."""
    return _lines(loss, _changed(loss.items)[:_NAMED])


def _changed(items: list[Item]) -> list[str]:
    return [item.path for item in items if any(base.strip("0") for base in item.bases)]


def _lines(loss: Loss, paths: list[str]) -> Lines:
    found = dict.fromkeys(paths, "")
    if not (paths and loss.repository):
        return found
    with contextlib.suppress(HookdError):  # The names say enough.
        for path, added, removed in loss.repository.changed_lines(paths, staged=loss.staged):
            if added and removed:
                found[path] = f" (+{added:,} -{removed:,} lines)"
            elif added or removed:
                found[path] = f" ({'+' if added else '-'}{counted(added or removed, 'line')})"
    return found


def _some(names: list[str], count: int) -> str:
    more = "many" if count >= _MAY_BE_A_SAMPLE else count - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {more} more" if count > _NAMED else "")
