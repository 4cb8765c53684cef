"""Fits notes into a fixed amount of room. Every note is either shown or named."""

from collections.abc import Sequence
from typing import NamedTuple

from hookd.hosts.dialect import Cap
from hookd.support.text import encodable
from hookd.telos.folder import Note

_WORTH_SHOWING = 200  # a smaller piece of a file says less than its name
_LEADERS_SHARE = 0.75


class Page(NamedTuple):
    text: str
    shown: dict[str, str]
    """The part of each note that is on the page."""

    def rest_of(self, notes: Sequence[Note]) -> list[Note]:
        rest = [one._replace(text=one.text[len(self.shown.get(one.name, "")) :]) for one in notes]
        return [note._replace(text=note.text.lstrip("\n")) for note in rest if note.text.strip()]


def compose(root: str, notes: Sequence[Note], cap: Cap, room: int, title: str) -> Page:
    """At most `room`, as `cap` measures it."""
    if not notes:
        return Page("", {})
    root = _printable(root)
    header = f"{title}\nThe files are in {root}/"
    whole = {note.name: note.text for note in notes if note.text}
    if sum(map(len, whole.values())) <= room:
        page = _render(header, notes, whole, f"{root}/")
        if cap.measure(page) <= room:
            return Page(page, whole)

    # Full paths while they are cheap, else names within the folder, else only a count.
    prefix: str | None
    for prefix, affordable in ((f"{root}/", room // 5), ("", room * 9 // 10), (None, room)):
        bare = _render(header, notes, {}, prefix)
        if cap.measure(bare) <= affordable:
            shown = _Allotment(notes, cap, prefix).fill(room - cap.measure(bare))
            return Page(_render(header, notes, shown, prefix), shown)
    return Page(cap.cut(f"{len(notes)} TELOS files are in {root}/", room), {})


def _render(header: str, notes: Sequence[Note], shown: dict[str, str], prefix: str | None) -> str:
    parts = [header]
    for note in notes:
        if text := shown.get(note.name):
            parts.append(_section(note, text, prefix, cut=text != note.text))
    if unshown := [note for note in notes if note.name not in shown]:
        if prefix is None:
            parts.append(f"\n\n{len(unshown)} more files in that folder are not shown here.")
        else:
            parts += ["\n\nNot shown here, in that folder:", *(_name(n, prefix) for n in unshown)]
    return "".join(parts)


def _section(note: Note, text: str, prefix: str | None, *, cut: bool) -> str:
    name = _printable(note.name)
    return f"\n\n=== {name} ===\n{text}" + (f"\n[continues in {prefix or ''}{name}]" if cut else "")


def _name(note: Note, prefix: str | None) -> str:
    return "" if prefix is None else f"\n{prefix}{_printable(note.name)}"


def _printable(name: str) -> str:
    return encodable(name).replace("\n", "?")


class _Allotment:
    """Shares room out like water: small notes fill up, and large ones reach the same level."""

    def __init__(self, notes: Sequence[Note], cap: Cap, prefix: str | None) -> None:
        self._notes = [note for note in notes if note.text]
        self._cap = cap
        self._prefix = prefix
        self._needs = {note.name: self._cost(note, note.text) for note in self._notes}
        self._shown: dict[str, str] = {}
        self._spent: dict[str, int] = {}

    def fill(self, room: int) -> dict[str, str]:
        leaders = [note for note in self._notes if note.leads]
        others = [note for note in self._notes if not note.leads]
        others_need = sum(self._needs[note.name] for note in others)
        left = room - self._share(leaders, max(int(room * _LEADERS_SHARE), room - others_need))
        left -= self._share(others, left)
        # Cutting at line ends leaves crumbs, which go to whoever can use them, in order.
        for note in self._notes:
            had = self._spent.get(note.name, 0)
            if had or left >= min(self._needs[note.name], _WORTH_SHOWING):
                left -= self._give(note, had + left) - had
        return self._shown

    def _share(self, notes: list[Note], room: int) -> int:
        """Returns the room spent. Notes are admitted in order, if each can get a useful piece."""
        admitted, promised = [], 0
        for note in notes:
            least = min(self._needs[note.name], _WORTH_SHOWING + self._cost(note, ""))
            if promised + least <= room:
                admitted.append(note)
                promised += least
        admitted.sort(key=lambda note: self._needs[note.name])
        left = room
        for index, note in enumerate(admitted):
            left -= self._give(note, left // (len(admitted) - index))
        return room - left

    def _give(self, note: Note, room: int) -> int:
        text = note.text
        if self._needs[note.name] > room:
            text = self._cap.whole_lines(text, room - self._cost(note, "")).rstrip("\n")
        if len(text) > len(self._shown.get(note.name, "")):
            self._shown[note.name], self._spent[note.name] = text, self._cost(note, text)
        return self._spent.get(note.name, 0)

    def _cost(self, note: Note, text: str) -> int:
        """What showing `text` adds to a page that so far only names the note."""
        section = _section(note, text, self._prefix, cut=text != note.text)
        return self._cap.measure(section) - self._cap.measure(_name(note, self._prefix))
