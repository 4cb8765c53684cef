import json
import os
import subprocess

import pytest

from hookd.events import Event, EventKind
from hookd.store.chats import MAX_OPEN_CHATS, Caller, Chats
from hookd.support import files, system
from tests.harness import kiro
from tests.harness.agent import Agent
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import wait_for


def chats(home):
    return {chat["session_id"]: chat for chat in home.rpc("sessions")}


def test_a_chat_is_known_by_its_id_else_the_variable_else_its_process(warm):
    warm.shim(kiro.shell(HARMLESS, session="given"), env={"KIRO_SESSION_ID": "ignored"})
    warm.shim(kiro.start("v1"), env={"KIRO_SESSION_ID": "inherited"})
    with Agent(warm, in_terminal=False) as agent:
        for payload in (kiro.start("v1"), kiro.start("v1"), kiro.prompt("fix the auth bug", "v1")):
            agent.send(payload)
        given, inherited, by_process = chats(warm).values()
        assert (given["session_id"], inherited["session_id"]) == ("given", "inherited")
        assert (by_process["pid"], by_process["turns"]) == (agent.process.pid, 1)
    assert list(chats(warm)) == ["given", "inherited"]


def test_states_survive_a_restart(warm):
    for name in ("working", "waiting", "done"):
        warm.shim(kiro.prompt("fix the auth bug", session=name))
    warm.shim(kiro.shell(CONFIRMED, session="waiting"))
    warm.shim(kiro.stop(session="done"))
    warm.kill()
    warm.start()
    assert [(id, c["state"], c["title"]) for id, c in chats(warm).items()] == [
        (name, name, "Fixing auth bug") for name in ("working", "waiting", "done")
    ]
    assert "app      waiting" in warm.ctl("sessions").stdout


def test_an_idle_chat_ends(warm):
    warm.configure("idle_minutes: 0.002")
    warm.shim(kiro.prompt("fix the auth bug"))
    wait_for(lambda: not chats(warm))
    assert warm.ctl_json("journal")[-1]["reason"] == "idle"


def test_the_least_recent_chats_end_when_there_are_too_many(home, monkeypatch):
    monkeypatch.setattr("hookd.store.chats.MAX_OPEN_CHATS", 2)
    open_chats = Chats(home.paths, persistent=False)
    for name in "abca":
        open_chats.chat_for(Event(kind=EventKind.STOP, session_id=name, cwd="/"), Caller())
    assert [chat.id for chat, _ in open_chats.finished()] == ["b"]


def visit(open_chats, name):
    event = Event(kind=EventKind.STOP, session_id=name, cwd="/")
    return open_chats.chat_for(event, Caller(env={"PATH": "/a/long/path:" * 100}))


def test_no_change_writes_more_than_a_few_chats_and_the_files_stay_bounded(home, monkeypatch):
    written = []
    write_all = files.write_all
    monkeypatch.setattr(files, "write_all", lambda *a: (written.append(len(a[1])), write_all(*a)))
    open_chats, most_written, most_stored = Chats(home.paths, persistent=True), 0, 0
    for number in range(3 * MAX_OPEN_CHATS):
        written.clear()
        visit(open_chats, f"chat-{number}")
        if number >= MAX_OPEN_CHATS:
            open_chats.end(next(iter(open_chats)))
        most_written = max(most_written, sum(written))
        most_stored = max(most_stored, sum(p.stat().st_size for p in home.paths.state.iterdir()))
    line = len(home.paths.chats.read_bytes().splitlines()[-1])
    assert most_written < 12 * line
    assert most_stored < 5 * MAX_OPEN_CHATS * line
    assert list(Chats(home.paths, persistent=False)) == list(open_chats)


def test_a_daemon_that_dies_at_any_change_loses_no_chat_and_revives_none(home, monkeypatch):
    monkeypatch.setattr("hookd.store.chat_file._SLACK_BYTES", 20_000)
    open_chats, seen_files = Chats(home.paths, persistent=True), set()
    for number in range(80):
        visit(open_chats, f"chat-{number}")
        if number % 2:
            open_chats.end(next(iter(open_chats)))
        seen_files.add(len(os.listdir(home.paths.state)))
        successor = Chats(home.paths, persistent=True)
        assert list(successor) == list(open_chats)
        if number % 13 == 0:
            open_chats = successor
    assert seen_files == {1, 2}


def test_tail_streams_redacted_events_past_a_stalled_subscriber(warm):
    stalled = warm.connect()
    stalled.sendall(b'{"jsonrpc": "2.0", "id": 1, "method": "subscribe"}\n')
    request = {"jsonrpc": "2.0", "method": "dispatch", "params": kiro.stop() | {"trigger": "Stop"}}
    with stalled, warm.connect() as flood:
        flood.sendall((json.dumps(request) + "\n").encode() * 3000)
        wait_for(lambda: warm.rpc("status")["events"].get("Stop", {}).get("count") == 3000)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(
            [warm.bin / "hookctl", "tail", "--json"], env=warm.env, **pipes
        ) as tail:
            tail.stderr.readline()
            warm.shim(kiro.shell(f"TOKEN=hunter2 {BLOCKED}"))
            news = json.loads(tail.stdout.readline())
            tail.terminate()
    assert (news["event"], news["decision"]) == ("PreToolUse", "block")
    assert news["detail"] == f"TOKEN=[REDACTED] {BLOCKED}"


@pytest.mark.skipif(not system.HAS_PROC, reason="compares with /proc")
def test_the_path_without_proc_finds_the_same_processes(warm, monkeypatch):
    def findings(pid):
        chain = [(p.pid, p.parent, p.name, p.terminal) for p in system.ancestors(pid)]
        return chain[:2], system.arguments(pid), system.is_running(*system.process(pid)[:2])

    with Agent(warm) as agent:
        agent.send(kiro.start())
        with_proc = findings(agent.process.pid)
        monkeypatch.setattr(system, "HAS_PROC", False)
        assert findings(agent.process.pid) == with_proc
        assert with_proc[0][0][3] == os.ttyname(agent.device)
    assert system.process(agent.process.pid) is None
