"""Running hooks, so many at a time, and keeping count of how each one fares."""

import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from hookd.errors import HookdError, describe, is_shortage
from hookd.events import AFTER_TOOL, Decision, Event, Outcome
from hookd.paths import Paths
from hookd.plugins.command import command_line, process, replies
from hookd.plugins.command.message import messages, with_transcript
from hookd.plugins.user_hook import MAX_TIMEOUT, Result, UserHook
from hookd.plugins.warm import WorkerLost
from hookd.plugins.wire import Task
from hookd.support import redact
from hookd.support.log import log
from hookd.support.threads import ThreadPool
from hookd.support.timings import Timings

MAX_RUNNING = 16
MAX_QUEUED = 256
MAX_BACKGROUND_BYTES = 8 << 20
_SAMPLES = 256
_MAX_FAILURES_IN_A_ROW = 3
_MAX_REASON = 4000
_MAX_MESSAGE = 300
_MAX_SHORTFALLS = 40


class PluginInput:
    """One event, as all of its hooks share it."""

    def __init__(self, event: Event, env: Mapping[str, str], paths: Paths, size: int = 0) -> None:
        self.event = event
        self.size = size
        self._env = env
        self._paths = paths

    def messages_for(self, hook: UserHook) -> list[dict[str, Any]]:
        """What a command hook reads, for each time that it runs."""
        return messages(hook, self.event, self._paths)

    def env_for(self, hook: UserHook) -> dict[str, str]:
        event = self.event
        told = {"CLAUDE_PROJECT_DIR": event.project, "CLAUDE_CODE_SESSION_ID": event.session_id}
        if translator := hook.filter.translator:
            told |= translator.variables(event)
        told = {name: value.replace("\0", "") for name, value in told.items()}
        return {**self._env, **process.variables(self._paths, hook.plugin, hook.root), **told}


class HookStats(Struct):
    failures: int = 0
    last_error: str = ""
    failures_in_a_row: int = 0
    last_message: str = ""
    shortfalls: dict[tuple[str, str], None] = {}
    """What of its replies was not honoured, each with the dialect's name."""
    timings: Timings = field(default_factory=lambda: Timings(_SAMPLES))

    @property
    def is_failing(self) -> bool:
        return self.failures_in_a_row >= _MAX_FAILURES_IN_A_ROW


class _Lane:
    """Hooks that the agent waits for have their own, so background ones never hold them up."""

    def __init__(self, name: str, max_bytes: float) -> None:
        self.threads = ThreadPool(name, timeout=MAX_TIMEOUT, threads=MAX_RUNNING)
        self.admitted: list[tuple[UserHook, object]] = []
        self._max_bytes = max_bytes

    def has_room(self, given: object) -> bool:
        """An event that is larger than the limit has room, unless others have used it up."""
        others = {e for _, e in self.admitted if isinstance(e, PluginInput) and e is not given}
        is_light = sum(each.size for each in others) < self._max_bytes
        return is_light and len(self.admitted) < MAX_RUNNING + MAX_QUEUED


class Runner:
    def __init__(
        self,
        health_changed: Callable[[], None] = lambda: None,
        skipped: Callable[[UserHook, str], None] = lambda *_: None,
    ) -> None:
        """`skipped` hears of background hooks alone, since a result tells of the others."""
        self._health_changed, self._skipped = health_changed, skipped
        # An agent that waits holds its event in memory anyway, and sends no other meanwhile.
        self._awaited = _Lane("hooks", math.inf)
        self._lasting = _Lane("lasting hooks", MAX_BACKGROUND_BYTES)
        self._background = _Lane("background hooks", MAX_BACKGROUND_BYTES)
        self._stats: dict[object, HookStats] = {}
        self._closed = False

    def stats(self, hook: UserHook) -> HookStats:
        return self._stats.get(hook.key) or self._stats.setdefault(hook.key, HookStats())

    def keep_only(self, hooks: Iterable[UserHook]) -> None:
        """Forget the figures of hooks that have gone or been rewritten."""
        self._stats = {hook.key: self.stats(hook) for hook in hooks}

    async def run(
        self, hook: UserHook, given: PluginInput | dict[str, Any], deadline: float | None = None
    ) -> Result:
        """Run a hook on an event or a journal entry.

        `deadline` is when the agent needs it by. It is infinite for a hook that may run on after
        the agent has waited for it, and None if the agent does not wait.
        """
        lane = {None: self._background, math.inf: self._lasting}.get(deadline, self._awaited)
        started, has_room = time.monotonic(), lane.has_room(given)
        lane.admitted.append((hook, given))
        try:
            if not has_room:
                result = _not_run("too many others are waiting; make it quicker, or match less")
            elif isinstance(given, PluginInput) and hook.argv:
                result = await lane.threads.start(self._run_command, hook, given, deadline)
            else:
                result = await _call_function(hook, given, deadline)
        except (HookdError, OSError) as error:
            result = Result(failure="could not start", detail=describe(error))
            result = _not_run(describe(error)) if is_shortage(error) else result
        except Exception as error:  # what the other hooks say must still count
            result = Result(failure="could not be run on this event", detail=type(error).__name__)
        finally:
            lane.admitted.remove((hook, given))
        self._count(hook, result, time.monotonic() - started)
        if result.was_skipped and deadline is None:
            self._skipped(hook, result.detail)
        return replace(result, outcome=_verdict(hook, result))

    def remark(self, hook: UserHook, result: Result, dialect: str, shortfalls: list[str]) -> None:
        """Keep for `hookctl plugins` what may not have reached the user in another way."""
        stats = self.stats(hook)
        stats.last_message = redact.head(result.outcome.notice, _MAX_MESSAGE) or stats.last_message
        for words in shortfalls:
            if (words, dialect) not in stats.shortfalls and len(stats.shortfalls) < _MAX_SHORTFALLS:
                stats.shortfalls[words, dialect] = None
                log.info("reply not honoured", plugin=hook.plugin, host=dialect, reason=words)

    def close(self) -> None:
        self._closed = True
        for hook in dict.fromkeys(
            hook for hook, _ in self._background.admitted + self._lasting.admitted
        ):
            self._skipped(hook, "the daemon stopped before it was done")
        process.kill_all()

    def _run_command(self, hook: UserHook, given: PluginInput, deadline: float | None) -> Result:
        results = []
        for message in given.messages_for(hook):
            if (timeout := _time_left(hook, deadline)) <= 0 or self._closed:
                results.append(_not_run("its turn came too late"))
                break
            result = _run_once(hook, given, message, timeout)
            results.append(result)
            is_refused = result.outcome.decision is Decision.BLOCK and hook.event not in AFTER_TOOL
            if is_refused or result.exit_code is None:
                break
        return reduce(replies.joined, results) if results else Result()

    def _count(self, hook: UserHook, result: Result, seconds: float) -> None:
        stats = self.stats(hook)
        stats.timings.add(seconds)
        was_failing = stats.is_failing
        if not result.was_skipped:
            stats.failures_in_a_row = stats.failures_in_a_row + 1 if result.failure else 0
        if result.failure:
            stats.failures += 1
            stats.last_error = result.complaint
            log.warning("plugin failed", plugin=hook.plugin, on=hook.event, reason=result.failure)
        if stats.is_failing != was_failing:
            self._health_changed()


def _run_once(
    hook: UserHook, given: PluginInput, message: dict[str, Any], timeout: float
) -> Result:
    event, env = given.event, given.env_for(hook)
    argv = command_line.expanded(hook.argv, env)
    if translator := hook.filter.translator:
        argv = command_line.pasted(argv, translator.placeholders(event, message))
    cwd = event.cwd if os.path.isdir(event.cwd) else str(hook.root)
    with with_transcript(hook, message) as keys:
        stdin = bytearray()
        msgspec.json.Encoder().encode_into(keys, stdin)
        stdin += b"\n"
        result = replies.interpret(hook, process.run(argv, stdin, cwd, env, timeout))
    return replies.in_common_keys(result, hook, event.tool, message)


async def _call_function(
    hook: UserHook, given: PluginInput | dict[str, Any], deadline: float | None
) -> Result:
    assert hook.worker
    task = Task(hook.function, awaited=deadline is not None)
    if isinstance(given, PluginInput):
        task.event = given.event
    else:
        task.entry = given
    try:
        answer = await hook.worker.call(task, _time_left(hook, deadline))
    except WorkerLost as error:
        return Result(failure=str(error))
    if answer.error:
        return Result(failure="raised an exception", detail=answer.error)
    return Result(answer.outcome or Outcome(), title=answer.title)


def _not_run(why: str) -> Result:
    return Result(failure="was not run", detail=why, was_skipped=True)


def _time_left(hook: UserHook, deadline: float | None) -> float:
    return hook.timeout if deadline is None else min(hook.timeout, deadline - time.monotonic())


def _verdict(hook: UserHook, result: Result) -> Outcome:
    outcome = result.outcome
    if result.failure and hook.declared.on_failure == "block":
        reason = f"The plugin {hook.plugin} must check this, but its hook {result.complaint}"
        outcome = Outcome(Decision.BLOCK, reason)
    if outcome.allowed:
        return outcome
    reason = outcome.reason.strip()[:_MAX_REASON] or f"The plugin {hook.plugin} objects to this."
    return replace(outcome, reason=reason, rule=f"plugin:{hook.plugin}")
