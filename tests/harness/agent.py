"""A stand-in for an agent's process: it runs the shim as Kiro does, perhaps in a terminal."""

import json
import os
import pty
import re
import select
import subprocess
import sys

from tests.harness.home import wait_for

PROGRAM = """
import os, subprocess, sys
if len(sys.argv) > 2:
    os.close(os.open(sys.argv[2], os.O_RDWR))  # becomes this session's controlling terminal
jobs = []
for line in sys.stdin.buffer:
    if line.startswith(b"!"):
        jobs.append(subprocess.Popen(["/bin/sh", "-c", line[1:]], stdin=subprocess.DEVNULL))
        print(jobs[-1].pid, flush=True)
        continue
    done = subprocess.run(["/bin/sh", "-c", '"$0"; exit $?', sys.argv[1]], input=line,
                          capture_output=True, start_new_session=True)
    print(done.returncode, repr(done.stdout), flush=True)
for job in jobs:
    job.kill()
"""


class Agent:
    def __init__(self, home, *, in_terminal=True, env=None):
        self.home = home
        self.screen, self.device = pty.openpty()
        self.received = b""
        terminal = [os.ttyname(self.device)] if in_terminal else []
        self.process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, home.bin / "hookd-shim", *terminal],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=home.env | (env or {}),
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

    def start(self, command):
        """Run a command as its tool does, without waiting for it. Returns the pid."""
        self.process.stdin.write(f"!{command}\n".encode())
        self.process.stdin.flush()
        return int(self.process.stdout.readline())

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

    def settled_output(self):
        """With all that has been written so far, which a pty passes on a moment later."""
        os.write(self.device, b"\0")
        wait_for(lambda: self.output().endswith(b"\0"))
        self.received = self.received[:-1]
        return self.received

    def titles(self):
        return re.findall("\x1b\\]0;(.*?)\x07", self.output().decode())

    def title(self):
        return "".join(self.titles()[-1:])
