"""Where the host cannot ask the user, an ask becomes a block that a one-time code lifts."""

import re

from msgspec.structs import replace

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Hook
from hookd.events import Decision, EventKind, Outcome, Tool
from hookd.hosts.dialect import text
from hookd.paths import Paths
from hookd.store.approvals import APPROVAL, Approvals, Question, fingerprint
from hookd.support import redact
from hookd.support.threads import ThreadPool

# The whole prompt, so that pasting a refusal, which quotes these words, approves nothing.
_APPROVAL = re.compile(rf"\s*`?{APPROVAL}`?[.!]?\s*", re.IGNORECASE)


class Confirmation(Hook):
    name = "confirmation"
    job = "keeping approval codes"
    events = frozenset({EventKind.PRE_TOOL_USE, EventKind.USER_PROMPT_SUBMIT})

    def __init__(self, paths: Paths) -> None:
        self._approvals = Approvals(paths)
        self._pool = ThreadPool("keeping approval codes", timeout=2)
        self._last_approved: tuple[str, str, str] | None = None

    def configure(self, configuration: Configuration) -> None:
        self._always = configuration.settings.hooks.security_validator.always_use_codes

    async def handle(self, call: Call) -> None:
        if call.event.kind is EventKind.USER_PROMPT_SUBMIT:
            if typed := _APPROVAL.fullmatch(call.event.prompt):
                await self._grant(call, typed[1])
        elif call.outcome.decision is Decision.ASK and (self._always or not call.dialect.can_ask):
            # First, so that it stands if the disk fails.
            call.outcome = replace(call.outcome, decision=Decision.BLOCK)
            if tool := call.event.tool:
                await self._lift_or_offer_code(call, tool)

    async def _lift_or_offer_code(self, call: Call, tool: Tool) -> None:
        cwd = call.event.cwd
        # Beside a command, other keys, such as a description, are worded anew for each try.
        what = tool.command or tool.input
        same_call = fingerprint(call.chat.id, cwd, tool.cwd, tool.name, what)
        own_id, repeated_id = (
            text(call.event.payload, key)
            for key in (call.dialect.call_id_key, call.dialect.repeated_id_key)
        )
        rule = call.outcome.rule
        is_repeat = bool(repeated_id) and self._last_approved == (call.chat.id, repeated_id, rule)
        if is_repeat or await self._pool.run(self._approvals.use_grant, same_call):
            call.outcome, call.approved = Outcome(rule=rule), True
            self._last_approved = None if is_repeat else (call.chat.id, own_id, rule)
            return
        subject = redact.head(tool.subject or tool.name, 300)
        question = Question(call.chat.id, cwd, subject, rule)
        code = await self._pool.run(self._approvals.code_for, same_call, question)
        offer = (
            f"\nOnly the user can allow this. Ask them to reply `approve {code}` as their whole"
            " message; the same call will then pass once, within ten minutes."
        )
        call.outcome = replace(call.outcome, reason=call.outcome.reason + offer)
        call.offered_code = True

    async def _grant(self, call: Call, code: str) -> None:
        call.granted = await self._pool.run(self._approvals.grant, code, call.chat.id)
        if call.granted:
            fact = (
                f"The user approved `{call.granted.subject}`. Repeated exactly, it will pass once."
            )
        else:
            fact = f"The code {code} is unknown in this chat or has expired; nothing was approved."
        call.add(Outcome(context=f"hookd: {fact}"))
