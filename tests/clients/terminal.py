"""An agent's terminal UI on a pty, for what a headless run cannot show."""

import contextlib
import os
import re
import select
import signal
import subprocess
import termios

from tests.harness.home import wait_for

_NOT_TEXT = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_].*?(?:\x07|\x1b\\)|\s")


class Terminal:
    def __init__(self, home, command):
        self._pty, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=home.env | {"TERM": "xterm-256color"},
            cwd=home.project,
        )
        os.close(theirs)
        self._output = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._pty)

    def text(self):
        """All that was drawn, without spaces, which may be drawn by moving the cursor."""
        with contextlib.suppress(OSError):
            while select.select([self._pty], [], [], 0)[0]:
                self._output += os.read(self._pty, 65536)
        return _NOT_TEXT.sub(b"", self._output).decode(errors="replace")

    def wait_for(self, words):
        wait_for(lambda: words.replace(" ", "") in self.text(), seconds=60)

    def press(self, keys):
        os.write(self._pty, keys.encode())
