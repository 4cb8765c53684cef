"""Whether real events arrive, and how fast they are answered."""

import shutil
import statistics
import time
from collections.abc import Iterator

from hookd import relay
from hookd.doctor import wiring
from hookd.doctor.probe import HARMLESS, Probe
from hookd.doctor.setup import Setup, Status
from hookd.events import EventKind
from hookd.hosts.host import Host
from hookd.install import agents
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.support.text import counted
from hookd.support.timestamps import DAY, duration, local

_COMMAND_CHECK_MS = 10
_BUDGETS_MS = {
    EventKind.PRE_TOOL_USE: _COMMAND_CHECK_MS,
    EventKind.SESSION_START: 50,
    EventKind.USER_PROMPT_SUBMIT: 200,
}
_JOURNAL_MS = 100  # the other events only feed the journal
_ENOUGH_EVENTS = 20  # with fewer, the daemon's cold first answer counts for too much
_TIMED_RUNS = 15
_SILENT_DAYS = 3
_WHY_SLOW = "look for a slow hook with hookctl plugins, and for load on the machine"


def last_events(setup: Setup, status: Status) -> Iterator[Diagnosis]:
    by_host, by_hook = status["last_seen"]["events"], status["last_seen"]["hooks"]
    for host in setup.hosts:
        if seen := by_host.get(host.name):
            yield ok("events", f"{host.title} last sent {_with_ages(seen)}")
        else:
            yield _silence(setup, host)
    if by_hook:
        yield ok("events", f"hooks last ran: {_with_ages(by_hook)}")


def latency(setup: Setup, status: Status) -> Iterator[Diagnosis]:
    if probe := wiring.first_probe(setup):
        yield from _command_check(probe)
    for event, timing in status["events"].items():
        budget = _BUDGETS_MS.get(event, _JOURNAL_MS)
        message = (
            f"{event} in the daemon, {counted(timing['count'], 'time')}: median"
            f" {timing['p50_ms']:.1f} ms, p99 {timing['p99_ms']:.1f} ms; the budget is {budget} ms"
        )
        if timing["p50_ms"] > budget and timing["count"] >= _ENOUGH_EVENTS:
            yield problem("latency", message, _WHY_SLOW)
        else:
            yield (note if timing["p99_ms"] > budget else ok)("latency", message)


def _silence(setup: Setup, host: Host) -> Diagnosis:
    """Normal just after an install, or while the agent is not installed."""
    files = [each.path for each in agents.known_registrations(host, setup.paths)]
    registered = max(path.stat().st_mtime for path in files if path.exists())
    fix = " ".join(f"start a new chat in {host.title}. {host.after_install}".split()).rstrip(".")
    if time.time() - registered > _SILENT_DAYS * DAY and shutil.which(host.program):
        message = f"{host.title} has never called hookd, which was registered {_ago(registered)}"
        return problem("events", message, fix)
    return note("events", f"{host.title} has sent no event yet", fix)


def _command_check(probe: Probe) -> Iterator[Diagnosis]:
    """The whole shim process, without the time that the host's shell takes to start."""
    if not probe.ask_about(HARMLESS).lets_pass:
        return  # reported under "hooks"
    shell_alone = probe._replace(command=":")
    pairs = [
        (probe.ask_about(HARMLESS).seconds, shell_alone.ask_about(HARMLESS).seconds)
        for _ in range(_TIMED_RUNS)  # in turns, as the machine's load may change meanwhile
    ]
    shell = min(min(pair) for pair in pairs)
    runs = [(whole - shell) * 1000 for whole, _ in pairs]
    median = statistics.median(runs)
    message = f"a command check takes {median:.1f} ms; the budget is {_COMMAND_CHECK_MS} ms"
    if median <= _COMMAND_CHECK_MS:
        yield ok("latency", message)
    elif relay.installed_shim() == "python":
        yield note("latency", f"{message}, with the Python shim", "reinstall with a C compiler")
    elif min(runs) <= _COMMAND_CHECK_MS:
        yield note("latency", f"{message}; the best run met it, so the machine may be busy")
    else:
        yield problem("latency", message, "hookctl restart, and look for load on the machine")


def _with_ages(times: dict[str, str]) -> str:
    latest_first = sorted(times, key=times.__getitem__, reverse=True)
    return ", ".join(f"{name} {_ago(local(times[name]).timestamp())}" for name in latest_first)


def _ago(when: float) -> str:
    return f"{duration(max(time.time() - when, 0))} ago"
