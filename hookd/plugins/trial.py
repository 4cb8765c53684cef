"""Using the plugins without a daemon: to list them, or to try them on a made-up event."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any

from msgspec.structs import replace

from hookd.config import Settings
from hookd.events import NO_OBJECTION, Event, combine
from hookd.paths import Paths
from hookd.plugins import report
from hookd.plugins.command.message import message
from hookd.plugins.loading.registry import Registry
from hookd.plugins.runner import PluginInput, Runner
from hookd.plugins.user_hook import UserHook
from hookd.worktree.project import project_root


async def listing(paths: Paths, settings: Settings) -> dict[str, Any]:
    async with _loaded(paths, settings, show_output=False) as (registry, runner):
        return report.listing(registry, runner)


async def attempt(
    paths: Paths, settings: Settings, event: Event, env: Mapping[str, str], only: str
) -> dict[str, Any]:
    """Run what matches, of all plugins or `only` one, and say what came of it."""
    project = project_root(event.cwd, paths.home)
    event = replace(event, session_id=event.session_id or "test", project=project)
    given = PluginInput(event, env, paths)
    async with _loaded(paths, settings, show_output=True) as (registry, runner):
        selector = registry.selector
        eligible = [h for h in selector.hooks if h.event is event.kind and only in ("", h.plugin)]
        matching = [hook for hook in await selector.select(event) if hook in eligible]
        outcomes = dict.fromkeys(matching, NO_OBJECTION)

        async def run(hook: UserHook) -> dict[str, Any]:
            if hook not in matching:
                return report.identity(hook) | {"matched": False}
            started = time.perf_counter()
            result = await runner.run(hook, given)
            outcomes[hook] = result.outcome
            return report.identity(hook) | {
                "matched": True,
                "decision": result.outcome.decision.value,
                "reason": result.outcome.reason,
                "context": result.outcome.context,
                "exit_code": result.exit_code,
                "error": result.complaint or None,
                "ms": round((time.perf_counter() - started) * 1000, 3),
            }

        hooks = await asyncio.gather(*map(run, eligible))
        outcome = NO_OBJECTION
        for hook in matching:
            outcome = outcome if hook.declared.background else combine(outcome, outcomes[hook])
        return report.listing(registry, runner) | {
            "stdin": message(event, paths),
            "hooks": hooks,
            "decision": outcome.decision.value,
            "reason": outcome.reason,
        }


@contextlib.asynccontextmanager
async def _loaded(
    paths: Paths, settings: Settings, *, show_output: bool
) -> AsyncIterator[tuple[Registry, Runner]]:
    registry, runner = Registry(paths, show_output=show_output), Runner()
    registry.settings = settings
    try:
        await registry.update()
        yield registry, runner
    finally:
        runner.close()
        registry.close()
