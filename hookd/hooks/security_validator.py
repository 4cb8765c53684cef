"""Puts each tool call before the guard."""

from functools import partial

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Hook, Severity
from hookd.events import Decision, EventKind, Outcome, Tier
from hookd.guard.effort import OverQuotaError
from hookd.guard.rules import packs
from hookd.support.log import log
from hookd.support.threads import ThreadPool

_INLINE_STEPS = 250
_DECISIONS = {Tier.CONFIRM: Decision.ASK, Tier.BLOCK: Decision.BLOCK}


class SecurityValidator(Hook):
    name = "security_validator"
    severity = Severity.FATAL
    sees_probes = True

    def __init__(self) -> None:
        self._pool = ThreadPool("the guard", timeout=15, threads=2)
        self._is_warm = False

    def configure(self, configuration: Configuration) -> None:
        enabled = configuration.settings.hooks.security_validator.enabled
        self.events = frozenset({EventKind.PRE_TOOL_USE} if enabled else ())
        self._guard = configuration.guard

    async def handle(self, call: Call) -> None:
        tool = call.event.tool
        if tool is None:
            return
        inspect = partial(self._guard.inspect, tool, call.event.cwd, call.caller.env)
        try:
            verdict = inspect(_INLINE_STEPS)
        except OverQuotaError:
            verdict = await self._pool.run(inspect, None)
        call.tier, call.uninspected = verdict.tier, verdict.uninspected
        if verdict.tier is not Tier.PASS:
            log.info("guard", tier=str(verdict.tier), rule=verdict.rule, chat=call.chat.id)
            decision = _DECISIONS.get(verdict.tier, Decision.ALLOW)
            call.outcome = Outcome(decision, verdict.message, rule=verdict.rule)

    async def refresh(self) -> None:
        if not self._is_warm:  # rules load on first use, which had better not be an agent's
            self._is_warm = True
            await self._pool.run(lambda: [packs.pack_index(name) for name in packs.PROGRAMS])
