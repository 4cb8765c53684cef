"""Where the host cannot ask the user, an ask becomes a block that a one-time code lifts."""

from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook
from hookd.events import Decision, EventKind, Outcome
from hookd.paths import Paths
from hookd.store.approvals import REPLY, Approvals, Question, fingerprint
from hookd.support import redact
from hookd.support.threads import ThreadPool


class Confirmation(Hook):
    name = "confirmation"
    job = "keeping approval codes"
    events = frozenset({EventKind.PRE_TOOL_USE, EventKind.USER_PROMPT_SUBMIT})

    def __init__(self, paths: Paths) -> None:
        self._approvals = Approvals(paths)
        self._pool = ThreadPool("keeping approval codes", timeout=2)

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        if call.event.kind is EventKind.USER_PROMPT_SUBMIT:
            if not ruling.blocked and (typed := REPLY.fullmatch(call.event.prompt)):
                return await self._grant(call, ruling, typed[1])
        elif ruling.outcome.decision is Decision.ASK and not call.dialect.can_ask:
            return await self._lift_or_offer_code(call, ruling)
        return ruling

    async def _lift_or_offer_code(self, call: Call, ruling: Ruling) -> Ruling:
        cwd, tool = call.event.cwd, call.event.tool
        tool_call, rule = call.tool_call, ruling.outcome.rule
        if not (tool and tool_call):
            return ruling
        # Beside a command, other keys, such as a description, are worded anew for each try.
        same_call = fingerprint(call.chat.id, cwd, tool.cwd, tool.name, tool.command or tool.input)
        is_repeat = tool_call.approved_rule == rule  # some hosts announce a call twice
        if is_repeat or await self._pool.run(self._approvals.use_grant, same_call):
            tool_call.approved_rule = None if is_repeat else rule
            return replace(ruling, outcome=Outcome(rule=rule), approved=True)
        question = Question(call.chat.id, cwd, redact.head(tool.subject or tool.name, 300), rule)
        code = await self._pool.run(self._approvals.code_for, same_call, question)
        reason = (
            f"{ruling.outcome.reason}\nOnly the user can allow this. Ask them to reply "
            f"`approve {code}` as their whole message; the same call will then pass once, within"
            " ten minutes."
        )
        return replace(ruling, outcome=replace(ruling.outcome, reason=reason), offered_code=True)

    async def _grant(self, call: Call, ruling: Ruling, code: str) -> Ruling:
        if granted := await self._pool.run(self._approvals.grant, code, call.chat.id):
            fact = f"The user approved `{granted.subject}`. Repeated exactly, it will pass once."
        else:
            fact = f"The code {code} is unknown in this chat or has expired; nothing was approved."
        return replace(ruling.joined(Outcome(context=f"hookd: {fact}")), granted=granted)
