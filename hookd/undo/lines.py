"""How many lines a turn added and removed, counted as `git diff --numstat` would."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from hookd.undo.records import Change
from hookd.undo.state import ABSENT, State
from hookd.undo.storage.contents import Contents, DamagedCopy
from hookd.undo.tracking.tracker import Enough

Lines = tuple[int, int]
"""Added, and removed."""
_MAX_COMPARED = 8000  # lines; memory grows with the square of this
_SNIFFED_BYTES = 8000  # in which git looks for a NUL
_REMEMBERED = 2000


class LineCounter:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._known: dict[tuple[State, State], Lines | None] = {}

    def count(self, changes: Iterable[Change], enough: Enough) -> Lines | None:
        """None if a file cannot be compared, or not in time. A second try goes on from there."""
        added = removed = 0
        for edit in _net(changes):
            if edit not in self._known:
                if enough():
                    return None
                if len(self._known) >= _REMEMBERED:
                    del self._known[next(iter(self._known))]
                self._known[edit] = self._compare(*edit)
            if (lines := self._known[edit]) is None:
                return None
            added, removed = added + lines[0], removed + lines[1]
        return added, removed

    def _compare(self, before: State, after: State) -> Lines | None:
        if before.omitted or after.omitted:
            return None
        try:
            old, new = (next(self._contents.chunks(each), b"") for each in (before, after))
        except DamagedCopy:
            return None
        if b"\0" in old[:_SNIFFED_BYTES] + new[:_SNIFFED_BYTES]:
            return 0, 0
        return (
            changed_lines(old, new) if (len(old), len(new)) == (before.size, after.size) else None
        )


def _net(changes: Iterable[Change]) -> list[tuple[State, State]]:
    """Each file's first and last version, but for others' edits in between and for plain moves."""
    by_path: dict[str, list[tuple[State, State]]] = {}
    for change in sorted(changes, key=lambda each: each.id):
        before, after = (ABSENT if s.is_folder else s for s in (change.before, change.after))
        edits = by_path.setdefault(change.path, [])
        if edits and edits[-1][1] == before:
            before = edits.pop()[0]
        edits.append((before, after))
    net = Counter(edit for edits in by_path.values() for edit in edits if edit[0] != edit[1])
    return list(
        (net - Counter({(b, a): n for (a, b), n in net.items() if ABSENT in (a, b)})).elements()
    )


def changed_lines(old: bytes, new: bytes) -> Lines | None:
    """By the shortest diff. None if too many lines would have to be compared."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    kept = _in_common(before, after)
    return None if kept is None else (len(after) - kept, len(before) - kept)


def _in_common(first: list[bytes], second: list[bytes]) -> int | None:
    """The length of the longest common subsequence, with a row of its table in one integer.

    difflib takes seconds over files that this does in milliseconds, and may find a longer diff.
    """
    shared, ends = set(first) & set(second), 0
    first, second = ([line for line in each if line in shared] for each in (first, second))
    for _ in range(2):  # what they start with, and then what they end with
        same = sum(takewhile(bool, map(bytes.__eq__, first, second)))
        first, second, ends = first[same:][::-1], second[same:][::-1], ends + same
    if max(len(first), len(second)) > _MAX_COMPARED:
        return None
    places: dict[bytes, int] = {}
    for place, line in enumerate(first):
        places[line] = places.get(line, 0) | 1 << place
    row = full = (1 << len(first)) - 1
    for line in second:
        matches = row & places.get(line, 0)
        row = ((row + matches) | (row - matches)) & full
    return ends + len(first) - row.bit_count()
