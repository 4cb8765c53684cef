"""How much of each note goes on a page that cannot hold them all."""

from collections.abc import Callable, Sequence

from hookd.hosts.dialect import Cap
from hookd.telos.folder import Note

_WORTH_SHOWING = 200  # a smaller piece of a file says less than its name
_LEADERS_SHARE = 0.75


class Allotment:
    """Its two methods return the part of each note that is shown."""

    def __init__(self, notes: Sequence[Note], cap: Cap, cost: Callable[[Note, str], int]) -> None:
        """`cost` is what showing that much of a note adds to the page."""
        self._notes = [note for note in notes if note.text]
        self._cap = cap
        self._cost = cost
        self._needs = {note.name: cost(note, note.text) for note in self._notes}
        self._shown: dict[str, str] = {}
        self._spent: dict[str, int] = {}

    def shared(self, room: int) -> dict[str, str]:
        """Like water: small notes fill up, and large ones reach the same level."""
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

    def in_order(self, room: int) -> dict[str, str]:
        """For one page of several. Only a note that no such page can hold is cut."""
        left, held, huge = room, 0, list[Note]()
        for note in self._notes:
            if (needs := self._needs[note.name]) > room:
                huge.append(note)
                held = held or int(left * _LEADERS_SHARE)
            elif needs <= (left if note.leads else left - held):
                left -= self._give(note, needs)
        for note in huge:
            if left >= _WORTH_SHOWING + self._cost(note, ""):
                left -= self._give(note, left)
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
