"""Which plugins there are. It reads files and runs nothing."""

import contextlib
import math
import os
import re
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from hookd.config import Settings
from hookd.config.document import suggest
from hookd.config.plugins import CommandDeclaration
from hookd.errors import HookdError, describe, is_shortage
from hookd.events import EventKind
from hookd.hosts import entries, hook_formats
from hookd.paths import HOOKS_FILE, Paths
from hookd.plugins.command import command_line
from hookd.plugins.loading import hooks_file, scripts
from hookd.plugins.loading.hooks_file import RawHook
from hookd.plugins.user_hook import Unsupported, UserHook, prepare
from hookd.support import files

PYTHON_FILE = "plugin.py"
_MANIFESTS = ".claude-plugin/plugin.json", "plugin.json"
_MAX_SOURCE = 16 << 20
_LIKELY_MILLISECONDS = 1000
_FILES_CHECKED_PER_EVENT = 12
_PATH_KEYS = re.compile(r"\b(?:file_paths?|filePath|patch|original|transcript_path)\b")
_CLAUDES_TRANSCRIPT = re.compile(
    r"""\.message\??\.content|["']message["']\W{1,12}(?:get\W+)?content"""
)

Stamps = dict[str, files.Stamp | None]


class Plugin(Struct, kw_only=True):
    name: str
    root: Path
    hooks: list[UserHook] = field(default_factory=list)
    python: int | None = None
    """If it has a `plugin.py`, a hash of that and the Python files beside it."""
    problems: list[str] = field(default_factory=list)
    """Mistakes, each of which keeps a hook from running."""
    notes: list[str] = field(default_factory=list)
    """What is unsupported, or probably not what its author meant."""
    unreadable: bool = False
    """A whole file of hooks could not be read, as happens halfway through an edit."""
    stamps: Stamps = field(default_factory=dict)

    @contextlib.contextmanager
    def checking(self, place: str) -> Iterator[None]:
        """A mistake inside costs that one hook, and is kept to be shown."""
        prefix = f"{place}: " if place else ""
        try:
            yield
        except Unsupported as error:
            self.notes.append(f"{prefix}{error}")
        except (HookdError, OSError) as error:
            if is_shortage(error):
                raise
            self.problems.append(f"{prefix}{describe(error)}")

    def has(self, path: Path) -> bool:
        """Whether the file is there. From now on, a change to it counts as one to the plugin."""
        found = self.stamps[str(path)] = files.trusted(files.stamp(path))
        return found is not None


class Catalog:
    def __init__(self, plugins: list[Plugin], folder: Stamps) -> None:
        self.plugins = plugins
        by_age = sorted(plugins, key=_last_change, reverse=True)
        self._stamps = [*folder.items(), *(pair for one in by_age for pair in one.stamps.items())]

    @property
    def problems(self) -> list[str]:
        return [problem for plugin in self.plugins for problem in plugin.problems]

    def folders(self) -> set[str]:
        """Where a change may concern a plugin."""
        paths = [path for path, _ in self._stamps]
        parents = (os.path.dirname(os.path.realpath(path)) for path in paths[1:])
        return {*paths[:1], *parents}

    def is_stale(self) -> bool:
        return any(starmap(files.has_changed, self._stamps))

    def looks_stale(self) -> bool:
        """Cheap enough for every event: it checks the latest edits, and the watcher the rest."""
        return any(starmap(files.has_changed, self._stamps[:_FILES_CHECKED_PER_EVENT]))


def discover(paths: Paths, settings: Settings) -> Catalog:
    if not settings.plugins.enabled:
        return Catalog([], {})
    folder = {str(paths.plugins): files.trusted(files.stamp(paths.plugins))}
    declared = Plugin(name=paths.settings.name, root=paths.settings.parent)
    for index, declaration in enumerate(settings.plugins.hooks):
        entry = RawHook(f"{paths.settings}: plugins.hooks[{index}]", {}, flat=False)
        with declared.checking(entry.place):
            _add(declared, declaration, entry, paths.home)
    names = []
    with declared.checking(""), contextlib.suppress(*files.MISSING):
        names = sorted(os.listdir(paths.plugins))
    for name in sorted(set(settings.plugins.disabled) - set(names)):
        declared.notes.append(f"{paths.settings}: plugins.disabled: there is no plugin {name!r}")
    found = [
        _read_plugin(paths.plugins / name, paths.home)
        for name in names
        if name[0] not in "._" and name not in settings.plugins.disabled
    ]
    return Catalog([declared, *found], folder)


def _read_plugin(root: Path, home: Path) -> Plugin:
    plugin = Plugin(name=root.name, root=root)
    plugin.has(root)
    if not os.path.isdir(root):
        if root.suffix in (".py", ".json", ".sh") or os.path.islink(root):
            plugin.notes.append(f"{root}: not a folder; each plugin is a folder of its own")
        return plugin
    documents: dict[Path, object] = {}
    for path in dict.fromkeys(_hooks_files(plugin, documents)):
        with plugin.checking(""):
            documents[path] = hooks_file.read_json(path)
        plugin.unreadable |= path not in documents
    _read_other_files(plugin, documents)
    for path, document in documents.items():
        for entry in hooks_file.entries(document):
            entry = entry._replace(place=f"{path}: {entry.place}")
            with plugin.checking(entry.place):
                if declared := hooks_file.declaration(entry.keys):
                    _add(plugin, declared, entry, home)
    if os.path.isfile(root / PYTHON_FILE):
        with plugin.checking(""):
            sources = (path for path in sorted(root.glob("[!.]*.py")) if plugin.has(path))
            plugin.python = hash(tuple(files.read_regular(path, _MAX_SOURCE) for path in sources))
    elif not documents and not plugin.problems:
        plugin.notes.append(f"{root}: has neither {HOOKS_FILE} nor {PYTHON_FILE}")
    return plugin


def _hooks_files(plugin: Plugin, inline: dict[Path, object]) -> Iterator[Path]:
    """The usual file and those that the manifest names. Hooks written in it go to `inline`."""
    if plugin.has(usual := plugin.root / HOOKS_FILE):
        yield usual
    for path in (plugin.root / name for name in _MANIFESTS):
        # A missing folder needs no stamp, since creating it changes the plugin's own.
        if not path.parent.is_dir() or not plugin.has(path):
            continue
        manifest = None
        with plugin.checking(""):
            manifest = hooks_file.read_json(path)
        named = manifest.get("hooks") if isinstance(manifest, dict) else None
        names = named if isinstance(named, list) else [named]
        if all(isinstance(name, str) for name in names):
            for name in map(str, names):
                plugin.has(other := Path(os.path.normpath(plugin.root / name.replace("\0", ""))))
                yield other
        elif named:
            inline[path] = named


def _read_other_files(plugin: Plugin, documents: dict[Path, object]) -> None:
    """Kiro's files go by any name. Beside hooks in another format, they may be those once more."""
    folder = (plugin.root / HOOKS_FILE).parent
    if not os.path.isdir(folder) or not plugin.has(folder):
        return
    others = [
        one for path, one in documents.items() if not hook_formats.is_hook_file(path.name, one)
    ]
    has_others = any(any(hooks_file.entries(document)) for document in others)
    for path in sorted(folder.glob("[!.]*.json")):
        if str(path) in plugin.stamps or not (has_others or plugin.has(path)):
            continue
        try:
            document = hooks_file.read_json(path)
        except (HookdError, OSError) as error:
            if is_shortage(error):
                raise
            if not has_others and hook_formats.was_hook_file(path.name, scripts.text_of(path)):
                plugin.problems.append(describe(error))
                plugin.unreadable = True
            continue
        if not hook_formats.is_hook_file(path.name, document):
            continue
        if has_others:
            advice = "if these are not the same hooks, move it to a plugin of its own"
            plugin.notes.append(f"{path}: not loaded beside hooks in another format; {advice}")
        else:
            documents[path] = document


def _add(plugin: Plugin, declared: CommandDeclaration, entry: RawHook, home: Path) -> None:
    assert isinstance(entry.keys, dict)
    argv = command_line.arguments(declared, plugin.root)
    name = declared.name or " ".join((declared.command, *(declared.args or ())))
    code = scripts.code_of(declared, plugin.root, home, plugin.has)
    dialect, doubt = _dialect_of(declared, entry, code)
    if dialect and any(entries.commands({"command": declared.command})):
        raise Unsupported("it is left out, since it only calls hookd")
    if dialect and entry.keys and not any(map(entry.keys.get, ("timeout", "timeout_ms", "action"))):
        declared = replace(declared, timeout=hook_formats.default_timeout(dialect))
    file_dialect = next((one for one in entry.dialects.possible if one != hook_formats.COMMON), "")
    hook = prepare(plugin.name, plugin.root, name, declared, dialect, file_dialect)
    hook = replace(hook, parses_transcript=bool(_CLAUDES_TRANSCRIPT.search(code)))
    is_guard = hook.event is EventKind.PRE_TOOL_USE
    arawn_guard = entry.flat and is_guard and not declared.on_failure
    mentions = frozenset(_PATH_KEYS.findall(code))
    plugin.hooks.append(replace(hook, argv=argv, any_exit_blocks=arawn_guard, mentions=mentions))
    notes = [*hooks_file.caveats(entry.keys), *([doubt] if doubt and is_guard else [])]
    plugin.notes += (f"{entry.place}: {note}" for note in notes)
    if _LIKELY_MILLISECONDS <= declared.timeout < math.inf and declared.is_awaited:
        plugin.notes.append(
            f"{plugin.root}: `timeout` is in seconds, and {declared.timeout:g} looks like"
            " milliseconds; divide it by 1000"
        )


def _dialect_of(declared: CommandDeclaration, entry: RawHook, code: str) -> tuple[str, str]:
    """Empty for the common one. With it, any reason to doubt it."""
    dialect, doubt = declared.dialect, ""
    if not dialect:
        dialect, doubt = hook_formats.choose(entry.dialects, declared.matcher, code)
    elif dialect not in hook_formats.DIALECTS:
        raise HookdError(
            f"unknown `dialect` {dialect!r}; {suggest(dialect, hook_formats.DIALECTS)}"
        )
    return "" if dialect == hook_formats.COMMON else dialect, doubt


def _last_change(plugin: Plugin) -> float:
    # A stamp of zeros is of a file that was changing as it was read.
    return max((found[3] or float("inf") for found in plugin.stamps.values() if found), default=0)
