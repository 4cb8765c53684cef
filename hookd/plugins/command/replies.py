"""What a command hook meant by its exit code and its output."""

from typing import Any

from hookd.events import Decision, EventKind, Outcome
from hookd.hosts.dialect import TURN_ENDS, text
from hookd.plugins.command.process import Finished
from hookd.plugins.user_hook import Result, UserHook
from hookd.protocol import lenient

_DECISIONS = {"deny": Decision.BLOCK, "block": Decision.BLOCK, "ask": Decision.ASK}
_REPLY_KEYS = frozenset(
    (
        *("hookSpecificOutput", "decision", "permissionDecision", "continue", "outcome"),
        *("additionalContext", "systemMessage", "suppressOutput", "terminalSequence"),
    )
)
_NOT_STARTED = 126, 127  # the shell's codes for a program that it cannot run, or find


def interpret(hook: UserHook, finished: Finished) -> Result:
    code, stdout, stderr, cut_short = finished
    if code is None:
        return Result(failure=cut_short, detail=stderr)
    reply = _reply(stdout)
    said = Outcome(context=stdout) if reply is None else _outcome(hook.event, reply)
    plain = stdout if reply is None else ""
    if code == 2:
        refusal = said.reason if said.decision is Decision.BLOCK else ""
        return Result(Outcome(Decision.BLOCK, refusal or stderr or plain), exit_code=code)
    if code == 0 or said.decision is Decision.BLOCK:
        return Result(said, exit_code=code)
    if hook.any_exit_blocks and code not in _NOT_STARTED:
        return Result(Outcome(Decision.BLOCK, said.reason or plain or stderr), exit_code=code)
    failure = f"exited with {code}" if code > 0 else f"was killed by signal {-code}"
    return Result(failure=failure, detail=stderr or plain, exit_code=code)


def _reply(stdout: str) -> dict[str, Any] | None:
    """The JSON answer: all of the output, or its last line after some chatter."""
    for candidate in (stdout, stdout.rpartition("\n")[2]):
        if candidate.startswith("{"):
            try:
                reply = lenient.decode(candidate.encode())
            except ValueError:
                continue
            if isinstance(reply, dict) and (not reply or not _REPLY_KEYS.isdisjoint(reply)):
                return reply
    return None


def _outcome(kind: EventKind, reply: dict[str, Any]) -> Outcome:
    specific = reply.get("hookSpecificOutput")
    permission = specific.get("decision") if isinstance(specific, dict) else None
    words = {
        text(specific, "permissionDecision").lower(),
        text(permission, "behavior").lower(),
        *(text(reply, key).lower() for key in ("decision", "permissionDecision", "outcome")),
    }
    # On a Stop, not continuing is what is about to happen anyway.
    if reply.get("continue") is False and kind not in TURN_ENDS:
        words.add("ask" if "ask" in words else "block")
    decisions = {_DECISIONS[word] for word in words if word in _DECISIONS}
    context = text(specific, "additionalContext") or text(reply, "additionalContext", "output")
    if not decisions:
        return Outcome(context=context)
    reason = (
        text(specific, "permissionDecisionReason")
        or text(permission, "message")
        or text(reply, "reason", "permissionDecisionReason", "stopReason", "message")
        or text(reply, "systemMessage", "output")
    )
    return Outcome(Decision.BLOCK if Decision.BLOCK in decisions else Decision.ASK, reason, context)
