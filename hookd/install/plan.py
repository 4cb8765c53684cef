"""A list of changes to files that can be shown, applied, and later taken back."""

import contextlib
import difflib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict

from hookd.errors import DocumentError, HookdError
from hookd.hosts import entries
from hookd.hosts.host import Edit
from hookd.hosts.registration import JsonObject, Registration
from hookd.paths import Paths
from hookd.support import files
from hookd.support.jsonfile import JsonFile

_CUT_SHORT = "No hook is lost, but some may fire twice until you mend that and run this again."


class Receipt(Struct):
    """What `uninstall` needs to know about earlier installs."""

    originals: dict[str, str | None] = field(default_factory=dict)
    """For each file that was changed, the copy from before; None if hookd created the file."""
    hosts: dict[str, str] = field(default_factory=dict)
    """Whose settings each file is: a variable that moved them may be unset by `uninstall`."""
    folders: list[str] = field(default_factory=list)
    """Those that hookd created for the files."""
    default_agent_before: Any = None
    agent_base: JsonObject | None = None
    """What hookd's agent was last given of the built-in one. The rest of it is the user's."""
    v: int = 1

    @classmethod
    def load(cls, paths: Paths) -> "Receipt":
        try:
            return msgspec.convert(json.loads(paths.receipt.read_bytes()), cls)
        except (OSError, ValueError, msgspec.DecodeError):
            return cls()  # hookd's entries can still be told by their command


class FileEdit(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes | None
    is_users: bool
    """False for a file that the daemon too writes and removes."""
    undoes: bool
    """It takes back what an install did, so the receipt forgets the file."""
    is_move: bool = False
    mode: int = 0o600
    """For a file that it creates."""

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self) -> Iterator[str]:
        before, after = ((d or b"").decode(errors="replace").splitlines() for d in self[1:3])
        old, new = ("/dev/null" if data is None else str(self.path) for data in self[1:3])
        return difflib.unified_diff(before, after, old, new, lineterm="")


class Plan:
    def __init__(self, paths: Paths, *, undoing: bool = False) -> None:
        self.paths = paths
        self.shim = paths.shim
        self._undoing = undoing
        self.receipt = Receipt.load(paths)
        self.changes: list[FileEdit] = []
        self._edited: dict[Path, JsonObject] = {}
        self._moved: dict[Path, bytes | None] = {}
        self.is_cut_short = False
        """A move has failed."""
        self.errors: list[str] = []
        """Files that were left alone, and why."""

    def put(
        self, path: Path, data: bytes | None, *, is_users: bool = True, undoes: bool = False
    ) -> None:
        """Plan the whole content of a file; None removes it."""
        self.changes = [change for change in self.changes if change.is_move or change.path != path]
        if (before := self._content_after_moves(path)) != data:
            self.changes.append(FileEdit(path, before, data, is_users, undoes or self._undoing))

    def move(self, file: JsonFile, data: bytes | None, mode: int = 0o600) -> None:
        """Plan a step in moving hooks from file to file, before any other change.

        If one fails, nothing after it is done: a hook leaves one file only once it is in the other.
        """
        if data != file.original:
            is_users = file.path != self.paths.imported
            self.changes.append(
                FileEdit(file.path, file.original, data, is_users, False, True, mode)
            )
            self._moved[file.path] = data

    @property
    def shown(self) -> list[FileEdit]:
        """The changes, but for hookd's own bookkeeping."""
        return [change for change in self.changes if change.path != self.paths.imported]

    def register(self, registration: Registration) -> None:
        path = registration.path
        if not registration.text:
            self.edit(path, lambda document: entries.with_hookd(document, registration))
        elif os.path.lexists(path) and not entries.mentions_shim(path):
            self._leave_alone(DocumentError(f"{path} is not hookd's; rename it"))
        else:
            self.put(path, registration.text.encode())

    def unregister(self, registration: Registration) -> None:
        if not registration.text:
            self.take_back(registration.path, entries.without_hookd, registration.skeleton)
        elif entries.mentions_shim(registration.path):
            self.put(registration.path, None)
        else:
            self._forget(registration.path)

    def edit(self, path: Path, change: Edit) -> None:
        """A second edit of a file builds on the first."""
        try:
            file = JsonFile(path)
            self._edited[path] = change(self._edited.get(path, file.document))
            self.put(path, file.render(self._edited[path]))
        except DocumentError as error:
            self._leave_alone(error)

    def take_back(self, path: Path, undo: Edit, bare: JsonObject) -> None:
        """Undo an edit. Our own file goes if it is `bare` again; the user's gets its bytes back."""
        try:
            file = JsonFile(path)
        except DocumentError as error:
            if str(path) in self.receipt.originals or entries.mentions_shim(path):
                self._leave_alone(error)
            return
        document = json.loads(moved) if (moved := self._moved.get(path)) else file.document
        left = undo(document)
        if left == document:
            self._forget(path)  # the user has taken our entries out
            return
        original = self.receipt.originals.get(str(path))
        if original is None and left == bare and not path.is_symlink():
            self.put(path, None, undoes=True)
        else:
            same = _bytes_if_same(original, left)
            self.put(path, file.render(left) if same is None else same, undoes=True)

    def apply(self) -> Iterator[FileEdit]:
        """Make the changes, yielding each when it is made. Only a failed move stops the others."""
        for change in self.changes:
            try:
                self._apply(change)
            except (OSError, HookdError) as error:
                why = getattr(error, "strerror", None) or error
                self.errors.append(f"cannot {change.verb} {change.path}: {why}")
                if change.is_move:
                    self.errors.append(_CUT_SHORT)
                    self.is_cut_short = True
                    return
            else:
                if change in self.shown:
                    yield change
        undid = self._undoing or any(change.undoes for change in self.changes)
        if undid and self.paths.receipt.exists():
            self._remove_empty_folders()
            self._save_receipt()

    def _apply(self, change: FileEdit) -> None:
        path, before, _, is_users, undoes, is_move, mode = change
        # Agents rewrite their settings, and may have done so while a question was waiting.
        if is_users and _content(path) not in (before, change.after):
            raise HookdError("another program has just changed it; run this again")
        copy = self._back_up(path, before) if is_users and before is not None else None
        if not (undoes or is_move):
            self.receipt.originals.setdefault(str(path), copy)
            self.receipt.folders += [str(each) for each in path.parents if not each.exists()]
            self._save_receipt()  # first, so that an interrupted install can be undone
        if change.after is None:
            path.unlink(missing_ok=True)
        else:
            files.replace_users_file(path, change.after, mode=mode)
        if undoes:
            self._forget(path)

    def _content_after_moves(self, path: Path) -> bytes | None:
        return self._moved[path] if path in self._moved else _content(path)

    def _back_up(self, path: Path, content: bytes) -> str:
        files.write_atomic(copy := backup_path(self.paths, path), content)
        return str(copy)

    def _leave_alone(self, error: DocumentError) -> None:
        if (message := f"{error}. It was left alone.") not in self.errors:
            self.errors.append(message)

    def _forget(self, path: Path) -> None:
        self.receipt.originals.pop(str(path), None)
        self.receipt.hosts.pop(str(path), None)

    def _remove_empty_folders(self) -> None:
        deepest_first = sorted(set(self.receipt.folders), reverse=True)
        for folder in deepest_first:
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        self.receipt.folders = list(filter(os.path.exists, deepest_first))

    def _save_receipt(self) -> None:
        # Not msgspec, which refuses a path that is not UTF-8.
        data = json.dumps(asdict(self.receipt), indent=2).encode()
        files.write_atomic(self.paths.receipt, data)


def backup_path(paths: Paths, path: Path) -> Path:
    stamp = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
    name = f"{path.parent.name.lstrip('.')}-{path.name}"
    return paths.install_backups / f"{name}.{stamp}.{time.time_ns() % 10**9:09}Z.bak"


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _bytes_if_same(copy: str | None, document: JsonObject) -> bytes | None:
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
