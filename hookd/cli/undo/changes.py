"""changes."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import typer

from hookd.cli.options import Json, Limit
from hookd.cli.output import complain, latest, print_json_array, say
from hookd.cli.undo.place import Chat, Files, Folder, Place, Step, To, Turn
from hookd.cli.undo.wording import Row, Wording, ago, gathered, lines_of
from hookd.support import timestamps
from hookd.undo import notes, records
from hookd.undo.records import Change
from hookd.undo.restore.history import History, Selection
from hookd.undo.restore.repositories import Repositories

app = typer.Typer()

_ROWS_SHOWN = 12
_Listed = tuple[records.Step, dict[str, list[Change]]]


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
    selection = place.select(turn, step, chat, to)
    if place.root is None and selection == Selection() and not list(place.stores.troubles()):
        complain(f"hookctl: {place.why_no_history()}")
        if as_json:
            print_json_array([])
        return
    with place.read() as history:
        listing = _Listing(history, history.known(selection))
        steps = list(latest(listing.steps(), (limit or 0) if as_json else limit))
        found = [listing.as_json(*each) for each in steps if as_json]
        lines = [] if as_json else list(listing.lines(steps))
    if as_json:
        print_json_array(found)
        return
    say("\n".join(lines) or "Nothing has changed yet.")
    for gap in notes.gaps_in(place.paths, place.known_root()):
        complain(f"In this project, {gap}")


class _Listing:
    def __init__(self, history: History, selection: Selection) -> None:
        self._history, self._selection = history, selection
        self._git = Repositories(history.store)
        self._wording = Wording(history, self._git)

    def steps(self) -> Iterator[_Listed]:
        by_step = sorted(self._history.selected(self._selection), key=lambda each: each.step)
        for step, found in groupby(by_step, lambda each: each.step):
            changed = sorted(self._git.meaningful(list(found)), key=lambda each: each.path)
            if groups := dict(gathered(changed, self._git.whole(changed))):
                yield self._history.steps[step], groups

    def lines(self, steps: list[_Listed]) -> Iterator[str]:
        checkpoints = [(made, name) for name, (_, made) in self._history.checkpoints.items()]
        turn = 0
        for step, groups in steps:
            while checkpoints and checkpoints[0][0] < step.started:
                yield _checkpoint(*checkpoints.pop(0))
            if step.turn and step.turn != turn:
                yield f"{self._wording.turn(self._history.turns[step.turn])}, chat {step.chat}"
            turn, cause = step.turn, self._wording.cause(step)
            partial = " (partial: the project was not yet saved in full)" * step.partial
            yield f"  step {step.id}  {cause}{partial}" if turn else self._wording.step(step)
            shown = list(groups.items())[: _ROWS_SHOWN if self._selection == Selection() else None]
            yield from lines_of([self._row(step, *group) for group in shown], "    ")
            if more := len(groups) - len(shown):
                yield f"    and {more:,} more; --step {step.id} lists all"
        yield from (_checkpoint(*each) for each in checkpoints)

    def as_json(self, step: records.Step, groups: dict[str, list[Change]]) -> dict[str, Any]:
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
            "changes": [
                {
                    "path": path,
                    "change": group[0].kind,
                    "uncertain": bool(group[0].doubt(step)),
                    "undone": any(map(self._history.is_undone, group)),
                    "not_saved": _why_not_saved(group[0]) or None,
                }
                for path, group in groups.items()
            ],
        }

    def _row(self, step: records.Step, path: str, group: list[Change]) -> Row:
        first, last = group[0], group[-1]
        why, doubt = _why_not_saved(first), first.doubt(step)
        said = (
            self._wording.size(path, first.before, last.after) if first.path == last.path else "",
            why and f"not saved: {why}",
            doubt and f"uncertain: {doubt}",
            "undone" * any(map(self._history.is_undone, group)),
        )
        return Row(first.kind, self._wording.name(path, group), ", ".join(filter(None, said)))


def _checkpoint(made: int, name: str) -> str:
    return f"Checkpoint {name}, {ago(made)}"


def _why_not_saved(change: Change) -> str:
    why = change.before.omitted or (not change.after.is_folder and change.after.omitted)
    return why.reason if why else ""
