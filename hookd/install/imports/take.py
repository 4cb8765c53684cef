"""Moving hooks from the agents' files into a plugin for each file.

A plugin fires in every agent. So the same hook in several files moves from all, or from none.
"""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hookd.config.plugins import PluginSettings
from hookd.errors import DocumentError
from hookd.hosts import hook_lists
from hookd.hosts.hook_lists import ListedHook
from hookd.install.imports import sources
from hookd.install.imports.record import Origin, Record
from hookd.install.imports.sources import Examine, Examined, Source
from hookd.install.plan import Plan
from hookd.paths import HOOKS_FILE
from hookd.support.jsonfile import JsonFile

Plugins = dict[str, list[Examined]]
"""The command hooks that each plugin runs now."""


class Fate(NamedTuple):
    source: Source
    hook: ListedHook
    examined: Examined
    stays: str = ""
    """The reason, if it does."""
    plugin: str = ""
    """Otherwise, the one that runs it from now on."""
    is_copied: bool = False
    """False if that plugin has it already, or gets a twin of it."""
    is_shared: bool = False
    """A twin stands in for it, so it is the record that keeps its own spelling."""


class Taking:
    def __init__(
        self, plan: Plan, settings: PluginSettings, plugins: Plugins, examine: Examine
    ) -> None:
        self._plan, self._paths = plan, plan.paths
        self._settings, self._plugins, self._examine = settings, plugins, examine
        self._record = Record.load(plan.paths)
        self._names = {Path(path): each.plugin for path, each in self._record.origins.items()}
        self._unread: list[tuple[str, Path]] = []
        """The command and file of each hook whose event the loader cannot tell."""

    def plan(self, found: list[Source], chosen: list[Source]) -> list[Fate]:
        """Plans the move of the `chosen` files' hooks, and returns what becomes of each."""
        jobs: dict[object, list[Fate]] = {}
        self._unread += self._in_other_hosts(found)
        for source in found:
            obstacle = source.obstacle or self._obstacle_in_plugin(source)
            for hook in source.hooks:
                examined = self._examine(source.file.document, hook)
                fate = Fate(source, hook, examined, examined.obstacle or obstacle)
                jobs.setdefault(examined.job, []).append(fate)
                if not examined.event:
                    self._unread.append((hook.command, source.path))
        settled = [fate for twins in jobs.values() for fate in self._settle(twins, chosen)]
        fates = [fate for fate in settled if fate.source in chosen]
        fates.sort(key=lambda fate: (chosen.index(fate.source), fate.source.hooks.index(fate.hook)))
        moving = [
            (source, its)
            for source in chosen
            if (its := [fate for fate in fates if fate.source is source and not fate.stays])
        ]
        # In this order, a crash leaves a hook firing twice rather than never.
        for each in moving:
            self._remember(*each)
        if moving:
            self._record.save_with(self._plan)
        for each in moving:
            self._copy(*each)
        for each in moving:
            self._remove(*each)
        return fates

    def _settle(self, twins: list[Fate], chosen: list[Source]) -> Iterator[Fate]:
        """For the hooks that run one command on one event."""
        free = [fate for fate in twins if not fate.stays]
        # The first is the one that is copied, and the common dialect can block on the most events.
        free.sort(key=lambda fate: bool(fate.examined.dialect))
        yield from (fate for fate in twins if fate.stays)
        if not free:
            return
        job = free[0].examined.job
        running = {
            name: [each.conditions for each in hooks if each.job == job]
            for name, hooks in self._plugins.items()
            if any(each.job == job for each in hooks)
        }
        if clash := self._clash(twins, chosen, running):
            yield from (fate._replace(stays=clash) for fate in free)
            return
        holder = next(iter(running), None) or self._name(free[0].source)
        held, copied = running.get(holder, []), list[object]()
        for fate in free:
            conditions = fate.examined.conditions
            is_shared = conditions in copied or self._name(fate.source) != holder
            if is_copied := not is_shared and conditions not in held:
                copied.append(conditions)
            yield fate._replace(plugin=holder, is_copied=is_copied, is_shared=is_shared)

    def _clash(
        self, twins: list[Fate], chosen: list[Source], running: dict[str, list[object]]
    ) -> str:
        """Why moving them would make the command run twice for one call."""
        free = [fate for fate in twins if not fate.stays]
        files = {fate.source.path: fate.source for fate in free}
        for twin in twins:
            if twin.stays and twin.source.path not in files:
                return f"{twin.source.path} keeps the same hook, so it would fire twice"
            if twin.source not in chosen:
                return f"{twin.source.path} has the same hook; import with no path, to move both"
        for command, path in self._unread:
            if command == free[0].hook.command and path not in files:
                return f"{path} keeps the same command, so it could fire twice"
        places = {
            str(path): [fate.examined.conditions for fate in free if fate.source is source]
            for path, source in files.items()
        }
        for name, conditions in running.items():
            if name not in self._names.values():
                return f"the plugin {name} has it too, so it fires twice; remove one"
            if [self._names.get(path) for path in files] != [name]:
                places[f"the plugin {name}"] = conditions
        if len(set(map(frozenset, places.values()))) > 1:
            return f"{' and '.join(places)} have it under different conditions; keep one of them"
        return ""

    def _in_other_hosts(self, found: list[Source]) -> Iterator[tuple[str, Path]]:
        """The commands of those that hookd takes no hooks from."""
        for _, file in sources.registered_files(self._paths):
            if not any(file.path == source.path for source in found):
                with contextlib.suppress(ValueError):
                    yield from ((h.command, file.path) for h in hook_lists.hooks_in(file.document))

    def _obstacle_in_plugin(self, source: Source) -> str:
        if not self._settings.enabled:
            return f"`plugins.enabled` is false in {self._paths.settings}"
        if (name := self._names.get(source.path)) is None:
            return ""
        if name in self._settings.disabled:
            return f"its plugin, {name}, is in `plugins.disabled` in {self._paths.settings}"
        try:
            hook_lists.adding(self._plugin_file(source).document, source.hooks)
        except DocumentError as error:
            return f"its plugin is broken: {error}"
        except ValueError as error:
            return f"it does not fit into its plugin, {name}: {error}"
        return ""

    def _name(self, source: Source) -> str:
        if source.path not in self._names:
            base = re.sub(r"[^\w.-]+", "-", f"{source.host.name}-{source.kind.label}")[:60]
            taken = {*self._names.values(), *self._settings.disabled}
            self._names[source.path] = next(
                name
                for name in (f"{base}-{n}" if n > 1 else base for n in count(1))
                if name not in taken and not os.path.lexists(self._paths.plugins / name)
            )
        return self._names[source.path]

    def _plugin_file(self, source: Source) -> JsonFile:
        return JsonFile(self._paths.plugins / self._name(source) / HOOKS_FILE)

    def _remember(self, source: Source, fates: list[Fate]) -> None:
        first = Origin(
            host=source.host.name,
            plugin=self._name(source),
            text=(source.file.original or b"").decode(),
            mode=stat.S_IMODE(source.path.stat().st_mode),
            is_agent=bool(source.kind.agent),
            holds_only_hooks=source.kind.holds_only_hooks,
        )
        origin = self._record.origins.setdefault(str(source.path), first)
        for fate in fates:
            if fate.is_shared and (fate.plugin, fate.hook) not in origin.shared:
                origin.shared.append((fate.plugin, fate.hook))

    def _copy(self, source: Source, fates: list[Fate]) -> None:
        if copied := [fate.hook for fate in fates if fate.is_copied]:
            file = self._plugin_file(source)
            document = file.document or sources.alone(source.file.document, [])
            self._plan.move(file, file.render(hook_lists.adding(document, copied)))

    def _remove(self, source: Source, fates: list[Fate]) -> None:
        left = hook_lists.removing(source.file.document, [fate.hook for fate in fates])
        goes = source.kind.holds_only_hooks and not left.get("hooks")  # Kiro rejects an empty list
        self._plan.move(source.file, None if goes else source.file.render(left))
