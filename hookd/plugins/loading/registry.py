"""The plugins that are in force, kept in step with the disk."""

import asyncio
from typing import NamedTuple

from msgspec.structs import replace

from hookd.config import Settings
from hookd.config.plugins import Declaration
from hookd.errors import HookdError, describe
from hookd.events import EventKind
from hookd.paths import Paths
from hookd.plugins.api import Role
from hookd.plugins.loading.catalog import PYTHON_FILE, Catalog, Plugin, discover
from hookd.plugins.selection import Selector
from hookd.plugins.user_hook import UserHook, declared_as, prepare
from hookd.plugins.warm import WarmPlugin
from hookd.support.threads import ThreadPool

# The extension points are treated as hooks with these settings.
_EXTENSIONS = {
    "title": Declaration(event=EventKind.USER_PROMPT_SUBMIT, timeout=2),
    "journal": Declaration(event=EventKind.STOP, background=True, timeout=10),
}


class _Warm(NamedTuple):
    sources: int | None
    plugin: WarmPlugin
    error: str


class Registry:
    def __init__(self, paths: Paths, *, show_output: bool = False) -> None:
        self._paths = paths
        self._show_output = show_output
        self._reader = ThreadPool("reading the plugins", timeout=3)
        self._updating = asyncio.Lock()
        self._loaded_with: Settings | None = None
        self._warm: dict[str, _Warm] = {}
        self.settings = Settings()
        self.catalog = Catalog([], {})
        self.by_role: dict[Role, list[UserHook]] = {"hook": [], "title": [], "journal": []}
        self.selector = Selector([])
        self.unloaded: list[str] = []
        """Plugins with no version in force, whose hooks are therefore unknown."""

    @property
    def has_loaded(self) -> bool:
        return self._loaded_with is not None

    def every_hook(self) -> list[UserHook]:
        return [hook for hooks in self.by_role.values() for hook in hooks]

    def looks_current(self) -> bool:
        return (
            self._loaded_with is self.settings
            and not self._updating.locked()
            and not self.catalog.looks_stale()
        )

    async def update(self) -> None:
        async with self._updating:
            settings = self.settings
            # Equal settings, read anew, mean `hookctl reload`: the workers restart, for the sake of
            # a change that hookd cannot see.
            reloaded = self._loaded_with is not settings and self._loaded_with == settings
            if self._loaded_with is not settings or self.catalog.is_stale():
                catalog = await self._reader.run(discover, self._paths, settings)
                await self._start_workers(catalog, anew=reloaded)
                self._activate(catalog)
                self._loaded_with = settings

    def close(self) -> None:
        for warm in self._warm.values():
            warm.plugin.kill()

    async def _start_workers(self, catalog: Catalog, *, anew: bool) -> None:
        async def start(plugin: Plugin) -> tuple[str, _Warm]:
            known = self._warm.get(plugin.name)
            if known and known.sources == plugin.python and not anew:
                return plugin.name, known
            path = plugin.root / PYTHON_FILE
            warm = WarmPlugin(self._paths, path, show_output=self._show_output)
            try:
                await warm.start()
            except (HookdError, OSError) as error:
                last_good = known.plugin if known else warm
                return plugin.name, _Warm(plugin.python, last_good, describe(error))
            return plugin.name, _Warm(plugin.python, warm, "")

        started = await asyncio.gather(*(start(one) for one in catalog.plugins if one.python))
        earlier, self._warm = self._warm, dict(started)
        for name, warm in earlier.items():
            if name not in self._warm or self._warm[name].plugin is not warm.plugin:
                warm.plugin.retire()

    def _activate(self, catalog: Catalog) -> None:
        by_role: dict[Role, list[UserHook]] = {"hook": [], "title": [], "journal": []}
        earlier = {plugin.name: plugin.hooks for plugin in self.catalog.plugins}
        self.unloaded = []
        for plugin in catalog.plugins:
            if plugin.unreadable:
                plugin.hooks = earlier.get(plugin.name, plugin.hooks)
            by_role["hook"] += plugin.hooks
            if warm := self._warm.get(plugin.name):
                _add_functions(plugin, warm, by_role)
            if (plugin.unreadable and not plugin.hooks) or (warm and warm.plugin.functions is None):
                self.unloaded.append(plugin.name)
        if self.settings.hooks.update_tab_title.strategy == "plugin" and not by_role["title"]:
            for plugin in catalog.plugins[:1]:
                plugin.notes.append("the title's `strategy` is `plugin`, but none has a strategy")
        self.catalog, self.by_role, self.selector = catalog, by_role, Selector(by_role["hook"])


def _add_functions(plugin: Plugin, warm: _Warm, by_role: dict[Role, list[UserHook]]) -> None:
    path = plugin.root / PYTHON_FILE
    if warm.error:
        plugin.problems.append(warm.error)
    elif not warm.plugin.functions:
        plugin.notes.append(f"{path}: has no hooks; decorate a function with @hookd.on(...)")
        warm.plugin.kill()
    for index, function in enumerate(warm.plugin.functions or ()):
        with plugin.checking(f"{path}: {function.name}"):
            declared = _EXTENSIONS.get(function.role) or declared_as(
                Declaration, function.declaration, strict=True
            )
            hook = prepare(plugin.name, plugin.root, function.name, declared)
            by_role[function.role].append(replace(hook, worker=warm.plugin, function=index))
