import json

import pytest

from hookd.events import AFTER_TOOL, NO_OBJECTION, Decision, EventKind, Outcome
from hookd.hosts import DIALECTS
from hookd.protocol.frame import Reply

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
    "Stop": CONTINUE,
    "SubagentStop": CONTINUE,
}
STOPS = "Stop", "SubagentStop"
OTHER_BLOCKS = {
    "kiro-v1": {},
    "kiro-v2": {},
    "kiro-v3": {"PermissionRequest": {"hookSpecificOutput": DENIAL}, "Stop": CONTINUE},
    "claude": CODEX,
    "codex": CODEX,
    "gemini": {
        event: {"decision": "deny", "reason": "why"} for event in ("UserPromptSubmit", "Stop")
    },
    "cursor": {
        "UserPromptSubmit": {"continue": False, "user_message": "why"},
        **{event: {"followup_message": "why"} for event in STOPS},
    },
    "copilot": dict.fromkeys(("UserPromptSubmit", *STOPS), CONTINUE),
    "opencode": {event: {"refusal": "why"} for event in ("UserPromptSubmit", "Stop")},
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


@every_dialect
def test_a_refusal_holds_whatever_else_the_hooks_said(dialect):
    """Codex and Gemini run the tool if the JSON beside a refusal has a key too many or too few."""
    whole = Outcome(Decision.BLOCK, "why", "a fact", "", "a word", {"command": "ls"}, halts=True)
    reply = reply_of(dialect, EventKind.PRE_TOOL_USE, whole)
    assert reply.code == 2 and reply.stderr.startswith(b"why") and b"command" not in reply.stdout
    assert (b'"continue": false' in reply.stdout) == (dialect.name in ("claude", "gemini"))
    assert not reply.stdout or b'"deny"' in reply.stdout


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "cursor", "copilot", "opencode"])
@pytest.mark.parametrize("kind", sorted(AFTER_TOOL))
def test_context_after_a_tool_is_in_each_hosts_keys(name, kind):
    wanted = {
        "claude": specific(kind, additionalContext="a fact"),
        "codex": specific("PostToolUse", additionalContext="a fact"),
        "gemini": specific("AfterTool", additionalContext="a fact"),
        "cursor": {"additional_context": "a fact"},
        "copilot": {"additionalContext": "a fact"},
        "opencode": {"context": "a fact"},
    }
    reply = reply_of(DIALECTS[name], kind, Outcome(context="a fact"))
    assert (reply.code, json.loads(reply.stdout)) == (0, wanted[name])
