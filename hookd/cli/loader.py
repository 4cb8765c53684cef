"""Asking the real plugin loader about hooks that are not plugins yet. It runs none of them."""

import copy
import json
import re
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from hookd.config import Settings
from hookd.config.plugins import CommandDeclaration
from hookd.events import EventKind
from hookd.hosts.hook_lists import ListedHook
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject
from hookd.install.imports import draft, sources
from hookd.install.imports.sources import Examined
from hookd.paths import Paths
from hookd.plugins.loading.catalog import HOOKS_FILE, Plugin, discover
from hookd.plugins.user_hook import UserHook

_PLUGIN_VARIABLE = re.compile(r"CLAUDE_PLUGIN_(?:ROOT|DATA)|ARAWN_PLUGIN_DIR")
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
    data = json.dumps(sources.alone(document, [listed])).encode()
    plugin = load({HOOKS_FILE: draft.File(data)}, "")
    if plugin.hooks:
        hook = plugin.hooks[0]
        return summary(hook)._replace(obstacle=_difference(hook), caveat=_caveat(hook))
    keys = listed.keys if isinstance(listed.keys, dict) else {}
    title = " ".join(str(each) for each in (listed.event, keys.get("name")) if each)
    remarks = [each.split(": ", 2)[-1] for each in plugin.problems + plugin.notes]
    return Examined(title or "A hook", "", obstacle=remarks[0] if remarks else "it is switched off")


def summary(hook: UserHook) -> Examined:
    declared = hook.declared
    assert isinstance(declared, CommandDeclaration)
    matcher = "" if declared.matcher in ("*", ".*") else declared.matcher
    conditions = matcher, declared.condition, declared.match_pattern, declared.is_awaited
    return Examined(hook.event, " ".join((declared.command, *(declared.args or ()))), conditions)


def needs_its_folder(hook: UserHook) -> bool:
    return any(str(hook.root) in word or _PLUGIN_VARIABLE.search(word) for word in hook.argv)


def foreign_modules(code: str) -> set[str]:
    """Those that Python code, or a command that starts Python, needs beyond the standard ones."""
    names = (name for found in _IMPORT.findall(code) for name in "".join(found).split(","))
    return {name.strip().partition(".")[0] for name in names} - sys.stdlib_module_names


def _difference(hook: UserHook) -> str:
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
    if declared != replace(declared, tool_match="", match_pattern="", on_failure=None):
        return "only hookd heeds `tool_match`, `match_pattern` and `on_failure`"
    if hook.event is EventKind.PERMISSION_REQUEST:
        return "hookd never passes on an `allow`, which is what such hooks are for"
    if declared.is_awaited and declared.timeout > HOST_TIMEOUT_SECONDS:
        return f"hookd cannot wait {declared.timeout:g} s for it; lower its timeout"
    return ""


def _caveat(hook: UserHook) -> str:
    if hook.event is EventKind.PRE_TOOL_USE:
        return "A PreToolUse hook can still block or ask, but hookd never passes on an `allow`."
    return ""
