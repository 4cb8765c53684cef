"""`hookctl`, forked from a process that has imported it, which costs a tenth of starting it.

That makes it affordable to undo and redo every step, and lets one be killed at a chosen write.
"""

import gc
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

_WRITES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.symlink"}


class Forking:
    def __init__(self, home):
        self._server = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=home.env,
            start_new_session=True,
            text=True,
        )

    def run(self, arguments, cwd, killed_at=0):
        """`killed_at` counts its writes, from the first one within `cwd`."""
        print(json.dumps([arguments, str(cwd), killed_at]), file=self._server.stdin, flush=True)
        return subprocess.CompletedProcess(arguments, *json.loads(self._server.stdout.readline()))

    def close(self):
        self._server.communicate()


def _die_at(count, folder):
    writes = []

    def hear(event, arguments):
        if event in _WRITES and (writes or folder in str(arguments)):
            writes.append(event)
            if len(writes) == count:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hear)


def _serve():
    from hookd.cli.main import build_app, main

    build_app(["undo"])
    gc.freeze()
    for line in sys.stdin:
        sys.argv[1:], cwd, killed_at = json.loads(line)
        streams = [os.dup(file.fileno()) for file in (TemporaryFile(), TemporaryFile())]  # noqa: SIM115
        if not (pid := os.fork()):
            for number, stream in enumerate(streams, 1):
                os.dup2(stream, number)
            os.chdir(cwd)
            if killed_at:
                _die_at(killed_at, cwd)
            try:
                main()
            except SystemExit as leaving:
                os._exit(leaving.code or 0)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        said = [Path(f"/proc/self/fd/{stream}").read_text() for stream in streams]
        print(json.dumps([code, *said]), flush=True)
        for stream in streams:
            os.close(stream)


if __name__ == "__main__":
    _serve()
