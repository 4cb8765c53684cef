"""Agents that really change a scratch project. Python stands in for what their commands do."""

import contextlib
import itertools
import os
import stat
import subprocess
import time

from hookd.config import Settings
from hookd.undo.policy import policy_of
from hookd.undo.projects import Projects
from hookd.undo.records import Reach
from hookd.undo.tracking.watch import Watcher, best_watcher
from hookd.undo.wire import Request, Targets
from tests.harness import kiro
from tests.harness.home import write

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments):
    env = {"PATH": os.environ["PATH"], **GIT_ENV}
    command = ["git", "-C", folder, "-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments]
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout


def fill(folder, files):
    for name, content in files.items():
        write(folder / name, content)


def repository(folder, files):
    """With these files committed."""
    fill(folder, files)
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=first")


def tree(folder, *, with_git=False):
    """Everything about a folder that an undo must bring back."""
    found = {}
    for path in folder.rglob("*"):
        name, mode = str(path.relative_to(folder)), path.lstat().st_mode
        if with_git or ".git" not in name.split("/"):
            is_file = stat.S_ISREG(mode)
            found[name] = (
                mode,
                path.read_bytes() if is_file else path.is_symlink() and path.readlink(),
            )
    return found


def without_inotify(home):
    """A daemon from `home.start` then takes the paths that macOS takes: no inotify and no /proc."""
    write(home.scratch / "macos" / "inotify_simple.py", "raise ImportError\n")
    no_proc = "from hookd.support import system\nsystem.HAS_PROC = False\n"
    write(home.scratch / "macos" / "sitecustomize.py", no_proc)
    home.env["PYTHONPATH"] = str(home.scratch / "macos")


def let_the_clock_tick():
    """Until file times, which lag, tell what comes next from what came before."""
    until = time.time_ns() + 25_000_000
    while time.time_ns() < until:
        time.sleep(0.005)


class Agent:
    """A Kiro chat, through the real shim."""

    def __init__(self, home, chat="chat-1", cwd=None):
        self.home = home
        self.keys = {"session": chat, "cwd": str(cwd or home.project)}

    def send(self, payload):
        return self.home.shim(payload).stdout

    def start(self):
        return self.send(kiro.start(**self.keys))

    def prompt(self, text="tidy the cart"):
        return self.send(kiro.prompt(text, **self.keys))

    def stop(self):
        self.send(kiro.stop(**self.keys))

    @contextlib.contextmanager
    def turn(self, text="tidy the cart"):
        self.prompt(text)
        yield self
        self.stop()

    @contextlib.contextmanager
    def calling(self, before):
        assert kiro.decision(self.home.shim(before)) == "allow"
        yield
        self.send(kiro.after(before, "Output:\n\n\nExit Code: 0"))

    def running(self, command="./reset.sh"):
        return self.calling(kiro.shell(command, **self.keys))

    def write(self, path, content):
        with self.calling(kiro.write(path, **self.keys)):
            write(self.home.project / path, content)

    @contextlib.contextmanager
    def one_step(self, command="./reset.sh"):
        with self.turn(), self.running(command):
            yield


class Worker:
    """The worker's logic within this process, which is many times cheaper than a daemon."""

    def __init__(self, home, *, inotify=True, settings=None):
        self.home = home
        home.paths.kiro.mkdir(exist_ok=True)
        self._policy = policy_of(settings or Settings(), home.paths)
        self._watch = best_watcher if inotify else lambda _: Watcher()
        self._ids = itertools.count()
        self.projects = Projects(home.paths, self._policy, self._watch)

    def close(self):
        for root in list(self.projects.open):
            self.projects.close(root)

    def kill(self):
        """All that it held in memory is lost, and the next request finds a new one."""
        self.close()
        self.projects = Projects(self.home.paths, self._policy, self._watch)

    def send(self, kind, chat="chat-1", seconds=60, **fields):
        now = time.time_ns()
        known = {"root": str(self.home.project), "host": "kiro", "deadline": now + seconds * 10**9}
        replies = []
        request = Request(kind=kind, chat=chat, sent=now, **known | fields)
        self.projects.answer(request, replies.append)
        return replies[-1]

    def work(self):
        """Its background work, to the end."""
        for root, project in list(self.projects.open.items()):
            with self.projects.guarded(root), project.transaction():
                project.tracker.drain()
                project.work(lambda: False)

    def begin(self, chat="chat-1", text="./reset.sh", targets=None, **fields):
        call = {"call_id": f"call-{next(self._ids)}", "tool": "shell", "text": text}
        self.send("before", chat, targets=targets or Targets(), **call, **fields)
        return call

    @contextlib.contextmanager
    def running(self, chat="chat-1", text="./reset.sh", targets=None):
        call = self.begin(chat, text, targets)
        yield
        self.send("after", chat, **call)

    def writing(self, path, chat="chat-1"):
        targets = Targets([str(self.home.project / path)], destroys=True, reach=Reach.NAMED)
        return self.running(chat, str(path), targets)

    @contextlib.contextmanager
    def turn(self, chat="chat-1"):
        self.send("prompt", chat, text="tidy the cart")
        self.work()
        yield
        self.send("stop", chat)

    @contextlib.contextmanager
    def one_step(self, chat="chat-1", **call):
        with self.turn(chat), self.running(chat, **call):
            yield
