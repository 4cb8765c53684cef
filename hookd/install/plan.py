"""A list of changes to files that can be shown, applied, and later taken back."""

import contextlib
import difflib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from hookd import files
from hookd.errors import DocumentError, describe
from hookd.install.entries import Document
from hookd.install.jsonfile import JsonFile
from hookd.paths import Paths


class Receipt(Struct):
    """What `uninstall` needs to know about earlier installs."""

    originals: dict[str, str | None] = field(default_factory=dict)
    """For each file that was changed, the copy from before; None if hookd created the file."""
    default_agent_before: Any = None
    v: int = 1

    @classmethod
    def load(cls, paths: Paths) -> "Receipt":
        try:
            return msgspec.json.decode(paths.receipt.read_bytes(), type=cls)
        except (OSError, ValueError, msgspec.DecodeError):
            return cls()  # hookd's entries can still be told by their command


class Change(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes | None

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self) -> Iterator[str]:
        before, after = ((d or b"").decode(errors="replace").splitlines() for d in self[1:])
        old, new = (
            str(self.path) if d is not None else "/dev/null" for d in (self.before, self.after)
        )
        return difflib.unified_diff(before, after, old, new, lineterm="")


class Plan:
    def __init__(self, paths: Paths, *, undoing: bool = False) -> None:
        self.paths = paths
        self._undoing = undoing
        self.receipt = Receipt.load(paths)
        self.changes: list[Change] = []
        self.errors: list[str] = []
        """Files that were left alone, and why."""

    def put(self, path: Path, data: bytes | None) -> None:
        """Plan the whole content of a file; None removes it."""
        before = path.read_bytes() if path.is_file() else None
        if before != data:
            self.changes.append(Change(path, before, data))

    def edit(self, path: Path, change: Callable[[Document], Document]) -> None:
        try:
            file = JsonFile(path)
            self.put(path, file.render(change(file.document)))
        except DocumentError as error:
            self.errors.append(f"{error}. It was left alone.")

    def take_back(self, path: Path, undo: Callable[[Document], Document], bare: Document) -> None:
        """Undo an edit. Our own file goes if it is `bare` again; the user's gets its bytes back."""
        try:
            file = JsonFile(path)
        except DocumentError as error:
            if str(path) in self.receipt.originals:
                self.errors.append(f"{error}. It was left alone.")
            return
        left = undo(file.document)
        if left == file.document:
            return
        original = self.receipt.originals.get(str(path))
        if original is None and left == bare and not path.is_symlink():
            self.put(path, None)
        else:
            self.put(path, _bytes_if_same(original, left) or file.render(left))

    def apply(self) -> Iterator[Change]:
        """Make the changes, yielding each when it is made. A failure spares the others."""
        for change in self.changes:
            try:
                self._apply(change)
            except OSError as error:
                self.errors.append(f"cannot {change.verb} {change.path}: {describe(error)}")
            else:
                yield change

    def _apply(self, change: Change) -> None:
        copy = None
        if change.before is not None and change.path != self.paths.steering:
            stamp = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
            name = f"{change.path.parent.name.lstrip('.')}-{change.path.name}"
            copy = self.paths.install_backups / f"{name}.{stamp}.{time.time_ns() % 10**9:09}Z.bak"
            files.write_atomic(copy, change.before)
        if not self._undoing:
            self.receipt.originals.setdefault(str(change.path), str(copy) if copy else None)
            self._save_receipt()  # first, so that an interrupted install can be undone
        if change.after is None:
            change.path.unlink()
        else:
            files.replace_users_file(change.path, change.after)
        if self._undoing and self.receipt.originals.pop(str(change.path), "") != "":
            self._save_receipt()

    def _save_receipt(self) -> None:
        files.write_atomic(self.paths.receipt, msgspec.json.encode(self.receipt))


def _bytes_if_same(copy: str | None, document: Document) -> bytes | None:
    """The copy from before the install, unless the user has changed something since."""
    with contextlib.suppress(DocumentError):
        if copy and _pruned((file := JsonFile(Path(copy))).document) == _pruned(document):
            return file.original
    return None


def _pruned(node: object) -> object:
    """Without empty lists and objects, which removing our entries cannot tell from its own."""
    if not isinstance(node, dict):
        return node
    kept = {key: _pruned(value) for key, value in node.items()}
    return {key: value for key, value in kept.items() if value not in ({}, [], None)}
