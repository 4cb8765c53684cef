"""Asking the real plugin loader about hooks that are not plugins yet. It runs none of them."""

import copy
import json
import re
import sys
import tempfile
from pathlib import Path

from hookd.config import Settings
from hookd.config.plugins import CommandDeclaration
from hookd.events import EventKind
from hookd.hosts import DIALECTS, hook_formats, tools
from hookd.hosts.dialect import TOOL_EVENTS
from hookd.hosts.hook_lists import ListedHook
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject
from hookd.install.imports import draft, sources
from hookd.install.imports.sources import Examined
from hookd.paths import HOOKS_FILE, Paths
from hookd.plugins.loading import hooks_file, scripts
from hookd.plugins.loading.catalog import Plugin, discover
from hookd.plugins.user_hook import UserHook

_HOOKDS_OWN_KEYS = "tool_match", "match_pattern", "on_failure", "dialect"
_SHELL = ("Bash",), hook_formats.possible_names(tools.shell("Bash", {"command": "true"}))
_PLACE = re.compile(r"\A(?:.*? hook 1)?: ")
_PLUGIN_VARIABLE = re.compile(r"CLAUDE_PLUGIN_(?:ROOT|DATA)|ARAWN_PLUGIN_DIR")
_GRANTS = re.compile(r"""[dD]ecision\\?["']?\s*[:=]\s*\\?["'](?:allow|approve)""")
_IN_BACKGROUND = re.compile(r"(?<![&>|<\\])&(?=\s|\)|\Z)(?!.*\bwait\b)", re.DOTALL)
_IMPORT = re.compile(
    r"\bfrom +(\w+)[\w.]* +import\b|\bimport +([\w.]+(?: *, *[\w.]+)*)|\s-m *(\w+)"
)


def load(snapshot: draft.Snapshot, shown_as: str) -> Plugin:
    """Its files are gone afterwards, so the loader's remarks name them as below `shown_as`."""
    with tempfile.TemporaryDirectory(prefix="hookd-") as folder:
        paths = copy.copy(Paths())
        paths.plugins = Path(folder)
        draft.write(snapshot, paths.plugins / "draft", durable=False)
        plugin = discover(paths, Settings()).plugins[-1]
    for remarks in (plugin.problems, plugin.notes):
        remarks[:] = [each.replace(str(plugin.root), shown_as) for each in remarks]
    return plugin


def examine(document: JsonObject, listed: ListedHook) -> Examined:
    alone = sources.alone(document, [listed])
    plugin = load({HOOKS_FILE: draft.File(json.dumps(alone).encode())}, "")
    remarks = [_PLACE.sub("", each) for each in plugin.problems + plugin.notes]
    if not plugin.hooks:
        keys = listed.keys if isinstance(listed.keys, dict) else {}
        event = str(listed.event or keys.get("trigger") or "A hook")
        return Examined(event, listed.command, obstacle=[*remarks, "it is switched off"][0])
    hook, written = plugin.hooks[0], next(hooks_file.entries(alone)).keys
    assert isinstance(written, dict)
    if hook.event is EventKind.PRE_TOOL_USE and _answers_allow(hook):
        remarks.append(
            "it answers `allow`, which hookd does not pass on. The agent may now ask you first,"
            " and its rules must allow a rewritten command in its new form"
        )
    return summary(hook)._replace(obstacle=_difference(hook, written), remarks=tuple(remarks))


def _answers_allow(hook: UserHook) -> bool:
    assert isinstance(hook.declared, CommandDeclaration)
    return bool(_GRANTS.search(scripts.code_of(hook.declared, hook.root, Paths().home)))


def summary(hook: UserHook) -> Examined:
    declared = hook.declared
    assert isinstance(declared, CommandDeclaration)
    matcher = "" if declared.matcher in ("*", ".*") else declared.matcher
    if hook.event in TOOL_EVENTS and matcher.isidentifier() and hook.filter.fits_names(*_SHELL):
        matcher = "Bash"  # which each agent spells its own way
    on_files = declared.event if declared.event in hook_formats.FILE_TRIGGERS else ""
    conditions = on_files, matcher, declared.condition, declared.match_pattern, declared.is_awaited
    command = " ".join((declared.command, *(declared.args or ())))
    return Examined(declared.event, command, hook.event, conditions, hook.dialect)


def needs_its_folder(hook: UserHook) -> bool:
    return any(str(hook.root) in word or _PLUGIN_VARIABLE.search(word) for word in hook.argv)


def foreign_modules(code: str) -> set[str]:
    """Those that Python code, or a command that starts Python, needs beyond the standard ones."""
    names = (name for found in _IMPORT.findall(code) for name in "".join(found).split(","))
    return {name.strip().partition(".")[0] for name in names} - sys.stdlib_module_names


def _difference(hook: UserHook, written: JsonObject) -> str:
    """What it does in a plugin that it does not do in an agent's file, or the reverse."""
    declared, command = hook.declared, summary(hook).command
    if variable := _PLUGIN_VARIABLE.search(command):
        return f"only a plugin's hooks are told {variable[0]}"
    if needs_its_folder(hook):
        return (
            "an agent looks for its relative path in the project, and hookd in the plugin;"
            " make the path absolute"
        )
    is_confined = "PYTHONSAFEPATH" in " ".join(hook.argv) and "PYTHONSAFEPATH" not in command
    if is_confined and (modules := foreign_modules(command)):
        return f"hookd would not let Python look for {min(modules)} in the project"
    if own := next((key for key in _HOOKDS_OWN_KEYS if key in written), ""):
        return f"only hookd heeds `{own}`"
    if not any(declared.event in dialect.events for dialect in DIALECTS.values()):
        return f"no agent knows its event; to switch it on, spell it {hook.event}"
    if _IN_BACKGROUND.search(command):
        return "hookd would kill what it leaves running; declare it `async`, and drop the `&`"
    if hook.event is EventKind.PERMISSION_REQUEST:
        return "hookd never passes on an `allow`, which is what such hooks are for"
    has_timeout = any(written.get(key) is not None for key in ("timeout", "timeout_ms"))
    if has_timeout and declared.is_awaited and declared.timeout > HOST_TIMEOUT_SECONDS:
        return f"hookd cannot wait that long; lower its timeout to {HOST_TIMEOUT_SECONDS} s"
    return next(hooks_file.caveats(written), "")
