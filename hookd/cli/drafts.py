"""What `plugins import` checks of a drafted plugin before it shows it. None of its code runs."""

import ast
import contextlib
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hookd.cli import loader
from hookd.config import Settings
from hookd.errors import HookdError
from hookd.hosts import HOSTS
from hookd.install.imports import draft, sources
from hookd.install.imports.draft import Snapshot
from hookd.install.imports.record import Record
from hookd.paths import HOOKS_FILE, Paths, is_within
from hookd.plugins import report
from hookd.plugins.loading import hooks_file
from hookd.plugins.loading.catalog import PYTHON_FILE, Plugin, discover

_OWN_FOLDER = re.compile(r"\A(?:\$\{?CLAUDE_PLUGIN_ROOT\}?|\.)/")


class Ready(NamedTuple):
    root: Path
    """Where it goes."""
    files: Snapshot
    replaces: Snapshot
    remarks: list[str]
    """What it runs, and what else the user should know before a yes."""


def prepare(paths: Paths, settings: Settings, path: Path) -> Ready:
    """Raises HookdError if it should not come in as it is."""
    _check_place(paths, path)
    files = _read(path)
    plugin = loader.load(files, str(path))
    root = paths.plugins / _name(path)
    faults = [
        *plugin.problems,
        *_faults(path, files, plugin),
        *_twins(paths, settings, root, plugin),
    ]
    if faults:
        said = "\n".join(faults)
        if not path.is_dir():  # a lone file was loaded as a folder's
            said = said.replace(f"{path}/{HOOKS_FILE}", str(path))
        raise HookdError(f"{said}\nNothing was imported.")
    is_taken = os.path.lexists(root)
    if is_taken and Record.load(paths).drafts.get(root.name) != os.path.realpath(path):
        raise HookdError(
            f"{root} exists already, and did not come from {path}."
            " Rename the draft, or to replace that plugin, move it away first"
        )
    remarks = [
        f"on {loader.summary(hook).title}, matching {report.identity(hook)['matches']}"
        for hook in plugin.hooks
    ]
    remarks += [f"{PYTHON_FILE}, from the moment it is in"] if PYTHON_FILE in files else []
    remarks += [f"Not shown above: {name}" for name, file in files.items() if not file.is_shown]
    remarks += [f"Note: {note}" for note in plugin.notes]
    if not settings.plugins.enabled or root.name in settings.plugins.disabled:
        remarks.append(f"Note: it stays switched off, by `plugins` in {paths.settings}")
    return Ready(root, files, draft.read_folder(root) if is_taken else {}, remarks)


def _check_place(paths: Paths, path: Path) -> None:
    if is_within(os.path.realpath(path), os.path.realpath(paths.plugins)):
        raise HookdError(f"{path} is in the plugins folder already")
    for host in HOSTS.values():
        if path.is_file() and (host.loads(path) or host.loads(path.resolve())):
            raise HookdError(
                f"{host.title} itself runs the hooks in {path}. A copy would fire twice there, and"
                " in every other project and agent too. If you want them everywhere, move them"
                " into a hooks.json of their own, and import that"
            )


def _read(path: Path) -> Snapshot:
    if not path.is_dir():
        if path.suffix not in (".py", ".json"):
            raise HookdError(f"{path} is no plugin; give a folder, a .json file or a .py file")
        return {PYTHON_FILE if path.suffix == ".py" else HOOKS_FILE: draft.read_file(path)}
    signs = os.path.dirname(HOOKS_FILE), PYTHON_FILE, "plugin.json", ".claude-plugin"
    if not any(os.path.lexists(path / name) for name in signs):
        raise HookdError(f"{path} is no plugin: it has neither {HOOKS_FILE} nor {PYTHON_FILE}")
    return draft.read_folder(path)


def _name(path: Path) -> str:
    """Its manifest's, or the nearest part of its path that says something."""
    parts = [path.name if path.is_dir() else path.stem, *reversed(path.parent.parts)]
    with contextlib.suppress(HookdError, OSError, LookupError, TypeError):
        parts.insert(0, str(hooks_file.read_json(path / ".claude-plugin/plugin.json")["name"]))
    names = (re.sub(r"[^\w.-]+", "-", part).lstrip("._-")[:60] for part in parts)
    return next((name for name in names if name not in ("", "hooks", "plugin")), "draft")


def _faults(path: Path, files: Snapshot, plugin: Plugin) -> Iterator[str]:
    """What would not work, or would work from files that the user has not seen."""
    code = files[PYTHON_FILE].data if PYTHON_FILE in files else b""
    if not (plugin.hooks or plugin.python or plugin.problems):
        yield from plugin.notes
        yield f"{path} has no hook that hookd can run"
    try:
        ast.parse(b"" if not code or files[PYTHON_FILE].is_link else code)
    except (SyntaxError, ValueError, RecursionError) as error:
        yield f"{path / PYTHON_FILE if path.is_dir() else path}: not valid Python: {error}"
    for read in plugin.stamps:
        if read.endswith(".json") and not is_within(read, str(plugin.root)):
            yield f"the manifest names hooks outside {path}; move them into it"
    for hook in plugin.hooks:
        summary = loader.summary(hook)
        title, command = summary.title, summary.command
        if "hookd-shim" in command:
            yield f"{title} is hookd's own entry; remove it"
        elif path.is_dir() and f"{path}/" in command:
            yield f"{title} would run the draft, not the copy; start at ${{CLAUDE_PLUGIN_ROOT}}"
        elif path.is_file() and loader.needs_its_folder(hook):
            yield f"{title} needs the files beside it; import the plugin's whole folder"
        else:
            yield from (f"{title} {fault}" for fault in _unrunnable(command, files, plugin))
    for module in loader.foreign_modules(code.decode(errors="replace")) - {"hookd", path.stem}:
        if path.is_file() and any(
            (path.parent / each).exists() for each in (module, f"{module}.py")
        ):
            yield f"{path} imports {module} from beside it; import the plugin's whole folder"


def _unrunnable(command: str, files: Snapshot, plugin: Plugin) -> Iterator[str]:
    """With a missing script, Python exits 2 and so blocks every call."""
    for at, word in enumerate(command.replace('"', "").replace("'", "").split()[:2]):
        name = _OWN_FOLDER.sub("", word)
        is_script = plugin.stamps.get(str(plugin.root / name), True) is None
        if is_script and name not in files and not os.path.isabs(name):
            yield f"needs {name}, which is not in the draft; add it"
        elif at == 0 and name in files and not (files[name].mode & 0o100 or files[name].is_link):
            yield f"cannot start {name}; in the draft, run: chmod +x {shlex.quote(name)}"


def _twins(paths: Paths, settings: Settings, root: Path, plugin: Plugin) -> Iterator[str]:
    """Where its hooks run already."""
    for host, file in sources.registered_files(paths):
        if off := host.own_plugins(file.document).get(root.name):
            yield (
                f"{host.title} runs {root.name} too, so it would fire twice; first: {off}."
                " hookd runs only its hooks, so that costs you its commands, skills and agents"
            )
    running = [
        (str(source.path), loader.examine(source.file.document, hook))
        for source in sources.find(paths, [])
        for hook in source.hooks
    ]
    others = [each for each in discover(paths, settings).plugins if each.root != root]
    running += [(f"the plugin {o.name}", loader.summary(hook)) for o in others for hook in o.hooks]
    for ours in (
        loader.summary(hook) for hook in plugin.hooks if not loader.needs_its_folder(hook)
    ):
        for place, theirs in running:
            if (theirs.job, theirs.conditions) == (ours.job, ours.conditions):
                yield f"{ours.title} is in {place} too, so it would fire twice; remove one"
