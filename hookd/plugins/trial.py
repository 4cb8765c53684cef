"""Using the plugins without a daemon: to list them, or to try them on a made-up event."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any

from msgspec.structs import replace

from hookd import hosts
from hookd.config import Settings
from hookd.dispatch.call import DECISIONS, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.events import NO_OBJECTION, Decision, Event, Outcome, combine
from hookd.hosts.dialect import Dialect
from hookd.paths import Paths
from hookd.plugins import report, shortfalls
from hookd.plugins.answers import Answers
from hookd.plugins.command.message import message
from hookd.plugins.loading.registry import Registry
from hookd.plugins.runner import PluginInput, Runner
from hookd.plugins.user_hook import Result, UserHook
from hookd.worktree.project import project_root


async def listing(paths: Paths, settings: Settings) -> dict[str, Any]:
    async with _loaded(paths, settings, show_output=False) as (registry, runner):
        return report.listing(registry, runner)


async def attempt(
    paths: Paths,
    configuration: Configuration,
    dialect: Dialect,
    event: Event,
    env: Mapping[str, str],
    only: str,
) -> dict[str, Any]:
    """Run what matches, of all plugins or `only` one, and say what came of it."""
    project = project_root(event.cwd, paths.home)
    event = replace(event, session_id=event.session_id or "test", project=project)
    given = PluginInput(event, env, paths)
    async with _loaded(paths, configuration.settings, show_output=True) as (registry, runner):
        selector = registry.selector
        eligible = [h for h in selector.hooks if h.hears(event.kind) and only in ("", h.plugin)]
        matching = [hook for hook in await selector.select(event) if hook in eligible]

        async def timed(hook: UserHook) -> tuple[Result, float]:
            started = time.perf_counter()
            return await runner.run(hook, given), time.perf_counter() - started

        runs = dict(zip(matching, await asyncio.gather(*map(timed, matching)), strict=True))
        listed = report.listing(registry, runner)
    hooks = {hook: report.identity(hook) | {"matched": False} for hook in eligible}
    outcome, answers = NO_OBJECTION, Answers(dialect, event, paths, Ruling())
    for hook, (result, seconds) in runs.items():
        if hook.declared.is_awaited:
            outcome = combine(outcome, result.outcome)
            answers.take(hook, result)
        own = ((words, dialect.name) for words in answers.shortfalls[hook] if dialect.name != "api")
        not_honoured = report.by_words([*_in_each_host(hook, event, result), *own])
        hooks[hook] |= _shown(result, seconds) | {"not_honoured": not_honoured}
        if hook.dialect:
            hooks[hook]["stdin"] = given.messages_for(hook)
    if rewritten := answers.ruling.rewritten:
        verdict = configuration.guard.inspect(rewritten, event.cwd, env, None)
        outcome = combine(
            outcome, Outcome(DECISIONS.get(verdict.tier, Decision.ALLOW), verdict.message)
        )
    return listed | {
        "stdin": message(event, paths),
        "hooks": list(hooks.values()),
        "decision": outcome.decision.value,
        "reason": outcome.reason,
        "updated_input": answers.ruling.outcome.updated_input,
        "messages": [note.text for note in answers.ruling.notes if not note.plugin],
    }


def _shown(result: Result, seconds: float) -> dict[str, Any]:
    said = result.outcome
    return {
        "matched": True,
        "decision": said.decision.value,
        "reason": said.reason,
        "context": said.context,
        "message": said.notice,
        "updated_input": said.updated_input,
        "updated_output": said.updated_output,
        "exit_code": result.exit_code,
        "error": result.complaint or None,
        "ms": round(seconds * 1000, 3),
    }


def _in_each_host(hook: UserHook, event: Event, result: Result) -> list[tuple[str, str]]:
    found = []
    for name, dialect in hosts.DIALECTS.items():
        said = list(shortfalls.foreseen(hook, dialect))
        if dialect.sends(event.kind) and hook.declared.is_awaited:
            said += shortfalls.of(dialect, event, result)
        elif dialect.sends(event.kind):
            said += shortfalls.of_late(hook, result)
        found += [(words, name) for words in said]
    return found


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
