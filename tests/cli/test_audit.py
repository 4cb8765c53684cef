import json
import os
import time

from hookd.store.approvals import CODE_SECONDS, Approvals
from hookd.store.audit import AuditLog, Record
from hookd.support.timestamps import iso
from tests.harness import kiro
from tests.harness.screen import lines_on_screen

PUSH = "git push --force origin main"


def test_what_waits_is_listed_and_its_approval_is_ranked_once(warm, ctl):
    assert "Nothing is waiting" in ctl("approve")
    assert json.loads(ctl("approve", "--json")) == []
    for command in ("crontab -r", "sudo ls", "ls", PUSH):
        warm.shim(kiro.shell(command, "v2"))
    [first] = (it for it in warm.paths.approvals.iterdir() if b"crontab" in it.read_bytes())
    os.utime(first, (time.time() - 300,) * 2)

    push, crontab = json.loads(ctl("approve", "--json"))
    assert (push["command"], push["rule"]) == (PUSH, "git.push-force")
    assert (push["project"], push["session_id"]) == (str(warm.project), "chat-1")
    assert 300 <= crontab["waiting_seconds"] < CODE_SECONDS
    assert any(push["code"] in it and PUSH in it for it in lines_on_screen(warm, "approve"))

    ctl("approve", push["code"].lower())
    assert [it.code for it in Approvals(warm.paths).waiting()] == [crontab["code"]]
    assert kiro.decision(warm.shim(kiro.shell(PUSH, "v2"))) == "allow"
    ranking = json.loads(ctl("audit", "--by-rule", "--json"))
    assert [(it["rule"], it["stopped"], it["approved"], it["alerts"]) for it in ranking] == [
        ("git.push-force", 1, 1, 0),
        (crontab["rule"], 1, 0, 0),
        ("shell.sudo", 0, 0, 1),
    ]
    assert PUSH in ctl("audit", "--by-rule", "--rule", "git.*")
    assert "No rule has fired" in ctl("audit", "--by-rule", "--tier", "block")

    assert crontab["chat_is_open"]
    warm.shim(kiro.end())
    assert "(chat not open)" in ctl("approve")


def logged(home, *changes):
    log = AuditLog(home.paths)
    for number, change in enumerate(changes):
        asked = {"decision": "ask", "tier": "confirm", "rule": "git.push-force", "command": PUSH}
        keys = {"timestamp": iso(time.time() - 90_000 + number), "session_id": "c" * 36}
        log.append(Record(id=str(number), **asked | keys | change))
    log.close()


def test_the_ranking_counts_calls_and_the_agents_own_questions(home, ctl):
    earlier_stop = {"decision": "approve", "rule": "git.clean"}
    logged(home, earlier_stop, {"call_id": "a"}, {"call_id": "a", "answer": "approved"}, {})
    [noise] = json.loads(ctl("audit", "--by-rule", "--json"))
    assert (noise["stopped"], noise["approved"], noise["example"]) == (2, 1, PUSH)


def test_the_table_is_in_time_order_and_fits_80_columns(home):
    unseen = {"tier": "pass", "decision": "allow", "rule": "", "not_inspected": "too long"}
    logged(home, {}, unseen | {"command": "make", "timestamp": iso(time.time() - 99_000)})
    shown = "\n".join(lines_on_screen(home, "audit"))
    assert shown.index("not-inspected") < shown.index("confirm") < shown.index(PUSH)
    assert "…" not in shown
