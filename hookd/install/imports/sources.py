"""The hooks that the user's agents run by themselves."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from hookd.errors import DocumentError
from hookd.events import EventKind
from hookd.hosts import HOSTS, entries, hook_lists
from hookd.hosts.hook_lists import ListedHook
from hookd.hosts.host import HookFile, Host
from hookd.hosts.registration import JsonObject, Registration
from hookd.install import agents
from hookd.paths import Paths
from hookd.support.jsonfile import JsonFile
from hookd.support.text import printable


class Examined(NamedTuple):
    """What the plugin loader makes of one hook."""

    trigger: str
    """Its event, as written."""
    command: str
    event: EventKind | None = None
    """None if the loader does not take it."""
    conditions: object = None
    """Equal for two hooks that fire on the same calls and are treated alike."""
    dialect: str = ""
    """Empty for the common one."""
    obstacle: str = ""
    """Why it would not do the same in a plugin as in an agent's own file."""
    remarks: tuple[str, ...] = ()

    @property
    def job(self) -> tuple[EventKind | None, str]:
        return self.event, self.command

    @property
    def title(self) -> str:
        return printable(f"{self.trigger} `{self.command}`" if self.command else self.trigger)


Examine = Callable[[JsonObject, ListedHook], Examined]
"""Is given the file's content, and a hook in it."""


class Source(NamedTuple):
    host: Host
    kind: HookFile
    file: JsonFile
    hooks: list[ListedHook]
    """All but hookd's own."""
    obstacle: str
    """Why all of them have to stay."""

    @property
    def path(self) -> Path:
        return self.file.path


def find(paths: Paths, errors: list[str]) -> list[Source]:
    """A file that cannot be read is named in `errors`."""
    found: dict[str, Source] = {}
    for host, kind in candidates(paths):
        try:
            file, hooks = read(kind.path)
        except DocumentError as error:
            errors.append(f"{error}. It was left alone.")
            continue
        theirs = [hook for hook in hooks if not hook.is_hookds]
        source = Source(host, kind, file, theirs, _obstacle(host, kind, file) if theirs else "")
        found.setdefault(os.path.realpath(kind.path), source)
    return list(found.values())


def candidates(paths: Paths) -> Iterator[tuple[Host, HookFile]]:
    for host in HOSTS.values():
        for kind in host.hook_files(paths, agents.known_registrations(host, paths)):
            yield host, kind


def read(path: Path) -> tuple[JsonFile, list[ListedHook]]:
    """Raises DocumentError."""
    file = JsonFile(path)
    try:
        return file, hook_lists.hooks_in(file.document)
    except ValueError as error:
        raise DocumentError(f"{path}: {error}") from None


def alone(document: JsonObject, hooks: list[ListedHook]) -> JsonObject:
    """A plugin's file with just these of a file's hooks. A flat list keeps its `version`."""
    has_version = "version" in document and isinstance(document.get("hooks"), list)
    return hook_lists.adding({"version": document["version"]} if has_version else {}, hooks)


def registered_files(paths: Paths) -> Iterator[tuple[Host, JsonFile]]:
    """The files, of any host, that hookd's entries are in or would go to."""
    for host in HOSTS.values():
        for registration in agents.known_registrations(host, paths):
            with contextlib.suppress(DocumentError):
                yield host, JsonFile(registration.path)


def _obstacle(host: Host, kind: HookFile, file: JsonFile) -> str:
    if key := host.off_switch(file.document):
        return f"`{key}` has switched it off"
    if not all(map(_is_in_force, kind.needs)):
        fix = f"hookctl install --host {host.name}"
        return f"hookd is not installed in {host.title}, or not wholly; first: {fix}"
    if not os.access(os.path.dirname(os.path.realpath(file.path)), os.W_OK):
        return "the file is in a read-only folder"
    return kind.obstacle


def _is_in_force(registration: Registration) -> bool:
    try:
        document = JsonFile(registration.path).document
        return entries.with_hookd(document, registration) == document
    except DocumentError:
        return False
