"""How the TELOS text reaches an agent: through the hook, and Kiro's steering file."""

from typing import NamedTuple

from hookd.config import Settings
from hookd.hosts import kiro
from hookd.hosts.dialect import Cap, Dialect
from hookd.paths import Paths
from hookd.support import files
from hookd.telos.compose import Page, compose
from hookd.telos.folder import Folder, FolderReader

_TITLE = "# TELOS: the user's own notes on their mission, goals and work"
_STEERING_TITLE = """\
---
inclusion: always
---
<!-- Written by hookd, which overwrites edits. -->
# TELOS, continued: more of the user's own notes"""
# With a steering file the hook's part is fixed, so that the two never overlap, whichever engine
# asks and whatever else shares the hook's output.
_ROOM_BESIDE_STEERING = 2200
_BYTES = Cap(0, "bytes")
_NOTHING = Page("", {})


class Delivery(NamedTuple):
    folder: Folder
    hook: Page
    steering: Page


class Telos:
    """The TELOS folder under one set of settings. Reads the disk, so keep it off the event loop."""

    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._paths = paths
        self._settings = settings.hooks.load_context
        # The steering file reaches every chat, so it cannot be kept from a private folder's.
        self.may_steer = (
            self._settings.enabled and self._settings.steering and not settings.private_folders
        )
        self.root = str(settings.telos_folder(paths))
        self.reader = FolderReader(self.root, self._settings)
        self._folder: Folder | None = None
        self._pages: dict[tuple[Cap, int] | None, tuple[Page, Page]] = {}
        self._written: tuple[Page, files.Stamp | None] | None = None

    def steers(self) -> bool:
        return self.may_steer and self._paths.kiro_hook_file.exists()

    def deliver(self, dialect: Dialect, room: int, *, steering: bool) -> Delivery:
        folder = self.reader.read()
        if folder is not self._folder or len(self._pages) > 8:
            self._folder, self._pages = folder, {}
        key = None if steering and dialect.loads_steering else (dialect.context_cap, room)
        if key not in self._pages:
            self._pages[key] = self._split(folder) if key is None else self._whole(folder, *key)
        return Delivery(folder, *self._pages[key])

    def update_steering(self, page: Page | None = None) -> None:
        """Make the steering file match the folder, or remove it."""
        if page is None:
            page = self.deliver(kiro.V3, 0, steering=True).steering if self.steers() else _NOTHING
        path = self._paths.steering
        if self._written == (page, files.stamp(path)):
            return
        data = page.text.encode()
        if not data:
            path.unlink(missing_ok=True)
        elif not path.is_file() or path.read_bytes() != data:
            files.write_atomic(path, data, durable=False)
        self._written = page, files.stamp(path)

    def _whole(self, folder: Folder, cap: Cap, room: int) -> tuple[Page, Page]:
        room = min(room, self._settings.max_bytes)
        return compose(self.root, folder.notes, cap, room, _TITLE), _NOTHING

    def _split(self, folder: Folder) -> tuple[Page, Page]:
        hook = compose(self.root, folder.notes, kiro.V3.context_cap, _ROOM_BESIDE_STEERING, _TITLE)
        # Kiro would replace `#[[file:name]]` with that file.
        rest = [n._replace(text=n.text.replace("#[[", "# [[")) for n in hook.rest_of(folder.notes)]
        return hook, compose(self.root, rest, _BYTES, self._settings.max_bytes, _STEERING_TITLE)
