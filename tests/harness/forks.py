"""`hookctl` in a process of its own, forked from one that has done the imports.

They are nine tenths of a short run, and the tests make many hundreds of those.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

COMMANDS = {
    *("allow", "approve", "audit", "changes", "check", "checkpoint", "config", "context", "diff"),
    *("journal", "plugins", "redo", "rules", "sessions", "telos", "undo"),
}
"""The others start daemons, run on, or look at their own installation."""
_STREAMS = "stdout", "stderr"


class Forks:
    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="hookd-")
        self._lock = threading.Lock()
        self._server = subprocess.Popen(
            [sys.executable, "-I", __file__, self._folder.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"HOME": self._folder.name, "LANG": "C.UTF-8"},
            text=True,
        )
        return self

    def __exit__(self, *_):
        self._server.communicate()
        self._folder.cleanup()

    def run(self, command, env, cwd):
        """None while it is busy, so that runs which are meant to overlap still do."""
        if not self._lock.acquire(blocking=False):
            return None
        request = [list(map(os.fsdecode, command)), env, os.fsdecode(cwd)]
        print(json.dumps(request), file=self._server.stdin, flush=True)
        code = int(self._server.stdout.readline())
        said = [Path(self._folder.name, name).read_bytes().decode() for name in _STREAMS]
        self._lock.release()  # not after an interruption, which leaves an answer unread
        return subprocess.CompletedProcess(command, code, *said)


def _serve(folder):
    """Returns its request in each fork, and exits in the server."""
    for line in sys.stdin:
        if not (pid := os.fork()):
            os.setsid()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            for number, name in enumerate(_STREAMS, 1):
                os.dup2(os.open(f"{folder}/{name}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
    sys.exit()


if __name__ == "__main__":
    import typer

    from hookd.cli.main import build_app, main

    # Typer imports more when it first parses a value.
    typer.main.get_command(build_app()).commands["audit"].make_context("audit", ["--limit", "1"])
    gc.freeze()
    sys.argv, env, cwd = _serve(sys.argv[1])
    os.environ.update(env)
    os.chdir(cwd)
    signal.alarm(60)
    try:
        main()  # Typer always ends it with an exit
    except SystemExit as end:
        gc.collect()
        os._exit(end.code)  # to take the modules apart would cost more than the command
