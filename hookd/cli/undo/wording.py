"""Changes and plans in words, a line for each thing that a person thinks of as one."""

import math
import os
import shlex
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from hookd.errors import HookdError
from hookd.store import history
from hookd.support import timestamps
from hookd.support.text import counted, printable, shortened
from hookd.undo import git_layout
from hookd.undo.records import Change, Reach, Step, StepKind, Turn
from hookd.undo.restore.actions import Action
from hookd.undo.restore.history import History, Selection, runs
from hookd.undo.restore.repositories import Repositories
from hookd.undo.state import State, folders_above, is_at_or_below

T = TypeVar("T", Action, Change)
_MAX_COUNTED_BYTES = 200_000
_MAX_COLUMN = 48
_GIT_FOLDERS = "objects", "lfs", "rebase-merge", "rebase-apply", "sequencer", "reftable"
_REFS = {"refs/heads/": "branch ", "refs/tags/": "tag ", "refs/stash": "stash"}


class Row(NamedTuple):
    verb: str
    name: str
    note: str


class Wording:
    def __init__(self, history: History, repositories: Repositories) -> None:
        self._history, self._git = history, repositories

    def title(self, selection: Selection) -> str:
        if selection.turn is not None:
            return self.turn(self._history.turns[selection.turn])
        if selection.step is not None:
            return self.step(self._history.steps[selection.step])
        if selection.to is not None:
            made = self._history.checkpoints[selection.to][1]
            return f'Agents\' changes since the checkpoint "{selection.to}", {ago(made)}'
        return f"Chat {selection.chat}"

    def turn(self, turn: Turn) -> str:
        prompt = f', "{shortened(printable(turn.prompt), 60)}"' if turn.prompt else ""
        project = self._history.store.root.rpartition("/")[2] or "no project"
        return f"Turn {turn.id}{prompt}, {ago(turn.started)} ({turn.host}, {project})"

    def step(self, step: Step) -> str:
        return f"Step {step.id}, {self.cause(step)}, {ago(step.started)}"

    def cause(self, step: Step) -> str:
        if step.kind is StepKind.AGENT:
            is_command = step.reach in (Reach.FORESEEN, Reach.ANYTHING) and step.subject
            text = step.subject.replace(f"{self._history.store.root}/", "")
            return shortened(printable(step.subject if is_command else f"{step.tool} {text}"), 60)
        if step.kind is StepKind.OUTSIDE:
            return "outside any tool call"
        selection = Selection.of(step)
        keys = ("turn", "step", "chat", "to")
        what = [f"--{k} {value}" for k in keys if (value := getattr(selection, k)) is not None]
        words = ["hookctl", step.kind.value, *(what if step.kind is StepKind.UNDO else ())]
        return " ".join(words) + ("" if step.finished else ", cut short")

    def name(self, path: str, group: list[T]) -> str:
        """For what `gathered` yields."""
        if any(each.path != path for each in group):
            return f"{path}/"
        first = group[0]
        states = (
            (first.current, first.target)
            if isinstance(first, Action)
            else (first.before, first.after)
        )
        folder, name = git_layout.split(path)
        where = "" if folder == ".git" else f" in {folder.removesuffix('/.git')}"
        is_folder = any(state.is_folder for state in states)
        for prefix, kind in _REFS.items():
            if name.startswith(prefix) and not is_folder:
                return f"{kind}{name.removeprefix(prefix)}{where}"
        if name in ("HEAD", "index", "logs/refs/stash"):
            return f"git's {name.replace('logs/refs/stash', 'stash list')}{where}"
        return (path or ".") + "/" * is_folder

    def size(self, path: str, old: State, new: State) -> str:
        """How much differs."""
        name = git_layout.split(path)[1]
        if old.mode != new.mode and old.content == new.content and old.exists and new.exists:
            return f"mode {old.mode & 0o7777:o} to {new.mode & 0o7777:o}"
        if not (old.is_saved_file and new.is_saved_file) or name == "index":
            return ""
        try:
            if name == "HEAD" or name.startswith("refs/"):
                return f"{self._git.value(old)} to {self._git.value(new)}"
            lines = (
                self.diff(path, old, new)[2:] if old.size + new.size < _MAX_COUNTED_BYTES else []
            )
        except (HookdError, OSError):
            lines = []
        added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
        return f"+{added} -{removed}" if lines else f"{old.size:,} to {counted(new.size, 'byte')}"

    def diff(self, path: str, old: State, new: State) -> list[str]:
        read = self._history.store.contents.read
        names = (
            f"{s}/{path.lstrip('/')}" if v.exists else "/dev/null"
            for s, v in (("a", old), ("b", new))
        )
        return history.diff(read(old), read(new), *names)

    def diffs(self, changes: list[Change], max_bytes: float = math.inf) -> Iterator[dict[str, str]]:
        """File by file. Of a larger one there is only a note."""
        for path, group in gathered(changes, self._git.whole(changes)):
            yield from self._diffs(path, group, max_bytes)

    def _diffs(self, path: str, group: list[Change], max_bytes: float) -> Iterator[dict[str, str]]:
        about = {"path": path, "name": self.name(path, group), "note": "", "diff": ""}
        if any(change.path != path for change in group):
            yield about | {"change": group[0].kind}
            return
        for change in group:
            before, after = change.before, change.after
            if why := before.omitted or after.omitted:
                yield about | {"change": change.kind, "note": f"not saved: {why.reason}"}
                continue
            is_read = before.size + after.size <= max_bytes and not git_layout.is_pointer(path)
            lines = self.diff(path, before, after) if is_read else []
            note = "" if lines else self.size(path, before, after)
            yield about | {"change": change.kind, "note": note, "diff": "\n".join(lines)}

    def note(self, action: Action, selection: Selection) -> str:
        if not (source := action.source):
            return action.left
        if action.left:
            why = action.left + self._later_turn(action, selection)
            return "; ".join(filter(None, [why, self._way_out(action, source)]))
        cause = self.cause(step := self._history.steps[source.step])
        if not action.target.exists:
            span = "turn" if selection.turn else "step" if selection.step else ""
            said = f"made in this {span}" if span else f"made by: {cause}"
        elif not action.current.exists:
            said = "deleted" if step.kind is StepKind.OUTSIDE else f"deleted by: {cause}"
        else:
            said = self.size(action.path, action.current, action.target)
        merged = "merged with your later edit" if action.is_merged else ""
        return ", ".join(filter(None, [said, merged, action.warning]))

    def _later_turn(self, action: Action, selection: Selection) -> str:
        last = self._history.store.log.last(action.path)
        step = last and action.is_conflict and self._history.steps.get(last.step)
        is_other = step and step.turn and selection.turn not in (None, step.turn)
        return f" (in turn {step.turn})" if step and is_other else ""

    def _way_out(self, action: Action, source: Change) -> str:
        if action.left.startswith("uncertain"):
            return f"to undo it anyway: hookctl undo --step {source.step}"
        if not source.before.exists or source.before.omitted or source.before.is_folder:
            return ""
        if (name := git_layout.split(action.path)[1]) == "HEAD" or name.startswith("refs/"):
            return f"it was {self._git.value(source.before)}"
        path = shlex.quote(self._spelling(action.path))
        return "" if name else f"old version: hookctl diff --step {source.step} --old {path}"

    def _spelling(self, path: str) -> str:
        """As one would type it in the working directory."""
        real = os.path.join(self._history.store.root, path)
        try:
            relative = os.path.relpath(real)
        except OSError:
            return real
        return real if relative.startswith("../") else "./" * relative.startswith("-") + relative


def net_changes(history: History, git: Repositories, selection: Selection) -> list[Change]:
    """What a diff shows, by path."""
    found = runs(git.meaningful(history.selected(selection)))
    return [change for path in sorted(found) for change in found[path]]


def diff_text(file: dict[str, str]) -> str:
    return file["diff"] or f"{file['change']} {file['name']}  {file['note']}".rstrip()


def lines_of(rows: list[Row], indent: str) -> Iterator[str]:
    names = [row.name.replace("\n", "\\n") for row in rows]
    width = min(max(map(len, names), default=0), _MAX_COLUMN)
    for (verb, _, note), name in zip(rows, names, strict=True):
        yield f"{indent}{verb:7}  {name:{width}}  {note}".rstrip()


def ago(moment: int) -> str:
    return timestamps.ago(time.time() - moment / 1e9)


def gathered(items: Iterable[T], whole: list[str]) -> Iterator[tuple[str, list[T]]]:
    """Under the path that stands for them: a whole repository or its objects are one thing.

    A folder that only holds other listed things is left out.
    """
    groups: dict[str, list[T]] = {}
    for item in items:
        folder, name = git_layout.split(item.path)
        top, slash, _ = name.partition("/")
        path = f"{folder}/{top}" if slash and top in _GIT_FOLDERS else item.path
        path = next((each for each in whole if is_at_or_below(item.path, each)), path)
        groups.setdefault(path, []).append(item)
    parents = {folder for path in groups for folder in folders_above(path)}
    for path, group in groups.items():
        if path not in parents or _says_more(group[0]):
            yield path, group


def _says_more(item: Action | Change) -> bool:
    """Whether a folder's line tells something that the lines of its files do not."""
    if isinstance(item, Change):
        return item.before.exists and (item.after.exists or bool(item.before.omitted))
    is_swap = item.current.exists and item.target.exists and not item.left
    return is_swap or bool(item.warning) or item.left.startswith("not saved")
