"""What `hookctl plugins` shows, as JSON values."""

from collections.abc import Iterable, Iterator
from typing import Any

from hookd import hosts
from hookd.events import EventKind
from hookd.hosts import hook_formats
from hookd.plugins import shortfalls
from hookd.plugins.api import Role
from hookd.plugins.loading.registry import Registry
from hookd.plugins.runner import Runner
from hookd.plugins.user_hook import UserHook


def identity(hook: UserHook) -> dict[str, Any]:
    declared = hook.declared
    conditions = declared.matcher, declared.tool_match, declared.match_pattern, declared.condition
    is_about_files = declared.event in hook_formats.FILE_TRIGGERS
    return {
        "plugin": hook.plugin,
        "hook": hook.name,
        "type": "command" if hook.argv else "python",
        "event": declared.event if is_about_files else hook.event.value,
        "dialect": hook.dialect or hook_formats.COMMON,
        "matches": " ".join(filter(None, conditions)) or "*",
    }


def limits(hook: UserHook, role: Role) -> Iterator[tuple[str, str]]:
    for name, dialect in hosts.DIALECTS.items() if role == "hook" else ():
        yield from ((words, name) for words in shortfalls.foreseen(hook, dialect))
        if hook.event is EventKind.STOP and hook.event not in dialect.blockable:
            yield shortfalls.CANNOT_GO_ON, name


def by_words(found: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each shortfall with the dialects that have it."""
    grouped: dict[str, list[str]] = {}
    for words, dialect in dict.fromkeys(found):
        grouped.setdefault(words, []).append(dialect)
    return grouped


def problems(registry: Registry, runner: Runner) -> list[str]:
    return registry.catalog.problems + [
        f"{hook.plugin}: {hook.name} keeps failing; last it {runner.stats(hook).last_error}"
        for hook in registry.every_hook()
        if runner.stats(hook).is_failing
    ]


def listing(registry: Registry, runner: Runner) -> dict[str, Any]:
    hooks = []
    for role, found in registry.by_role.items():
        for hook in found:
            stats = runner.stats(hook)
            figures = {
                "runs": stats.timings.count,
                "failures": stats.failures,
                **stats.timings.percentiles(),
                "last_error": stats.last_error or None,
                "last_message": stats.last_message or None,
                "not_honoured": by_words([*limits(hook, role), *stats.shortfalls]),
            }
            hooks.append(identity(hook) | ({} if role == "hook" else {"event": role}) | figures)
    notes = [note for plugin in registry.catalog.plugins for note in plugin.notes]
    return {"hooks": hooks, "problems": problems(registry, runner), "notes": notes}
