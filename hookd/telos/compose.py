"""Fits notes into a fixed amount of room. Every note is either shown or named."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from hookd.hosts.dialect import Cap
from hookd.support.text import encodable
from hookd.telos.allotment import Allotment
from hookd.telos.folder import Note


class Page(NamedTuple):
    text: str
    shown: dict[str, str]
    """The part of each note that is on the page."""

    def rest_of(self, notes: Sequence[Note]) -> list[Note]:
        rest = [one._replace(text=one.text[len(self.shown.get(one.name, "")) :]) for one in notes]
        return [note._replace(text=note.text.lstrip("\n")) for note in rest if note.text.strip()]


NOTHING = Page("", {})


def compose(
    root: str,
    notes: Sequence[Note],
    cap: Cap,
    room: int,
    title: str,
    allot: Callable[[Allotment, int], dict[str, str]] = Allotment.shared,
) -> Page:
    """At most `room`, as `cap` measures it."""
    if not notes:
        return NOTHING
    root = spelt(root)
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
            allotment = Allotment(notes, cap, partial(_cost, cap, prefix))
            shown = allot(allotment, room - cap.measure(bare))
            return Page(_render(header, notes, shown, prefix), shown)
    return Page(cap.cut(f"{len(notes)} TELOS files are in {root}/", room), {})


def section(note: Note, text: str, prefix: str | None, remark: str = "") -> str:
    """`text` is the note's, or its start. `prefix` makes a path of the note's name."""
    name, is_cut = spelt(note.name), note.is_cut or text != note.text
    ending = f"\n[continues in {prefix or ''}{name}]" if is_cut else ""
    return f"\n\n=== {name}{remark} ===\n{text}{ending}"


def spelt(name: str) -> str:
    return encodable(name).replace("\n", "?")


def _render(header: str, notes: Sequence[Note], shown: dict[str, str], prefix: str | None) -> str:
    parts = [header]
    for note in notes:
        if text := shown.get(note.name):
            parts.append(section(note, text, prefix))
    if unshown := [note for note in notes if note.name not in shown]:
        if prefix is None:
            parts.append(f"\n\n{len(unshown)} more files in that folder are not shown here.")
        else:
            parts += ["\n\nNot shown here, in that folder:", *(_name(n, prefix) for n in unshown)]
    return "".join(parts)


def _name(note: Note, prefix: str | None) -> str:
    return "" if prefix is None else f"\n{prefix}{spelt(note.name)}"


def _cost(cap: Cap, prefix: str | None, note: Note, text: str) -> int:
    """What showing `text` adds to a page that so far only names the note."""
    return cap.measure(section(note, text, prefix)) - cap.measure(_name(note, prefix))
