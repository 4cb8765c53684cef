"""Which files of the TELOS folder are context, and in what order."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from operator import countOf
from typing import NamedTuple

from hookd.config.schema import ContextSettings
from hookd.support import files
from hookd.support.log import log
from hookd.support.text import decode_text
from hookd.telos import samples
from hookd.telos.privacy import is_private
from hookd.telos.walk import Listing, walk

MAX_FILE_BYTES = 4 << 20
# Far more than any host has room for. Reading all of a large vault would keep a new chat waiting.
MAX_READ_FILES = 500
MAX_READ_BYTES = 1 << 20
_UNREAD = "not read, as TELOS is so large; `rank` brings a file forward"
_MARKED_PRIVATE = "marked private in its front matter, and not listed under `include`"

_FIRST = ("mission", "goals", "projects", "telos")
_THEN = ("status", "problems", "challenges", "strategies", "narratives", "beliefs")
_NOT_CONTEXT = re.compile(r"readme(?:[._-].*)?|updates|changes|change[_ -]?log")
_BACKUP_FOLDER = re.compile(r"(?:^|/)_?(?:backups?|bak)/")
_BACKUP_NAME = re.compile(r"\.(?:md\b|bak\b|backup\b)|\d{4}-?\d\d-?\d\d[t_ -]?\d\d[:.-]?\d\d")
_COPY_SUFFIX = re.compile(r"(?:[._ -](?:bak|backup|old|orig|copy|\d{4}-?\d\d-?\d\d|\d{10,13}))+$")


class Note(NamedTuple):
    """An eligible file."""

    name: str
    text: str
    """Empty if the file can only be named."""
    leads: bool = False
    """It gets room before the others."""
    samples: int = 0
    why_only_named: str = ""
    is_cut: bool = False
    """The file goes on after `text`."""


class Folder(NamedTuple):
    root: str
    notes: tuple[Note, ...]
    """The most important first."""
    omitted: dict[str, str]
    """Why each other file is left out."""
    unreadable: frozenset[str] = frozenset()
    """Those of them that are wanted, and cannot be read."""

    def cause(self, name: str) -> str:
        """The kind of reason for which a file is omitted."""
        if name in self.unreadable:
            return "unreadable"
        return "unread" if self.omitted[name] == _UNREAD else "on purpose"

    @property
    def unread(self) -> int:
        """Files that may be private, for all that is known, and so are counted but not named."""
        return countOf(self.omitted.values(), _UNREAD)


class FolderReader:
    """Reads the folder, keeping what it has read for as long as the files stay the same."""

    def __init__(self, root: str, settings: ContextSettings) -> None:
        self._root = root
        self._settings = settings
        self._texts: dict[str, tuple[files.Stamp | None, samples.Text | str]] = {}
        self._folder = Folder(root, (), {})
        self._seen: tuple[object, ...] = ()
        self.folders: list[str] = []

    def read(self) -> Folder:
        """The very same object as last time, if nothing has changed."""
        listing = walk(self._root)
        self.folders = listing.folders
        if (listing.files, listing.skipped) != self._seen:
            trusted = {name: files.trusted(stamp) for name, stamp in listing.files.items()}
            self._texts = {n: t for n, t in self._texts.items() if t[0] == listing.files.get(n)}
            self._folder = self._select(listing)
            self._seen = trusted, listing.skipped
        return self._folder

    def _select(self, listing: Listing) -> Folder:
        stems = {_stem(name) for name in listing.files}
        skipped = {n: why for n, why in listing.skipped.items() if _is_markdown(n) or n[-1] == "/"}
        omitted = {name: self._why_not(name, stems) or why for name, why in skipped.items()}
        unreadable = {name for name in skipped if omitted[name] == skipped[name]}
        for name in unreadable - self._folder.unreadable:
            log.warning("TELOS entry skipped", name=name, reason=omitted[name])
        notes: list[Note] = []
        same_file: dict[files.Stamp, str] = {}
        files_left, bytes_left = MAX_READ_FILES, MAX_READ_BYTES
        for name in sorted(filter(_is_markdown, listing.files), key=self._rank):
            stamp = listing.files[name]
            first_name = same_file.setdefault(stamp, name)
            cost = min(stamp[1], MAX_READ_BYTES // 8)  # one huge file must not starve the rest
            found: Note | str
            if first_name != name:
                found = f"the same file as {first_name}"
            elif why_not := self._why_not(name, stems):
                found = why_not
            elif not files_left or cost > bytes_left:
                found = _UNREAD
            else:
                files_left, bytes_left = files_left - 1, bytes_left - cost
                found = self._note(name, stamp)
                if isinstance(self._texts[name][1], str) and found != _MARKED_PRIVATE:
                    unreadable.add(name)
            if isinstance(found, str):
                omitted[name] = found
            else:
                notes.append(found)
        ranked = tuple(sorted(notes, key=self._goes_last))
        return Folder(self._root, ranked, dict(sorted(omitted.items())), frozenset(unreadable))

    def _goes_last(self, note: Note) -> bool:
        """A summary that was made from other notes only repeats them."""
        text = self._texts[note.name][1]
        return not note.leads and not isinstance(text, str) and "derived_from" in text.front_matter

    def _why_not(self, name: str, stems: set[str]) -> str:
        stem = _stem(name)
        if _matches(name, self._settings.exclude):
            return "matches `exclude`"
        if _matches(name, self._settings.include):
            return ""
        if stem.startswith("."):
            return "a hidden file"
        if _NOT_CONTEXT.fullmatch(stem):
            return "a README or change log"
        original = _COPY_SUFFIX.sub("", stem)
        is_copy = original != stem and original in stems
        if is_copy or _BACKUP_FOLDER.search(name.lower()) or _BACKUP_NAME.search(stem):
            return "a backup"
        if re.search(r"(?:^|/)traumas?(?![a-z])", name.lower()):
            return "private unless listed under `include`"
        return ""

    def _note(self, name: str, stamp: files.Stamp) -> Note | str:
        """The file as a note, or why it is none."""
        if name not in self._texts:
            self._texts[name] = files.trusted(stamp), self._load(name)
        text = self._texts[name][1]
        if isinstance(text, str):
            return text
        included = _matches(name, self._settings.include)
        if not text.own:
            return "only template text" if text.samples else "empty"
        if text.front_matter.get("provenance") == "template" and not (text.samples or included):
            # Nothing tells the sample lines from the user's, so the agent is only told where it is.
            return Note(name, "", why_only_named="marked `provenance: template`; remove that line")
        leads = self._rank(name)[0] < len(self._settings.rank) + len(_FIRST)
        return Note(name, text.own, leads, text.samples)

    def _load(self, name: str) -> samples.Text | str:
        try:
            data = files.read_regular(os.path.join(self._root, name), MAX_FILE_BYTES)
            source = decode_text(data)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            log.warning("TELOS entry skipped", name=name, reason=reason)
            return reason
        if is_private(source) and not _matches(name, self._settings.include):
            return _MARKED_PRIVATE
        text = samples.separate(source)
        # No host is ever sent this much of one file, so the rest need not stay in memory.
        return text._replace(own=text.own[: self._settings.max_bytes + 10_000])

    def _rank(self, name: str) -> tuple[int, int, str, str]:
        chosen = self._settings.rank
        usual = (*_FIRST, *_THEN)
        place = next((i for i, glob in enumerate(chosen) if _matches(name, [glob])), None)
        if place is None:
            stem = _stem(name)
            place = len(chosen) + (usual.index(stem) if stem in usual else len(usual))
        return place, name.count("/"), name.lower(), name


def _is_markdown(name: str) -> bool:
    return name.lower().endswith(".md")


def _stem(name: str) -> str:
    return name.rpartition("/")[2].lower().removesuffix(".md")


def _matches(name: str, globs: Iterable[str]) -> bool:
    """A glob fits the relative name, the last part of it or a folder on the way, in any case."""
    name = name.lower()
    for glob in globs:
        glob = glob.lower().removeprefix("./").removeprefix("**/").rstrip("/")
        shapes = (glob, f"{glob}.md", f"{glob}/*")
        if any(fnmatchcase(name, shape) or fnmatchcase(name, f"*/{shape}") for shape in shapes):
            return True
    return False
