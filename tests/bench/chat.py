"""A chat as an agent has it, timed: turns of several calls, each with an event before and after."""

import itertools
import json
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil

from hookd.config.security import SecuritySettings
from hookd.guard import Guard
from hookd.hosts import tools
from tests.bench import workload
from tests.bench.timing import spawn
from tests.harness import kiro
from tests.harness.home import REPOSITORY, wait_for

CALLS_A_TURN = 10
_RESULT = f"Output:\n{workload.prose(1000)}\nExit Code: 0"
_workers = {}


class Chat:
    """Its methods return the seconds that the agent waits."""

    def __init__(self, home, name="chat-1", *, cwd=None, shim=None, files=0, settles=False):
        """With `files` of `make_tree`, a command that may write edits one of them.

        One that `settles` lets undo finish after each call, as it does while a model thinks.
        """
        self.home, self._project, self._files = home, cwd or home.project, files
        self._argv = [str(shim or home.bin / "hookd-shim")]
        self._keys = {"session_id": name, "cwd": str(self._project)}
        self._settles, self._calls = settles, itertools.count()
        self._reads, self._writes, self._prompts = map(
            workload.filled, (workload.READS, workload.MAY_WRITE, workload.PROMPTS)
        )

    def send(self, payload, statuses=(0,)):
        data = json.dumps(payload | self._keys).encode()
        return spawn(self._argv, data, self.home.env, statuses)

    def prompt(self):
        return self.send(kiro.prompt(next(self._prompts)))

    def call(self, before, work=lambda: None, statuses=(0, 2)):
        """The wait before the call, and after it."""
        if not (number := next(self._calls)):
            self.send(kiro.start())
            self.prompt()
        first = self.send(before, statuses)
        work()
        waits = first, self.send(kiro.after(before, _RESULT))
        if not (number + 1) % CALLS_A_TURN:
            self.send(kiro.stop())
            self.prompt()
        if self._settles:
            until_quiet(self.home)
        return waits

    def reading(self):
        return self.call(kiro.shell(next(self._reads)), statuses=(0,))

    def writing(self):
        work = self.edit()[1] if self._files else lambda: None
        return self.call(kiro.shell(next(self._writes)), work, statuses=(0,))

    def reads(self):
        return self.reading()[0]

    def writes(self):
        return self.writing()[0]

    def checks(self, suffix=""):
        return {f"only reads{suffix}": self.reads, f"may write{suffix}": self.writes}

    def edit(self):
        """A file, and a function that changes it."""
        path = self._project / workload.name_of(random.randrange(self._files))
        return path, lambda: path.write_text(path.read_text() + f"# {random.random()}\n")


def start(home):
    """A fresh daemon, whose snapshot of the project is done."""
    if home.answers():
        home.kill(signal.SIGTERM)
        wait_for(lambda: not home.undo_workers())
    home.start()
    chat = Chat(home, "first", settles=True)
    chat.writes()
    chat.send(kiro.end())


def check_rows(home):
    """That the commands are of the kinds that their rows say, and that every hook has worked."""
    guard = Guard(SecuritySettings(), home.paths)
    for template in workload.READS + workload.MAY_WRITE:
        tool = tools.shell("", {"command": next(workload.filled([template]))})
        effects = guard.inspect(tool, str(home.project), home.env).effects
        assert effects.read_only == (template in workload.READS), template
    assert not (problems := home.rpc("status")["problems"]), problems


def on_the_c_library(home):
    """The shim of every system but Linux on x86-64. None if it cannot be built."""
    shim = home.scratch / "static-shim"
    build = ["cc", "-std=c11", "-O2", "-static", "-o", shim, REPOSITORY / "shims/shim.c"]
    is_built = shutil.which("cc") and not subprocess.run(build, capture_output=True).returncode
    return shim if is_built else None


def until_quiet(home):
    """Until the worker sleeps, as it does while a model thinks."""
    known = _workers.get(home)  # finding it takes long
    if not (known and known.is_running() and known.status() != "zombie"):
        _workers[home] = psutil.Process(wait_for(home.undo_workers)[0])
    worker = _workers[home]

    def is_quiet():
        before = worker.cpu_times()[:2]
        states = {time.sleep(0.004) or worker.status() for _ in range(3)}
        return states == {"sleeping"} and before == worker.cpu_times()[:2]

    wait_for(is_quiet, 600)


def processes(home):
    """The daemon and all its workers."""
    daemon = psutil.Process(home.answers())
    return [daemon, *daemon.children(recursive=True)]


def cpu_seconds(process):
    """On Linux, `cpu_times` counts only whole hundredths."""
    if not psutil.LINUX:
        return sum(process.cpu_times()[:2])
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9
