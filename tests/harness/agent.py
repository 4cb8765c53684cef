"""A stand-in for an agent's process: it runs the shim as Kiro does, perhaps in a terminal."""

import json
import os
import pty
import re
import select
import subprocess
import sys

PROGRAM = """
import os, subprocess, sys
if len(sys.argv) > 2:
    os.close(os.open(sys.argv[2], os.O_RDWR))  # becomes this session's controlling terminal
for line in sys.stdin.buffer:
    done = subprocess.run(["/bin/sh", "-c", '"$0"; exit $?', sys.argv[1]], input=line,
                          capture_output=True, start_new_session=True)
    print(done.returncode, repr(done.stdout), flush=True)
"""


class Agent:
    def __init__(self, home, *, in_terminal=True):
        self.home = home
        self.screen, self.device = pty.openpty()
        self.received = b""
        terminal = [os.ttyname(self.device)] if in_terminal else []
        self.process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, home.bin / "hookd-shim", *terminal],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=home.env,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.exit()
        self.close_terminal()

    def send(self, payload):
        """The shim's exit code and stdout, as one line."""
        self.process.stdin.write(
            json.dumps({"cwd": str(self.home.project)} | payload).encode() + b"\n"
        )
        self.process.stdin.flush()
        return self.process.stdout.readline().decode().strip()

    def exit(self):
        if self.process.returncode is None:
            self.process.communicate()

    def close_terminal(self):
        if self.screen is not None:
            os.close(self.device)
            self.screen = os.close(self.screen)

    def output(self):
        while select.select([self.screen], [], [], 0)[0]:
            self.received += os.read(self.screen, 65536)
        return self.received

    def titles(self):
        return re.findall("\x1b\\]0;(.*?)\x07", self.output().decode())

    def title(self):
        return "".join(self.titles()[-1:])
