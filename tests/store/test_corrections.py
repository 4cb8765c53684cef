"""The record says what the agent heard, and what the user answered."""

import json

import pytest

from hookd.protocol import frame
from hookd.store import audit
from tests.harness import kiro
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import write

OBJECTS = 'plugins: {hooks: [{event: UserPromptSubmit, command: "echo no >&2; exit 2"}]}'
NO_UNDO = "hooks: {undo: {enabled: false}, security_validator: {native_prompt: true}}\n"


def request(home, payload, *arguments):
    data = json.dumps({"cwd": str(home.project)} | payload).encode()
    return frame.Request(frame.new_id(), arguments, str(home.project), frame.Environment(), data)


def to_the_daemon(home, sent):
    """The answer is read, and goes no further."""
    with home.connect() as connection:
        connection.sendall(frame.encode_request(sent))
        while connection.recv(65536):
            pass


def to_the_fallback(home, sent):
    command = ["/bin/sh", "-c", '"$0" --once > /dev/null', home.bin / "hookd"]
    assert home.run(command, frame.encode_request(sent)).returncode == 0


def stored(ctl, *keys):
    """Of each record in the audit log, and of each intervention in the journal."""
    turns = json.loads(ctl("journal", "--json"))
    interventions = [each for turn in turns for each in turn.get("interventions", ())]
    return [
        [tuple(each[key] for key in keys) for each in records]
        for records in (json.loads(ctl("audit", "--json")), interventions)
    ]


@pytest.mark.parametrize("order", [1, -1], ids=["the daemon first", "the fallback first"])
@pytest.mark.parametrize("heard", ["allow", "block"])
def test_the_fallbacks_record_wins(warm, ctl, order, heard):
    sent = request(warm, kiro.shell(BLOCKED))
    for answer, blocks in [(to_the_daemon, heard != "block"), (to_the_fallback, heard == "block")][
        ::order
    ]:
        warm.configure(f"hooks: {{security_validator: {{enabled: {blocks}}}}}")
        answer(warm, sent)
        warm.rpc("reload")
    expected = [[(heard,)], [(heard,)] if heard == "block" else []]
    assert stored(ctl, "decision") == expected
    warm.kill()
    warm.start()
    warm.shim(kiro.stop())
    assert stored(ctl, "decision") == expected
    assert audit.verify(warm.paths).problems == []


def test_a_block_of_a_prompt_that_went_unheard_is_corrected_without_its_text(warm, ctl):
    warm.configure(OBJECTS)
    sent = request(warm, kiro.prompt("the merger"), "--host", "claude")
    to_the_daemon(warm, sent)
    assert stored(ctl, "decision")[0] == [("block",)]
    warm.kill()
    warm.configure("")
    to_the_fallback(warm, sent)
    to_the_fallback(warm, request(warm, kiro.prompt("one that the daemon never saw")))
    assert stored(ctl, "decision", "command", "corrected")[0] == [("allow", "", True)]


def test_a_call_that_nobody_answered_is_recorded_as_not_inspected(warm, ctl):
    sent = request(warm, kiro.shell(CONFIRMED))
    to_the_daemon(warm, sent)
    note = f"{warm.ctl_json('audit')[0]['timestamp'][:19]}Z nobody answered"
    write(warm.paths.unguarded, f"{note} (request {sent.id})\n")
    assert f"(last: {note});" in ctl("status")
    assert stored(ctl, "decision") == [[("allow",)], [("not inspected",)]]
    warm.rpc("reload")
    warm.paths.unguarded.unlink()
    assert stored(ctl, "decision") == [[("allow",)], [("not inspected",)]]
    assert "(corrected) (not inspected" in ctl("audit", "--tier", "not-inspected")


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_users_answers_are_recorded_whoever_sees_the_call_end(warm, ctl, has_ids):
    def call(name):
        return kiro.shell(f"{CONFIRMED} # {name}", **{"tool_use_id": name} if has_ids else {})

    def send(payload):
        to_the_daemon(warm, request(warm, payload))

    warm.configure(NO_UNDO)
    for name in ("yes", "no", "yes, unseen", "failed"):
        send(call(name))
    assert stored(ctl, "answer")[0] == [("",)] * 4
    send(kiro.after(call("yes"), "Exit Code: 1"))
    to_the_fallback(warm, request(warm, kiro.after(call("yes, unseen"), "Exit Code: 0")))
    send(call("failed") | {"hook_event_name": "PostToolUseFailure", "error": "denied"})
    send(kiro.stop())
    send(call("across a restart"))
    send(kiro.shell(HARMLESS, session="another"))
    warm.rpc("reload")
    warm.kill()
    warm.start()
    send(kiro.after(call("across a restart"), "Exit Code: 0"))
    warm.rpc("reload")

    answers = [(each,) for each in ("approved", "declined", "approved", "unclear", "approved")]
    assert stored(ctl, "answer") == [[*answers, ("",)], answers]
    assert "declined or cancelled" in ctl("audit")
    assert "ask, approved, and ran [" in ctl("journal", "show", "chat-1")


def test_an_approval_stays_recorded_if_the_fallback_hears_its_prompt_too(warm):
    code = warm.shim(kiro.shell(CONFIRMED, "v2")).stderr.split("`approve ")[1].split("`")[0]
    sent = request(warm, kiro.prompt(f"approve {code}", "v2"))
    to_the_daemon(warm, sent)
    to_the_fallback(warm, sent)
    warm.rpc("reload")
    assert {record["decision"] for record in warm.ctl_json("audit")} == {"block", "approve"}
