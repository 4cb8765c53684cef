"""Returning imported hooks to the agents' files, as their plugins have them now."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from hookd.errors import DocumentError
from hookd.hosts import hook_lists
from hookd.hosts.hook_lists import ListedHook
from hookd.hosts.host import Host
from hookd.hosts.registration import JsonObject
from hookd.install.imports import sources
from hookd.install.imports.record import Origin, Record
from hookd.install.imports.sources import Examine
from hookd.install.plan import Plan
from hookd.paths import HOOKS_FILE
from hookd.support.jsonfile import JsonFile


def plan(plan: Plan, hosts: Iterable[Host], examine: Examine) -> list[str]:
    """Returns notes for the user. A file that cannot be read is named in the plan's errors."""
    if not (names := {host.name for host in hosts}):
        return []
    record, notes = Record.load(plan.paths), list[str]()
    emptying: list[tuple[JsonFile, JsonObject]] = []
    leaving = _leaving(record, names)
    shared = [(name, hook.command) for each in leaving.values() for name, hook in each.shared]
    for path, origin in leaving.items():
        try:
            plugin, held = sources.read(plan.paths.plugins / origin.plugin / HOOKS_FILE)
            if origin.is_agent and not Path(path).exists():
                notes.append(f"{path} is gone, so its hooks stay in the plugin {origin.plugin}.")
                going = [hook for hook in held if (origin.plugin, hook.command) in shared]
            else:
                if plugin.original is None and not origin.shared:
                    notes.append(f"The plugin {origin.plugin} is gone, so {path} gets no hooks.")
                pairs = list(_returning(origin, plugin, held, examine, notes))
                going = [hook for hook, _ in pairs]
                _restore(plan, Path(path), origin, [hook for _, hook in origin.shared + pairs])
        except DocumentError as error:
            plan.errors.append(f"cannot put the hooks of {origin.plugin} back: {error}")
            continue
        emptying.append((plugin, hook_lists.removing(plugin.document, going)))
        if origin.host not in names:
            notes.append(f"The hooks of {path} go back too, so that one it shares fires only once.")
        del record.origins[path]
    # Only now, since a hook that several files share is in one plugin.
    for plugin, left in emptying:
        plan.move(plugin, plugin.render(left) if left.get("hooks") else None)
    record.save_with(plan)
    return notes


def remove_empty_plugins(plan: Plan) -> None:
    for change in plan.changes:
        if change.after is None and change.path.is_relative_to(plan.paths.plugins):
            with contextlib.suppress(OSError):
                change.path.parent.rmdir()
                change.path.parent.parent.rmdir()


def _leaving(record: Record, hosts: set[str]) -> dict[str, Origin]:
    """Those of the hosts, and any that share a hook with one of them."""
    ties = [{each.plugin, *(name for name, _ in each.shared)} for each in record.origins.values()]
    plugins = {each.plugin for each in record.origins.values() if each.host in hosts}
    while tied := [tie for tie in ties if tie & plugins and tie - plugins]:
        plugins = plugins.union(*tied)
    return {path: each for path, each in record.origins.items() if each.plugin in plugins}


def _returning(
    origin: Origin, plugin: JsonFile, held: list[ListedHook], examine: Examine, notes: list[str]
) -> Iterator[tuple[ListedHook, ListedHook]]:
    """Each hook that leaves the plugin, with the version of it that the agent gets."""
    imported = hook_lists.hooks_in(origin.document)
    for hook in held:
        if hook in imported or not (now := examine(plugin.document, hook)).obstacle:
            yield hook, hook
            continue
        # An agent may refuse a whole file over a key of hookd's, yet the hook should go on running.
        changed = (old for old in imported if old.command == hook.command and old not in held)
        earlier = [old for old in changed if examine(origin.document, old).event is now.event]
        if now.event and earlier:
            notes.append(f"{now.title} goes back without your changes: {now.obstacle}.")
            yield hook, earlier[0]
        else:
            notes.append(f"{now.title} stays in {plugin.path}: {now.obstacle}.")


def _restore(plan: Plan, path: Path, origin: Origin, returning: list[ListedHook]) -> None:
    if not returning:
        return
    file, present = sources.read(path)
    before, document = origin.document, file.document
    if file.original is None and origin.holds_only_hooks:
        document = before | {"hooks": []}
    wanted, earlier = present + returning, hook_lists.hooks_in(before)
    if all(hook in earlier for hook in wanted):  # so each can have its old place
        hooks = hook_lists.removing(before, [hook for hook in earlier if hook not in wanted])
        document = document | {"hooks": hooks["hooks"]}
    else:
        try:
            document = hook_lists.adding(document, returning)
        except ValueError as error:
            raise DocumentError(f"{path}: {error}; copy them over, and delete the plugin") from None
    data = origin.text.encode() if document == before else file.render(document)
    plan.move(file, data, origin.mode)
