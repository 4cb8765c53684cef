"""Puts each tool call before the guard."""

import asyncio
import time
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from hookd.dispatch.call import DECISIONS, Call, Ruling
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook, Severity
from hookd.events import AFTER_TOOL, Decision, EventKind, Tier, paragraphs
from hookd.guard import Verdict
from hookd.guard.effects import Access
from hookd.guard.effort import OverQuotaError
from hookd.guard.losses import weigh
from hookd.guard.rules import packs
from hookd.guard.stakes import Files
from hookd.guard.tools.table import table
from hookd.paths import Paths
from hookd.store import pause
from hookd.store.custody import Answer, Question
from hookd.support.log import log
from hookd.support.threads import ThreadPool

_INLINE_STEPS = 250
_WEIGHING_SECONDS = 0.25
_ANSWER_BY = 52  # seconds after an event arrives, of which plugins may have taken most
_WAY_OUT = " If it is a false alarm, tell the user that they can run `hookctl allow --last`."


class Keeper(Protocol):
    """What the guard needs to know of undo."""

    def covers(self, call: Call) -> bool: ...
    def has_saved(self, call: Call) -> bool: ...
    async def answer(self, call: Call, question: Question) -> Answer | None: ...


class SecurityValidator(Hook):
    name = "security_validator"
    sees_probes = True
    events = AFTER_TOOL | {EventKind.PRE_TOOL_USE}

    def __init__(self, paths: Paths, keeper: Keeper) -> None:
        self._paths, self._home, self._keeper = paths, str(paths.home), keeper
        self._pool = ThreadPool("the guard", timeout=15, threads=2)
        self._scales = ThreadPool("weighing a loss", timeout=10, threads=4)
        self._is_warm = False

    def configure(self, configuration: Configuration) -> None:
        self._enabled = configuration.settings.hooks.security_validator.enabled
        self.severity = Severity.FATAL if self._enabled else Severity.INFO

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        """Switched off, or after a file tool whose start it missed, it still tells the effects."""
        ruling = await self.judge(call, ruling)
        return ruling if self._enabled else Ruling()

    async def judge(self, call: Call, ruling: Ruling) -> Ruling:
        tool, tool_call, guard = call.event.tool, call.tool_call, call.configuration.guard
        is_before = call.event.kind is EventKind.PRE_TOOL_USE
        if tool and tool_call and (is_before or not (tool_call.effects or tool_call.is_command)):
            inspect = partial(guard.inspect, tool, call.event.cwd, call.caller.env)
            try:
                verdict = inspect(_INLINE_STEPS)
            except OverQuotaError:
                verdict = await self._pool.run(inspect, None)
            earlier = call.original and tool_call.effects
            tool_call.effects = earlier.joined(verdict.effects) if earlier else verdict.effects
            if is_before and self._enabled:
                verdict = await self._weigh(call, verdict) if verdict.stakes else verdict
                ruling = replace(ruling, no_rule_applies=verdict.no_rule_applies)
                if verdict.tier or verdict.uninspected:
                    return self._unless_paused(call, ruling, verdict)
        return ruling

    def _unless_paused(self, call: Call, ruling: Ruling, verdict: Verdict) -> Ruling:
        if verdict.tier is Tier.CONFIRM and pause.seconds_left(self._paths):
            verdict = verdict.while_paused()
            ruling = replace(ruling, paused=verdict.tier < Tier.CONFIRM)
        return _with_verdict(call, ruling, verdict)

    async def _weigh(self, call: Call, verdict: Verdict) -> Verdict:
        loop, is_covered = asyncio.get_running_loop(), self._keeper.covers(call)

        def ask(question: Question) -> Answer | None:
            answer = asyncio.run_coroutine_threadsafe(self._keeper.answer(call, question), loop)
            return answer.result(timeout=10)

        if not (is_covered or verdict.tier):
            return verdict
        if is_covered and _only_overwrites(verdict) and self._keeper.has_saved(call):
            return weigh(replace(verdict, stakes=()), self._home, 0, None)  # which reads nothing
        try:
            arguments = verdict, self._home, _WEIGHING_SECONDS, ask if is_covered else None
            weighed = await self._scales.run(weigh, *arguments)
        except Exception as error:  # the rules' own verdict stands
            log.warning("weighing failed", error=error)
            return verdict
        if time.monotonic() - call.received > _WEIGHING_SECONDS:
            log.info("weighing was slow, and may have been cut short", chat=call.chat.id)
        return weighed

    async def tick(self) -> None:
        """Rules load on first use. Load the rest now, when the first events have been answered."""
        if not self._is_warm:
            self._is_warm = True
            await self._pool.run(lambda: (table(), *map(packs.pack_index, packs.PROGRAMS)))


class RewriteValidator(Hook):
    """Puts a call that a plugin has rewritten before the guard as well.

    The first verdict stands too: a wrapper can hide a command from the guard, and an older
    version of a host may run the original.
    """

    name = "rewrite_validator"
    severity = Severity.FATAL
    events = frozenset({EventKind.PRE_TOOL_USE})

    def __init__(self, validator: SecurityValidator) -> None:
        self._validator = validator

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        if not call.original:
            return ruling
        async with asyncio.timeout(call.received - call.waited + _ANSWER_BY - time.monotonic()):
            second = await self._validator.judge(call, Ruling())
        uninspected, notice = (
            ruling.uninspected or second.uninspected,
            second.notice or ruling.notice,
        )
        ruling = replace(ruling, uninspected=uninspected, notice=notice)
        ruling = replace(ruling, paused=ruling.paused or second.paused)
        if not second.tier or second.tier < ruling.tier:
            return ruling
        first, said = ruling.outcome, second.outcome
        is_another = second.tier == ruling.tier and first.rule != said.rule
        reason = paragraphs(f"A plugin rewrote this call. {said.reason}", first.reason * is_another)
        outcome = replace(first, decision=said.decision, reason=reason, rule=said.rule)
        remedies = second.remedies and tuple(dict.fromkeys(ruling.remedies + second.remedies))
        return replace(ruling, outcome=outcome, tier=second.tier, why=second.why, remedies=remedies)


class StrictMode(Hook):
    """Has the guard rule on what went unchecked for reasons outside it, as on its own gaps."""

    name = "strict_mode"
    severity = Severity.FATAL
    sees_probes = True
    events = frozenset({EventKind.PRE_TOOL_USE})

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        if not ruling.uninspected:
            return ruling
        verdict = call.configuration.guard.uninspected(ruling.uninspected, call.event.cwd)
        return _with_verdict(call, ruling, verdict)


def _only_overwrites(verdict: Verdict) -> bool:
    """Files that undo is told of, and no rule asks about. With a copy, that passes in silence."""
    told = [Files(*each) for each in verdict.effects.each if each.access is Access.WRITE]
    return all(each.target in told and not each.hit.tier for each in verdict.stakes)


def _with_verdict(call: Call, ruling: Ruling, verdict: Verdict) -> Ruling:
    ruling = replace(ruling, uninspected=verdict.uninspected or ruling.uninspected)
    if verdict.tier <= ruling.tier:
        return ruling
    log.info("guard", tier=str(verdict.tier), rule=verdict.rule, chat=call.chat.id)
    decision = DECISIONS.get(verdict.tier, Decision.ALLOW)
    remedies = verdict.remedies()
    reason = verdict.message + _WAY_OUT * bool(remedies)
    outcome = replace(ruling.outcome, decision=decision, reason=reason, rule=verdict.rule)
    why = f"It {verdict.stake}. {verdict.reason}" if verdict.stake else verdict.reason
    ruled = replace(ruling, outcome=outcome, tier=verdict.tier, why=why, notice=verdict.notice)
    return replace(ruled, no_rule_applies=False, remedies=remedies)
