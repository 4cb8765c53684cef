import json

import pytest

from hookd.events import NO_OBJECTION, Decision, EventKind, Outcome
from hookd.hosts import DIALECTS
from hookd.protocol.frame import Reply
from tests.hosts.reading import read

BLOCK, ASK = Outcome(Decision.BLOCK, "why"), Outcome(Decision.ASK, "why")
every_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)


def reply_of(dialect, kind, outcome):
    return dialect.write_reply(kind, dialect.honoured(kind, outcome))


DENIAL = {"decision": {"behavior": "deny", "message": "why"}}
CONTINUE = {"decision": "block", "reason": "why"}


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


CODEX = {
    "UserPromptSubmit": CONTINUE,
    "PermissionRequest": specific("PermissionRequest", **DENIAL),
    "PostToolUse": specific("PostToolUse", additionalContext="why"),
    "Stop": CONTINUE,
    "SubagentStop": CONTINUE,
}
AFTER_FAILURE = specific("PostToolUseFailure", additionalContext="why")
AFTER_TOOL = specific("AfterTool", additionalContext="why")
AFTERWARDS, STOPS = ("PostToolUse", "PostToolUseFailure"), ("Stop", "SubagentStop")
OTHER_BLOCKS = {
    "kiro-v1": {},
    "kiro-v2": {},
    "kiro-v3": {"PermissionRequest": {"hookSpecificOutput": DENIAL}, "Stop": CONTINUE},
    "claude": CODEX | {"PostToolUseFailure": AFTER_FAILURE},
    "codex": CODEX | {"PostToolUseFailure": CODEX["PostToolUse"]},
    "gemini": {
        "UserPromptSubmit": {"decision": "deny", "reason": "why"},
        "PostToolUse": AFTER_TOOL,
        "PostToolUseFailure": AFTER_TOOL,
    },
    "cursor": {
        "UserPromptSubmit": {"continue": False, "user_message": "why"},
        **{event: {"additional_context": "why"} for event in AFTERWARDS},
        **{event: {"followup_message": "why"} for event in STOPS},
    },
    "copilot": {
        **dict.fromkeys(("UserPromptSubmit", *STOPS), CONTINUE),
        **{event: {"additionalContext": "why"} for event in AFTERWARDS},
    },
    "opencode": {
        "UserPromptSubmit": {"refusal": "why"},
        **{event: {"context": "why"} for event in AFTERWARDS},
    },
}


@every_dialect
def test_no_objection_prints_nothing(dialect):
    nothing = Reply(stdout=b"{}" if dialect.name == "cursor" else b"")
    assert {reply_of(dialect, kind, NO_OBJECTION) for kind in EventKind} == {nothing}


@every_dialect
def test_a_block_is_passed_on_only_where_the_host_honours_it(dialect):
    replies = {kind: reply_of(dialect, kind, BLOCK) for kind in EventKind}
    before_tool = replies.pop(EventKind.PRE_TOOL_USE)
    assert (before_tool.code, before_tool.stderr) == (2, b"why")
    assert {(reply.code, reply.stderr) for reply in replies.values()} == {(0, b"")}
    said = {kind: json.loads(it.stdout) for kind, it in replies.items() if it != dialect.silence}
    assert said == OTHER_BLOCKS[dialect.name]
    assert dialect.blockable == {"PreToolUse", *said}


@every_dialect
def test_an_ask_is_sent_only_before_a_tool_and_only_where_it_is_enforced(dialect):
    replies = {kind: reply_of(dialect, kind, ASK) for kind in EventKind}
    before_tool = replies.pop(EventKind.PRE_TOOL_USE)
    assert set(replies.values()) == {dialect.silence}
    if dialect.name in ("kiro-v3", "claude"):
        assert json.loads(before_tool.stdout)["hookSpecificOutput"]["permissionDecision"] == "ask"
    elif dialect.name == "copilot":
        assert json.loads(before_tool.stdout)["permissionDecision"] == "ask"
    else:
        assert before_tool.code == 2


@every_dialect
@pytest.mark.parametrize("reason", ["", " \n", "caf\udce9"])
def test_a_refusal_always_has_a_reason_that_the_host_can_read(dialect, reason):
    reply = reply_of(dialect, EventKind.PRE_TOOL_USE, Outcome(Decision.BLOCK, reason))
    assert reply.code == 2 and reply.stderr.decode().strip()


def test_a_dropped_block_keeps_its_context():
    outcome = Outcome(Decision.BLOCK, "why", "a fact")
    assert reply_of(DIALECTS["kiro-v3"], EventKind.USER_PROMPT_SUBMIT, outcome) == Reply(
        0, b"a fact"
    )


@pytest.mark.parametrize("host", ["claude", "codex", "copilot"])
@pytest.mark.parametrize("name", ["Stop", "SubagentStop"])
def test_a_prolonged_turn_may_end(host, name):
    for prolonged in (False, True):
        payload = {"hook_event_name": name, "stop_hook_active": prolonged}
        dialect, event = read(payload, "--host", host)
        assert (reply_of(dialect, event.kind, BLOCK) == Reply()) == prolonged
