"""A scratch home with hookd's real executables, for the tests, the demo and the benchmarks."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hookd import relay
from hookd.paths import Paths
from hookd.service import control
from hookd.support import system
from tests.harness import forks

BIN = Path(sys.executable).parent
REPOSITORY = Path(__file__).parents[2]
_USUAL = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}

if sys.platform == "darwin":
    # Its TMPDIR is long for a socket. That and /tmp are also links into /private, so each path
    # would have two spellings.
    tempfile.tempdir = "/Users/Shared"


def wait_for(condition, seconds=15):
    """The first true value of `condition()`."""
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, f"still false after {seconds} s"
        time.sleep(0.01)
    return value


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


class Home:
    forks = None
    """Set for the test suite, and not for what is timed or shown."""

    def __init__(self, name="home", bin=BIN):
        # Not pytest's tmp_path, whose length would put every socket on the long-path route.
        self.scratch = Path(tempfile.mkdtemp(prefix="hookd-")).resolve()
        self.root = self.scratch / name
        self.project = self.root / "app"
        (self.project / ".git").mkdir(parents=True)
        self.bin = bin
        self.env = {"HOME": str(self.root), **_USUAL}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while pids := self.processes("hookd", "hookd.undo.worker"):
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        shutil.rmtree(self.scratch, ignore_errors=True)

    @property
    def paths(self):
        paths = Paths(self.env)
        paths.kiro_hook_file = paths.kiro / "hooks/hookd.json"
        paths.kiro_agent = paths.kiro / "agents/hookd.json"
        paths.kiro_settings = paths.kiro / "settings/cli.json"
        paths.steering = paths.kiro / "steering/hookd-telos.md"
        return paths

    def daemons(self):
        """The pids of the `hookd` processes that were started in this home."""
        return self.processes("hookd")

    def undo_workers(self):
        return self.processes("hookd.undo.worker")

    def processes(self, *names):
        """Those that were started in this home, or only those with such a name in their command."""
        import psutil

        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                named = not names or any(Path(word).name in names for word in process.cmdline()[:4])
                if named and process.environ().get("HOME") == str(self.root):
                    found.append(process.pid)
        return found

    def run(self, command, input=b"", env=None, **options):
        """Run a process the way Kiro runs a hook: on pipes, in a session of its own."""
        done = subprocess.run(
            command,
            input=input,
            capture_output=True,
            env=self.env | (env or {}),
            **{"cwd": self.project, "start_new_session": True, "timeout": 60} | options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def shim(self, payload, *arguments, env=None):
        if isinstance(payload, dict):
            payload = json.dumps({"cwd": str(self.project)} | payload).encode()
        command = shlex.join([str(self.bin / "hookd-shim"), *arguments])
        done = self.run(["/bin/sh", "-c", command], payload, env)
        assert done.returncode in (0, 2), done
        assert bool(done.stderr) == (done.returncode == 2), done
        return done

    def as_registered(self, payload):
        """Run the command that `hookctl install` gave to Kiro."""
        hook = json.loads(self.paths.kiro_hook_file.read_text())["hooks"][0]["action"]["command"]
        payload = json.dumps({"cwd": str(self.project)} | payload).encode()
        return self.run(["/bin/sh", "-c", hook], payload)

    def ctl(self, *arguments, **options):
        command = [self.bin / "hookctl", *arguments]
        is_usual = (
            not options and self.bin == BIN and self.env == {"HOME": str(self.root), **_USUAL}
        )
        may_fork = self.forks and is_usual and arguments and arguments[0] in forks.COMMANDS
        forked = may_fork and self.forks.run(command, self.env, self.project)
        return forked or self.run(command, **options)

    def ctl_json(self, *arguments):
        done = self.ctl(*arguments, "--json")
        assert done.stdout, done
        return json.loads(done.stdout)

    def rpc(self, method, **params):
        return control.call(self.paths, method, params, seconds=30)

    def connect(self):
        return relay.connect(self.paths.socket, timeout=15)

    def answers(self):
        """The daemon's pid, if one answers."""
        with contextlib.suppress(control.NotRunning):
            return self.rpc("status")["pid"]

    def start(self):
        """Start a daemon as the shim does, however long that takes on a busy machine."""
        self.run(["/bin/sh", "-c", '"$0" --detached 2>&1 &', self.bin / "hookd"])
        return wait_for(self.answers)

    def kill(self, number=signal.SIGKILL):
        pid = self.answers()
        os.kill(pid, number)
        wait_for(lambda: system.process(pid) is None)

    @contextlib.contextmanager
    def without_daemon(self):
        """A daemon that cannot start, so that every event goes to the shim's fallback."""
        self.env["HOOKD_SOCKET"] = "/dev/null/hookd.sock"
        yield
        del self.env["HOOKD_SOCKET"]

    def configure(self, text):
        write(self.paths.settings, text)

    def telos(self, name, content):
        return write(self.paths.telos / name, content)

    def log(self):
        path = self.paths.log
        return (
            [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
        )

    def stored_bytes(self):
        """Everything that hookd has written, to search for what must not be there."""
        found = (p for folder in self.paths.records for p in folder.rglob("*") if p.is_file())
        return b"\n".join(path.read_bytes() for path in found)
