"""What a command hook meant by its exit code and its output."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from hookd.events import TAKES_CONTEXT, Decision, EventKind, Outcome, Tool, combine, paragraphs
from hookd.hosts.dialect import TOOL_EVENTS, TURN_ENDS, Payload, text
from hookd.plugins.command.process import MAX_KEPT, Finished
from hookd.plugins.user_hook import Result, UserHook
from hookd.protocol import lenient

_DECISIONS = {"deny": Decision.BLOCK, "block": Decision.BLOCK, "ask": Decision.ASK}
_GRANTS = frozenset({"allow", "approve"})
_REPLY_KEYS = frozenset(
    (
        *("hookSpecificOutput", "decision", "permissionDecision", "continue", "outcome"),
        *("additionalContext", "systemMessage", "suppressOutput", "terminalSequence"),
        *("updatedInput", "updatedToolOutput"),
    )
)
_SPECIFIC_KEYS = _REPLY_KEYS | {"hookEventName", "permissionDecisionReason", "updatedMCPToolOutput"}
_LOOKS_LIKE_REPLY = re.compile(rf"""\{{\s*["']?(?:{"|".join(sorted(_REPLY_KEYS))})\b""")
# Asks Claude Code not to wait. It is no text for the model.
_ASYNC_LINE = re.compile(r'\A\{\s*"async"\s*:\s*true\s*(?:,\s*"asyncTimeout"\s*:\s*\d+\s*)?\}\s*')
_NOT_STARTED = 126, 127  # the shell's codes for a program that it cannot run, or find


def interpret(hook: UserHook, finished: Finished) -> Result:
    if finished.code is None:
        return Result(failure=finished.cut_short, detail=finished.stderr)
    stdout, translator = _ASYNC_LINE.sub("", finished.stdout), hook.filter.translator
    if translator and translator.stderr_is_context and finished.code == 0:
        stdout = stdout or finished.stderr
    reply = _reply(stdout)
    result = _meaning(hook, finished.code, stdout, finished.stderr, reply)
    return replace(result, ignored=tuple(_ignored(hook, finished, reply or {})))


def _ignored(hook: UserHook, finished: Finished, reply: dict[str, Any]) -> Iterator[str]:
    words, specific = _words(reply), reply.get("hookSpecificOutput")
    if words & _GRANTS and hook.event in TOOL_EVENTS:
        yield "`allow` does not spare you the agent's own questions"
    unheeded = specific.keys() - _SPECIFIC_KEYS if isinstance(specific, dict) else set()
    unheeded |= ({"terminalSequence"} & reply.keys()) | ({"defer"} & words)
    yield from (f"`{key[:40]}` is unsupported" for key in sorted(unheeded))
    if _ASYNC_LINE.match(finished.stdout) and hook.declared.is_awaited:
        yield "the agent waits though it prints `async`; declare it `async` instead"
    if finished.left_running:
        yield "what it leaves running is killed; declare it `async`, and drop the `&`"


def _meaning(
    hook: UserHook, code: int, stdout: str, stderr: str, reply: dict[str, Any] | None
) -> Result:
    translator = hook.filter.translator
    plain = stdout[:MAX_KEPT] if reply is None else ""
    said = _outcome(hook.event, reply or {})
    if code == (translator.blocking_exit if translator else 2):
        refusal = said.reason if said.decision is Decision.BLOCK else ""
        return Result(_blocking(said, refusal or stderr or plain), exit_code=code)
    if code == 0 and hook.event not in TAKES_CONTEXT and _LOOKS_LIKE_REPLY.match(plain):
        return Result(failure="printed a reply that is not valid JSON", exit_code=code)
    # In Arawn's replies, `output` holds what a hook printed.
    if code == 0 and not said.context and (printed := plain or text(reply, "output")):
        return Result(replace(said, context=printed[:MAX_KEPT]), exit_code=code, is_plain=True)
    if code == 0 or said.decision is Decision.BLOCK:
        return Result(said, exit_code=code)
    if hook.any_exit_blocks and code not in _NOT_STARTED:
        return Result(_blocking(said, said.reason or plain or stderr), exit_code=code)
    failure = f"exited with {code}" if code > 0 else f"was killed by signal {-code}"
    return Result(failure=failure, detail=stderr or plain, exit_code=code)


def in_common_keys(result: Result, hook: UserHook, tool: Tool | None, sent: Payload) -> Result:
    """The result, with any rewrite of what the hook was `sent` made one of the call itself."""
    updated, shown = result.outcome.updated_input, sent.get("tool_input")
    if updated is None or tool is None:
        return result
    if translator := hook.filter.translator:
        common = None if updated == shown else translator.common_input(tool, sent, updated)
    else:
        saw_one_file = "file_paths" in tool.input and "file_paths" not in (shown or ())
        common = None if saw_one_file else updated
    if common is None and updated != shown:
        why = "it was shown one part of it, or another tool in its place"
        result = replace(result, failure="could not rewrite this call", detail=why)
    return replace(result, outcome=replace(result.outcome, updated_input=common))


def joined(first: Result, second: Result) -> Result:
    """What two runs of one hook for one event come to."""
    outcome = combine(first.outcome, second.outcome)
    if first.outcome.decision is second.outcome.decision and first.outcome != second.outcome:
        outcome = replace(outcome, reason=paragraphs(first.outcome.reason, second.outcome.reason))
    speaking = [each for each in (first, second) if each.outcome.context]
    if not (is_plain := all(each.is_plain for each in speaking)):
        meant = (each.outcome.context for each in speaking if not each.is_plain)
        outcome = replace(outcome, context=paragraphs(*meant))
    worst = max(first, second, key=lambda each: (bool(each.failure), bool(each.exit_code)))
    return replace(worst, outcome=outcome, is_plain=is_plain and bool(speaking))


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


def _blocking(said: Outcome, reason: str) -> Outcome:
    context = "" if said.context == reason else said.context
    return replace(said, decision=Decision.BLOCK, reason=reason, context=context)


def _words(reply: dict[str, Any]) -> set[str]:
    """Its decision, in each place where one may stand."""
    specific = reply.get("hookSpecificOutput")
    permission = specific.get("decision") if isinstance(specific, dict) else None
    return {
        text(specific, "permissionDecision").lower(),
        text(permission, "behavior").lower(),
        *(text(reply, key).lower() for key in ("decision", "permissionDecision", "outcome")),
    }


def _outcome(kind: EventKind, reply: dict[str, Any]) -> Outcome:
    specific = reply.get("hookSpecificOutput")
    keys = reply | specific if isinstance(specific, dict) else reply
    arguments = keys.get("updatedInput")
    decisions = {_DECISIONS[word] for word in _words(reply) if word in _DECISIONS}
    said = Outcome(
        context=text(keys, "additionalContext")[:MAX_KEPT],
        notice=text(keys, "systemMessage")[:MAX_KEPT],
        updated_input=arguments if isinstance(arguments, dict) else None,
        updated_output=keys.get("updatedToolOutput", keys.get("updatedMCPToolOutput")),
        # Arawn's ask does not continue either.
        halts=reply.get("continue") is False and Decision.ASK not in decisions,
    )
    if said.halts and kind in TURN_ENDS:  # which is about to happen, unless another hook objects
        return replace(said, notice=said.notice or text(reply, "stopReason"))
    if not (decisions or said.halts):
        return said
    reason = (
        text(specific, "permissionDecisionReason")
        or text(keys.get("decision"), "message")
        or text(reply, "reason", "permissionDecisionReason", "stopReason", "message")
        or text(reply, "systemMessage", "output")
    )
    if decisions == {Decision.ASK}:
        return replace(said, decision=Decision.ASK, reason=reason)
    return _blocking(said, reason)
