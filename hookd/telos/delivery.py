"""How the TELOS text reaches an agent: through the hook, and a steering file."""

from pathlib import Path
from typing import NamedTuple

from hookd.config import Settings
from hookd.hosts import HOSTS
from hookd.hosts.dialect import Cap, Dialect
from hookd.hosts.host import Steering
from hookd.paths import Paths
from hookd.support import files
from hookd.telos.compose import Page, compose
from hookd.telos.folder import Folder, FolderReader

_TITLE = "# TELOS: the user's own notes on their mission, goals and work"
_PARTIAL = "\nThe folder is large: {:,} further files are neither shown nor counted below."
_CONTINUED = "# TELOS, continued: more of the user's own notes"
_WARNING = "<!-- Written by hookd, which overwrites edits. -->\n"
_BYTES = Cap(0, "bytes")
_NOTHING = Page("", {})


class Delivery(NamedTuple):
    folder: Folder
    hook: Page
    steering: Page

    @property
    def rest(self) -> str:
        """The steering file's notes, for a chat that may not load it."""
        return self.steering.text.partition(_CONTINUED)[2].lstrip()


def instalment(rest: str, cap: Cap, room: int) -> tuple[str, str]:
    """As much of a delivery's `rest` as fits in `room`, and what is then left."""
    room -= cap.measure(_CONTINUED) + 1
    part = cap.whole_lines(rest, room)
    if rest and not part and room > cap.size // 2:  # a line that no hook has room for
        part = cap.start(rest, room)
    return part and f"{_CONTINUED}\n{part}", rest[len(part) :].lstrip("\n")


class Telos:
    """The TELOS folder under one set of settings. Reads the disk, so keep it off the event loop."""

    def __init__(self, paths: Paths, settings: Settings) -> None:
        self.steering = {name: s for name, host in HOSTS.items() if (s := host.steering(paths))}
        own = self._settings = settings.hooks.load_context
        # The steering file reaches every chat, so it cannot be kept from a private folder's.
        self.may_steer = own.enabled and own.steering and not settings.private_folders
        self.root = str(settings.telos_folder(paths))
        self.reader = FolderReader(self.root, self._settings)
        self._deliveries: dict[object, Delivery] = {}
        self._written: dict[Path, tuple[Page, files.Stamp | None]] = {}

    def steering_for(self, dialect: Dialect) -> Steering | None:
        steering = self.steering.get(dialect.host) if dialect.loads_steering else None
        return steering if steering and self._is_kept(steering) else None

    def whole(self, cap: Cap, room: int) -> Delivery:
        """As much as fits in the hook."""
        return self._deliver(cap, min(room, self._settings.max_bytes), None)

    def split(self, steering: Steering) -> Delivery:
        """The start for the hook, and the rest for the steering file."""
        return self._deliver(steering.beside, steering.beside.size, steering)

    def update_steering(self) -> None:
        """Make each steering file match the folder, or remove it."""
        for steering in self.steering.values():
            page = self.split(steering).steering if self._is_kept(steering) else _NOTHING
            self.write(steering.path, page)

    def write(self, path: Path, page: Page) -> None:
        if self._written.get(path) == (page, files.stamp(path)):
            return
        data = page.text.encode()
        if not data:
            path.unlink(missing_ok=True)
        elif not path.is_file() or path.read_bytes() != data:
            files.write_atomic(path, data, durable=False)
        self._written[path] = page, files.stamp(path)

    def _is_kept(self, steering: Steering) -> bool:
        return self.may_steer and steering.needs.exists()

    def _deliver(self, cap: Cap, room: int, steering: Steering | None) -> Delivery:
        folder, key = self.reader.read(), (cap, room, steering)
        if (known := self._deliveries.get(key)) and known.folder is folder:
            return known
        if known or len(self._deliveries) > 8:
            self._deliveries.clear()
        title = _TITLE + (_PARTIAL.format(folder.unread) if folder.unread else "")
        hook, page = compose(self.root, folder.notes, cap, room, title), _NOTHING
        if steering:
            rest = [n._replace(text=steering.escape(n.text)) for n in hook.rest_of(folder.notes)]
            title = steering.front_matter + _WARNING + _CONTINUED
            page = compose(self.root, rest, _BYTES, self._settings.max_bytes, title)
        return self._deliveries.setdefault(key, Delivery(folder, hook, page))
