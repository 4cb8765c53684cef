"""Chats that never pause, and a record of everything that hookd acknowledged to them."""

import contextlib
import itertools
import time

from tests.harness import kiro
from tests.harness.chatter import Chatter
from tests.harness.commands import BLOCKED


class Traffic(Chatter):
    def __init__(self, home, chats):
        super().__init__(home, chats)
        self._disk_changes = 0
        """Odd while the disk is failing."""
        self.findings = []
        self.commands = []
        self.versions = []
        self.tosses = {}
        """Whether the shim blocked each command whose fate is left to chance."""

    @contextlib.contextmanager
    def disk_failing(self):
        """Meanwhile an edit goes ahead without its backup, as it is meant to."""
        self._disk_changes += 1
        try:
            yield
        finally:
            self._disk_changes += 1

    def send(self, payload, code=0):
        """What the shim did, if it answered as it should. With no `code`, any answer will do."""
        started = time.monotonic()
        try:
            done = self._home.shim(payload)
            assert code in (None, done.returncode), done
        except Exception as error:
            self.findings.append(f"{payload}: {error!r}")
            return None
        finally:
            self.events += 1
            self.slowest = max(self.slowest, time.monotonic() - started)
        return done

    def _chat(self, number):
        keys = {"session": f"chat-{number}", "engine": ("v3", "v2")[number % 2]}
        file = self._home.paths.telos.resolve() / f"notes-{number}.md"
        for turn in itertools.takewhile(lambda _: not self._over.is_set(), itertools.count()):
            command, version = f"echo {number}-{turn}", f"version {turn} of {number}\n".encode()
            self.send(kiro.prompt(f"do step {turn}", **keys))
            self.send(kiro.shell(f"{command}; {BLOCKED}", **keys), code=2)
            self.send(kiro.shell(f"deploy {turn}", **keys), code=2)
            if done := self.send(kiro.shell(toss := f"toss {number}-{turn}", **keys), code=None):
                self.tosses[toss] = done.returncode == 2
            self.send(kiro.shell(command, **keys))
            if self.send(kiro.ran(command, **keys)):
                self.commands.append(command)
            file.write_bytes(version)
            disk = self._disk_changes
            if self.send(kiro.write(file, **keys)) and disk == self._disk_changes and disk % 2 == 0:
                self.versions.append(version)
            if turn % 3:
                self.send(kiro.stop(**keys))
