"""What must hold once the faults are over."""

import contextlib
from collections import Counter

import psutil

from tests.harness.home import wait_for
from tests.stress.faults import audit_findings, daemon


def afterwards(home, traffic):
    pid = daemon(home)
    home.rpc("reload")
    turns = home.ctl_json("journal")
    found = Counter(each["command"] for turn in turns for each in turn.get("commands", ()))
    for command in traffic.commands:
        if found[command] != 1:
            yield f"the journal has `{command}` {found[command]} times"
    kept = {path.read_bytes() for path in home.paths.backups.rglob("*.bak")}
    yield from (f"no backup of {lost}" for lost in set(traffic.versions) - kept)
    print(f"acknowledged: {len(traffic.commands):,} commands, {len(traffic.versions):,} versions")

    yield from audit_findings(home, traffic)
    if home.paths.unguarded.exists():
        yield f"unguarded: {home.paths.unguarded.read_text()}"
    for line in home.paths.log.read_text().splitlines():
        if '"traceback"' in line:
            yield f"a bug was logged: {line}"
    try:
        wait_for(lambda: not _strays(home, pid), seconds=30)
    except AssertionError:
        yield f"left running: {_strays(home, pid)}"


def _strays(home, pid):
    """Processes of this home other than the one daemon and its plugin's worker."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            ours = process.environ().get("HOME") == str(home.root)
            if ours and pid not in (process.pid, process.ppid()):
                found.append(process.cmdline())
    return found
