"""How the TELOS text reaches an agent: through the hook, and a steering file or later parts."""

from pathlib import Path
from typing import NamedTuple

from hookd.config import Settings
from hookd.hosts import HOSTS
from hookd.hosts.dialect import Cap, Dialect
from hookd.hosts.host import Steering
from hookd.paths import Paths
from hookd.support import files
from hookd.telos.compose import NOTHING, Page, compose
from hookd.telos.folder import Folder, FolderReader
from hookd.telos.series import Series

_TITLE = "# TELOS: the user's own notes on their mission, goals and work"
_PARTIAL = "\nThe folder is large: {:,} further files are neither shown nor counted below."
_CONTINUED = "# TELOS, continued: more of the user's own notes"
_WARNING = "<!-- Written by hookd, which overwrites edits. -->\n"
_BYTES = Cap(0, "bytes")


class Delivery(NamedTuple):
    folder: Folder
    hook: Page
    steering: Page
    series: Series | None = None
    """All of it in parts, whose first takes the place of `hook`."""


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
        self._series: tuple[Folder, Series] | None = None
        self._written: dict[Path, tuple[Page, files.Stamp | None]] = {}

    def steering_for(self, dialect: Dialect) -> Steering | None:
        steering = self.steering.get(dialect.host) if dialect.loads_steering else None
        return steering if steering and self._is_kept(steering) else None

    def whole(self, cap: Cap, room: int) -> Delivery:
        """As much as fits in the hook, with a series if that is less than a chat is to get."""
        folder, most = self.reader.read(), self._settings.max_bytes
        delivery = self._deliver(folder, cap, min(room, most), None)
        if room >= most or cap.measure(self._uncapped(folder).text) <= room:
            return delivery
        return delivery._replace(series=self._series_of(folder))

    def split(self, steering: Steering) -> Delivery:
        """The start for the hook, and the rest for the steering file."""
        return self._deliver(self.reader.read(), steering.beside, steering.beside.size, steering)

    def series(self) -> Series:
        return self._series_of(self.reader.read())

    def update_steering(self) -> None:
        """Make each steering file match the folder, or remove it."""
        for steering in self.steering.values():
            page = self.split(steering).steering if self._is_kept(steering) else NOTHING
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

    def _series_of(self, folder: Folder) -> Series:
        if not self._series or self._series[0] is not folder:
            series = Series(self.root, _title(folder), folder.notes, self._uncapped(folder))
            self._series = folder, series
        return self._series[1]

    def _uncapped(self, folder: Folder) -> Page:
        return self._deliver(folder, _BYTES, self._settings.max_bytes, None).hook

    def _is_kept(self, steering: Steering) -> bool:
        return self.may_steer and steering.needs.exists()

    def _deliver(self, folder: Folder, cap: Cap, room: int, steering: Steering | None) -> Delivery:
        key = cap, room, steering
        if (known := self._deliveries.get(key)) and known.folder is folder:
            return known
        if known or len(self._deliveries) > 8:
            self._deliveries.clear()
        hook, page = compose(self.root, folder.notes, cap, room, _title(folder)), NOTHING
        if steering:
            rest = [n._replace(text=steering.escape(n.text)) for n in hook.rest_of(folder.notes)]
            title = steering.front_matter + _WARNING + _CONTINUED
            page = compose(self.root, rest, _BYTES, self._settings.max_bytes, title)
        return self._deliveries.setdefault(key, Delivery(folder, hook, page))


def _title(folder: Folder) -> str:
    return _TITLE + (_PARTIAL.format(folder.unread) if folder.unread else "")
