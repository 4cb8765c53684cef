"""What must hold. It is checked in stretches, with the chats at rest, so that any length fits."""

import contextlib
import json
import signal
from collections import defaultdict

import psutil

from hookd.store.backlog import Lost
from tests.harness.home import wait_for
from tests.stress.processes import daemon, end
from tests.stress.traffic import Gap

_NOT_RECORDED = ("is read-only, so calls are checked but not recorded",)
_BEHIND = "undo fell behind"
_CHILDREN = 3
"""The daemon's: undo's worker, the plugin's, and the shell that ends both."""


def stretch(traffic):
    """All since this was last called."""
    home, pid = traffic.home, daemon(traffic.home).pid
    home.rpc("reload")
    traffic.ask_for_reports()
    _audit(traffic)
    _journal(traffic)
    _backups(traffic)
    gaps(traffic)
    traffic.forget()
    if home.paths.unguarded.exists():
        traffic.find(f"unguarded: {home.paths.unguarded.read_text()}")
    for log in home.paths.state.glob("hookd.log*"):
        for line in {line.partition('"level"')[2] for line in log.read_text().splitlines()}:
            if '"traceback"' in line:
                traffic.find(f"a bug was logged: {line}")
    _processes(traffic, pid)


def gaps(traffic):
    """Between faults: each gap so far must lie at a fault during which hookd reported it."""
    while traffic.gaps:
        gap = traffic.gaps.pop(0)
        around = traffic.episodes_around(gap.began, gap.ended)
        reports = [said for episode in around for said in episode.reports]
        # A busy machine is enough for this one, and it is said only once the worker has caught up.
        reports += [said for when, said in traffic.notices if when > gap.began and _BEHIND in said]
        if any(word in said for said in reports for word in gap.words):
            traffic.count(f"gaps reported: {gap.kind}")
        else:
            heard = {episode.name: episode.reports for episode in around}
            traffic.find(f"a gap was not reported: {gap.what}; at {heard}")


def nothing_outlives_the_daemon(traffic):
    end(daemon(traffic.home), signal.SIGKILL)
    _processes(traffic, None)


def _audit(traffic):
    home, recorded = traffic.home, defaultdict(list)
    verified = home.ctl_json("audit", "--verify")
    if len(verified["problems"]) > bool(verified["lost"]):
        traffic.find(f"the audit log does not verify: {verified}")
    for record in home.ctl_json("audit", "--limit", "10000000"):
        recorded[record["session_id"], record["command"]].append(record["decision"])
    wrong = [(k, c) for k, c in traffic.calls.items() if recorded[k] != [c.decision]]
    traffic.count("audit records equal to the answer", len(traffic.calls) - len(wrong))
    _account_for(traffic, "audit", wrong, recorded)


def _journal(traffic):
    home, ran, stopped = traffic.home, defaultdict(list), defaultdict(list)
    for turn in json.loads(home.ctl("journal", "--json").stdout):
        for each in turn.get("commands", ()):
            state = each["unfinished"] or "allow"
            ran[turn["session_id"], each["command"]].append(state)
        for each in turn.get("interventions", ()):
            stopped[turn["session_id"], each["command"]].append(each["decision"])
    stops = {key: call for key, call in traffic.calls.items() if call.decision != "allow"}
    acknowledged = traffic.commands | stops
    recorded = {key: ran[key] + stopped[key] for key in acknowledged}
    wrong = [(k, c) for k, c in acknowledged.items() if recorded[k] != [c.decision]]
    traffic.count("journal records equal to the answer", len(acknowledged) - len(wrong))
    # A refusal reaches the journal just after the agent, as the manual says, and the audit before.
    cut_off = [(k, c) for k, c in wrong if k in stops and not recorded[k] and _met_kill(traffic, c)]
    traffic.count("refusals just before a kill, which only the audit log has", len(cut_off))
    _account_for(traffic, "journal", [each for each in wrong if each not in cut_off], recorded)


def _met_kill(traffic, call):
    return any(e.began - 1 < call.ended and call.began < e.killed_at for e in traffic.episodes)


def _account_for(traffic, store, wrong, recorded):
    """Only a failing disk may cost a record, and hookd must have counted it or said why not."""
    lost = Lost(traffic.home.paths, store)
    lost.add(-(counted := lost.count()))
    for key, call in wrong:
        what = f"{key} was answered {call.decision}, and the {store} has {recorded[key]}"
        around = [e.name for e in traffic.episodes_around(call.began, call.ended)]
        if not any("disk" in name for name in around):
            traffic.find(f"{what}; at {around}")
        elif counted and not any("read only" in name for name in around):
            counted -= 1
            traffic.count(f"gaps reported: {store} records")
        else:
            traffic.gaps.append(Gap(f"{store} records", what, *call[:2], _NOT_RECORDED))


def _backups(traffic):
    kept = {path.read_bytes() for path in traffic.home.paths.backups.rglob("*.bak")}
    traffic.count("TELOS versions backed up", len(kept & traffic.versions.keys()))
    for version in traffic.versions.keys() - kept:
        words = "the TELOS backup failed", "telos_auto_update failed", *_NOT_RECORDED
        gap = Gap("TELOS versions", f"no backup of {version}", *traffic.versions[version], words)
        traffic.gaps.append(gap)


def _processes(traffic, pid):
    try:
        wait_for(lambda: not _strays(traffic.home, pid), seconds=30)
    except AssertionError:
        traffic.find(f"left running: {_strays(traffic.home, pid)}")


def _strays(home, pid):
    """Processes of this home, other than the run's own, the one daemon and its few children."""
    own, children, found = psutil.Process().pid, [], []
    for each in home.processes():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(each)
            if pid != each and process.ppid() != own:
                (children if process.ppid() == pid else found).append(process.cmdline())
    return found + children * (len(children) > _CHILDREN)
