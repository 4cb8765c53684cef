"""One id for a tool call, in every record of it."""

import json
import time

import pytest

from hookd.service import control
from tests.harness import kiro
from tests.harness.commands import BLOCKED, CONFIRMED
from tests.harness.home import wait_for

SECRET = "ghp_" + "a1B2" * 9


def replayed(home, count):
    messages = control.messages(home.paths, "subscribe", {"replay": count}, seconds=15)
    assert next(messages)["result"] == {"subscribed": True}
    return [next(messages)["params"] for _ in range(count)]


def send(home, *payloads):
    """The shim does not wait for an answer after a tool, so each is seen to arrive."""
    for payload in payloads:
        seen = counted(home)
        home.shim(payload)
        wait_for(lambda seen=seen: counted(home) > seen)


def counted(home):
    return sum(each["count"] for each in home.rpc("status")["events"].values())


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_parallel_calls_keep_their_ids_where_the_host_sends_none(warm, engine):
    first, second = "make lint", "make docs"
    send(warm, kiro.prompt("build it", engine))
    send(warm, kiro.shell(first, engine), kiro.shell(second, engine), kiro.shell(BLOCKED, engine))
    send(warm, kiro.ran(second, engine=engine), kiro.ran(first, engine=engine), kiro.stop(engine))

    audited = {each["command"]: each["call_id"] for each in warm.ctl_json("audit")}
    [turn] = warm.ctl_json("journal")
    journalled = {
        each["command"]: each["call_id"] for each in turn["commands"] + turn["interventions"]
    }
    told = {(each["detail"], each["call_id"]) for each in replayed(warm, 7) if each["tool"]}
    assert len(set(audited.values())) == 3
    assert audited == journalled
    assert told == set(audited.items())
    assert [each["duration_ms"] for each in turn["commands"]] == [None, None]  # the batch's


def test_a_duration_is_kept_only_if_it_is_the_commands_own(warm):
    waits = kiro.event("PermissionRequest", tool_name="execute_bash", tool_input={"command": "b"})
    background = kiro.tool("execute_bash", {"command": "c", "run_in_background": True})
    send(warm, kiro.shell("a"), kiro.ran("a"), kiro.shell("b"), waits, kiro.ran("b"))
    send(warm, background, kiro.after(background, "started"))
    send(warm, kiro.shell("d"), kiro.shell("e"), kiro.ran("d", duration_ms=7), kiro.stop())
    alone, *others = (each["duration_ms"] for each in warm.ctl_json("journal")[0]["commands"])
    assert alone >= 0 and others == [None, None, None, 7]


def test_time_enough_for_a_yes_is_no_duration_until_the_engine_has_told_of_a_question(warm):
    def duration(engine):
        send(warm, kiro.shell("make", engine))
        started = time.monotonic()
        wait_for(lambda: time.monotonic() - started > 0.5)
        send(warm, kiro.ran("make", engine=engine), kiro.stop(engine))
        return warm.ctl_json("journal")[-1]["commands"][0]["duration_ms"]

    assert duration("v3") is None
    send(warm, kiro.event("PermissionRequest", session="another", tool_name="fs_write"))
    assert duration("v3") >= 500 and duration("v2") is None


def test_equal_calls_are_told_apart(warm):
    send(warm, *[kiro.shell("make")] * 2, *[kiro.ran("make")] * 2)
    ids = [each["call_id"] for each in replayed(warm, 4)]
    assert len(set(ids)) == 2
    assert sorted(ids[:2]) == sorted(ids[2:])


@pytest.mark.parametrize(("tool", "key"), [("mcp_tracker_get", "id"), ("execute_bash", "cwd")])
def test_calls_are_told_apart_by_their_arguments(warm, tool, key):
    calls = [kiro.tool(tool, {"command": "make", key: value}) for value in ("/tmp", "/var")]
    send(warm, *calls, *(kiro.after(call, "found") for call in calls))
    one, two, *after = (each["call_id"] for each in replayed(warm, 4))
    assert one != two
    assert after == [one, two]


def test_the_hosts_id_links_a_call_across_the_fallback_but_not_across_chats(home):
    call = kiro.shell("make", tool_use_id="call_1")
    with home.without_daemon():
        home.shim(call)
    home.start()
    send(home, kiro.ran("make", tool_use_id="call_1"), call | {"session_id": "chat-2"})

    turn, _ = home.ctl_json("journal")
    audited = {each["session_id"]: each["call_id"] for each in home.ctl_json("audit")}
    assert turn["commands"][0]["call_id"] == audited["chat-1"] != audited["chat-2"]


def test_a_subscriber_gets_the_record_redacted(warm):
    warm.shim(kiro.shell(f"{CONFIRMED} $REMOTE {SECRET}"), env={"REMOTE": "from-the-environment"})
    [news], [audited] = replayed(warm, 1), warm.ctl_json("audit")
    assert all(news[key] == audited[key] for key in ("id", "call_id", "timestamp", "tier", "rule"))
    assert (news["tier"], news["project"]) == ("confirm", str(warm.project))
    assert news["reason"] == warm.ctl_json("check", CONFIRMED)["reason"]
    assert SECRET not in json.dumps(news)
    assert "from-the-environment" not in json.dumps(news)


def test_the_replay_holds_nothing_private_or_forgotten(warm):
    send(warm, kiro.prompt("the merger plans"), kiro.stop())
    warm.rpc("journal.forget", text="merger")
    warm.shim(kiro.shell(BLOCKED, session="hush"), env={"HOOKD_PRIVATE": "1"})
    messages = control.messages(warm.paths, "subscribe", {"replay": 100}, seconds=15)
    next(messages)
    news = next(messages)["params"]
    assert (news["session_id"], news["detail"], news["reason"]) == ("hush", "", "")
