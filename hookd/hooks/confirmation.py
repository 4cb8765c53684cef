"""Where the host cannot ask the user, an ask becomes a block that a one-time code lifts."""

from functools import partial

from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook
from hookd.errors import describe
from hookd.events import AFTER_TOOL, Decision, EventKind, Outcome, Tool, paragraphs
from hookd.paths import Paths
from hookd.store.approvals import Approvals, Question, fingerprint
from hookd.store.chats import MAX_OPEN_CHATS
from hookd.support import consent, redact
from hookd.support.threads import ThreadPool

_MAX_SHOWN = 5


class Confirmation(Hook):
    name = "confirmation"
    job = "keeping approval codes"
    events = AFTER_TOOL | {EventKind.PRE_TOOL_USE, EventKind.USER_PROMPT_SUBMIT}

    def __init__(self, paths: Paths) -> None:
        self._approvals = Approvals(paths)
        self._pool = ThreadPool("keeping approval codes", timeout=2)
        self._settled: set[str] = set()
        """Chats with no refusal or approval since their last prompt, whose next needs no disk."""

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        kind, tool, tool_call = call.event.kind, call.event.tool, call.tool_call
        if kind is EventKind.USER_PROMPT_SUBMIT:
            return ruling if ruling.blocked else await self._hear(call, ruling)
        if not (tool and tool_call):
            return ruling
        if kind in AFTER_TOOL:
            # Its start may have been another process's to answer.
            if (known := tool_call.approved_as) or tool_call.clock is None:
                end_grant = self._approvals.end_grant
                await self._pool.run(lambda: end_grant(known or _identity(call, tool)))
            return ruling
        if not ruling.outcome.allowed:
            self._settled.discard(call.chat.id)
        if ruling.outcome.decision is Decision.ASK and not call.dialect.can_ask:
            try:
                ruling = await self._lift_or_offer_code(call, tool, ruling)
            except OSError as error:
                why = f"The user cannot approve this until hookd can write: {describe(error)}"
                reason = f"{ruling.outcome.reason}\n{why}"
                return replace(ruling, outcome=replace(ruling.outcome, reason=reason))
        if (ruling.blocked or ruling.offered_code) and call.dialect.block_cancels_batch:
            await self._pool.run(self._approvals.renew_grants, call.chat.id, _identity(call, tool))
        return ruling

    async def _lift_or_offer_code(self, call: Call, tool: Tool, ruling: Ruling) -> Ruling:
        tool_call, rule, same_call = call.tool_call, ruling.outcome.rule, _identity(call, tool)
        assert tool_call
        use_grant = partial(self._approvals.use_grant, same_call, is_spare=call.dialect.is_spare)
        is_repeat = tool_call.approved_rule == rule  # some hosts announce a call twice
        if is_repeat or await self._pool.run(use_grant):
            tool_call.approved_rule, tool_call.approved_as = None if is_repeat else rule, same_call
            passed = replace(ruling.outcome, decision=Decision.ALLOW, reason="")
            return replace(ruling, outcome=passed, approved=True)
        subject = redact.head(tool.subject or tool.host_name, 300)
        question = Question(call.chat.id, call.event.cwd, subject, rule, call_id=tool_call.id)
        code = await self._pool.run(self._approvals.code_for, same_call, question)
        reason = (
            f"{ruling.outcome.reason}\nOnly the user can allow this. Ask them to reply "
            f"`approve {code}` as their whole message, with any other codes after it; the same"
            " call will then pass once, within ten minutes."
        )
        return replace(ruling, outcome=replace(ruling.outcome, reason=reason), offered_code=True)

    async def _hear(self, call: Call, ruling: Ruling) -> Ruling:
        """Facts for the model, and for the user what they would otherwise wait for in vain."""
        prompt, chat = call.event.prompt, call.chat.id
        is_meant = call.is_approval or consent.holds_approval(prompt)
        if chat in self._settled and not is_meant:
            return ruling
        waiting = await self._pool.run(self._approvals.begin_turn, chat)
        if len(self._settled) > MAX_OPEN_CHATS:
            self._settled.clear()
        self._settled.add(chat)
        granted, faults = [], []
        for code in consent.codes_in(prompt) if call.is_approval else ():
            if question := await self._pool.run(self._approvals.grant, code, chat):
                granted.append(question)
                waiting = [each for each in waiting if each != code]
            else:
                faults.append(f"The code {code} is unknown in this chat, used or expired.")
        if waiting and (faults or (is_meant and not granted)):
            reply = f"approve {' '.join(waiting[-_MAX_SHOWN:])}"
            faults.append(f"To allow what still waits, the whole message must be `{reply}`.")
        facts = [
            f"The user approved `{each.subject}`. Repeated exactly, it will pass once."
            for each in granted
        ]
        if faults and not granted:
            faults.insert(0, "That looked like an approval, but nothing was approved.")
        if faults:
            notice = paragraphs(" ".join(["hookd:", *faults]), ruling.outcome.notice)
            ruling = replace(ruling, outcome=replace(ruling.outcome, notice=notice))
            facts += [*faults, "The user may not know this."]
        if not facts:
            return ruling
        told = ruling.joined(Outcome(context=" ".join(["hookd:", *facts])))
        return replace(told, granted=tuple(granted))


def _identity(call: Call, tool: Tool) -> str:
    """Beside a command, other keys, such as a description, are worded anew for each try."""
    tool = call.original or tool  # a rewrite too may differ each time, as by a temporary file
    return fingerprint(
        call.chat.id, call.event.cwd, tool.cwd, tool.name, tool.command or tool.input
    )
