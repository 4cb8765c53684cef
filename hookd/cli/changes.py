"""changes, diff."""

import contextlib
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any

import typer

from hookd.cli.options import Json, Limit
from hookd.cli.output import complain, latest, print_json, print_json_array, say
from hookd.cli.selecting import Chat, Files, Folder, Place, Step, To, Turn, say_rows, selection_of
from hookd.errors import HookdError
from hookd.support import timestamps
from hookd.undo import git_layout, notes, records, session
from hookd.undo.records import Change
from hookd.undo.restore.history import History, Selection, runs
from hookd.undo.restore.repositories import Repositories
from hookd.undo.restore.wording import Wording, ago, gathered
from hookd.undo.storage.store import StoreError

app = typer.Typer()

_ROWS_SHOWN = 12


@app.command(epilog="Example: hookctl changes src")
def changes(
    paths: Files = None,
    turn: Turn = None,
    step: Step = None,
    chat: Chat = None,
    to: To = None,
    project: Folder = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List what was changed in this project, by turn and step."""
    place = Place(project, paths)
    selection = selection_of(place, turn, step, chat, to)
    if place.root is None and selection == Selection() and not list(place.shelf.troubles()):
        complain(f"hookctl: {place.why_no_history()}")
        return print_json([]) if as_json else None
    with _reading(place) as history:
        if selection.paths:
            history.check_paths(Selection(selection.paths, step=0))
        listing = _Listing(history, selection)
        steps = list(latest(listing.steps(), (limit or 0) if as_json else limit))
        said = listing.as_json(steps) if as_json else listing.as_lines(steps)
    if as_json:
        print_json_array(said)
        return None
    for line in said or ["Nothing has changed yet."]:
        say(line) if isinstance(line, str) else say_rows(line, "    ")
    for gap in notes.gaps_in(place.paths, place.known_root()):
        complain(f"In this project, {gap}")
    return None


@app.command(epilog="Example: hookctl diff --turn 3 src/cart.py")
def diff(
    paths: Files = None,
    turn: Turn = None,
    step: Step = None,
    chat: Chat = None,
    to: To = None,
    project: Folder = None,
    old: Annotated[bool, typer.Option("--old", help="Print one file as it was before.")] = False,
    as_json: Json = False,
) -> None:
    """Show what the last turn changed, or another selection, line by line."""
    place = Place(project, paths)
    selection = selection_of(place, turn, step, chat, to)
    if old and (len(selection.paths) != 1 or as_json):
        raise typer.BadParameter("--old takes one PATH, and prints its bytes")
    with _reading(place) as history:
        history.check_paths(selection)
        git = Repositories(history.store)
        wording = Wording(history, git)
        for selection in history.latest_turns(selection) if selection.is_default else [selection]:  # noqa: B020
            if found := runs(git.meaningful(history.selected(selection))):
                break
        else:
            raise HookdError("there are no changes to show; see: hookctl changes")
        changed = [change for path in sorted(found) for change in found[path]]
        if old:
            data = _old_version(history, selection.paths[0], found)
        else:
            groups = gathered(changed, git.whole(changed))
            files = [d for path, group in groups for d in _diffs(wording, path, group)]
    if old and sys.stdout.isatty():
        say(data.decode(errors="replace").removesuffix("\n"))
    elif old:
        sys.stdout.buffer.write(data)
    elif as_json:
        print_json({"title": wording.title(selection), "files": files})
    else:
        complain(wording.title(selection))
        for file in files:
            say(file["diff"] or f"{file['change']} {file['name']}  {file['note']}".rstrip())


@contextlib.contextmanager
def _reading(place: Place) -> Iterator[History]:
    with session.opened(place.paths, place.settings, place.known_root()) as project:
        try:
            with session.caught_up(project):
                pass
        except StoreError as error:
            complain(f"hookctl: the latest changes are missing: {error}")
        with project.transaction():
            yield History(project.store)


def _old_version(history: History, path: str, found: dict[str, list[Change]]) -> bytes:
    before = found[path][0].before if path in found else None
    if not before or before.is_folder:
        raise HookdError(f"{path or '.'} is a folder; name a file")
    if before.omitted or not before.exists:
        why = f"was not saved: {before.omitted.reason}" if before.exists else "did not exist then"
        raise HookdError(f"{path} {why}")
    return history.store.contents.read(before)


def _diffs(wording: Wording, path: str, group: list[Change]) -> Iterator[dict[str, str]]:
    if any(change.path != path for change in group):
        yield {"path": path, "name": f"{path}/", "change": group[0].kind, "note": "", "diff": ""}
        return
    for change in group:
        before, after = change.before, change.after
        why = before.omitted or after.omitted
        is_text = not (
            why or git_layout.split(path)[1] in ("HEAD", "index") or ".git/refs/" in path
        )
        lines = wording.diff(path, before, after) if is_text else []
        note = (
            f"not saved: {why.reason}"
            if why
            else ""
            if lines
            else wording.size(path, before, after)
        )
        about = {"path": path, "name": wording.name(path, before, after), "change": change.kind}
        yield about | {"note": note, "diff": "\n".join(lines)}


_Listed = tuple[records.Step, list[tuple[str, list[Change]]]]


class _Listing:
    def __init__(self, history: History, selection: Selection) -> None:
        self._history, self._selection = history, selection
        self._git = Repositories(history.store)
        self._wording = Wording(history, self._git)

    def steps(self) -> Iterator[_Listed]:
        by_step = sorted(self._history.selected(self._selection), key=lambda each: each.step)
        for step, found in groupby(by_step, lambda each: each.step):
            changed = sorted(self._git.meaningful(list(found)), key=lambda each: each.path)
            if groups := list(gathered(changed, self._git.whole(changed))):
                yield self._history.steps[step], groups

    def as_json(self, steps: list[_Listed]) -> list[Any]:
        return [
            self._about(step) | {"changes": [self._entry(*g) for g in gs]} for step, gs in steps
        ]

    def as_lines(self, steps: list[_Listed]) -> list[Any]:
        lines: list[Any] = []
        checkpoints = [(made, name) for name, (_, made) in self._history.checkpoints.items()]
        turn = 0
        for step, groups in steps:
            while checkpoints and checkpoints[0][0] < step.started:
                lines.append(f"Checkpoint {checkpoints[0][1]}, {ago(checkpoints.pop(0)[0])}")
            if step.turn and step.turn != turn:
                heading = self._wording.turn(self._history.turns[step.turn])
                lines.append(f"{heading}, chat {step.chat}")
            turn, cause = step.turn, self._wording.cause(step)
            partial = " (partial: the project was not yet saved in full)" * step.partial
            lines.append(
                f"  step {step.id}  {cause}{partial}"
                if turn
                else f"Step {step.id}, {cause}, {ago(step.started)}"
            )
            shown = groups[: _ROWS_SHOWN if self._selection == Selection() else None]
            lines.append([self._row(*group) for group in shown])
            if more := len(groups) - len(shown):
                lines.append(f"    and {more:,} more; --step {step.id} lists all")
        return lines + [f"Checkpoint {name}, {ago(made)}" for made, name in checkpoints]

    def _about(self, step: records.Step) -> dict[str, Any]:
        turn = self._history.turns.get(step.turn)
        return {
            "step": step.id,
            "cause": step.kind.value,
            "timestamp": timestamps.iso(step.started / 1e9),
            "turn": turn and turn.id,
            "session_id": turn and turn.chat,
            "host": turn and turn.host,
            "prompt": turn and turn.prompt,
            "call_id": turn and step.call_id,
            "tool": turn and step.tool,
            "command": turn and step.subject,
            "partial": step.partial,
        }

    def _entry(self, path: str, group: list[Change]) -> dict[str, Any]:
        change = group[0]
        why = change.before.omitted or (not change.after.is_folder and change.after.omitted)
        return {
            "path": path,
            "change": change.kind,
            "uncertain": bool(change.doubt(self._history.steps[change.step])),
            "undone": any(map(self._history.is_undone, group)),
            "not_saved": why.reason if why else None,
        }

    def _row(self, path: str, group: list[Change]) -> tuple[str, str, str]:
        entry, (before, after) = self._entry(path, group), (group[0].before, group[-1].after)
        is_one = all(change.path == path for change in group)
        doubt = group[0].doubt(self._history.steps[group[0].step])
        notes = (
            self._wording.size(path, before, after) if is_one else "",
            entry["not_saved"] and f"not saved: {entry['not_saved']}",
            doubt and f"uncertain: {doubt}",
            "undone" * entry["undone"],
        )
        name = self._wording.name(path, before, after) if is_one else f"{path}/"
        return entry["change"], name, ", ".join(filter(None, notes))
