"""The chats of a run, and a record of all that hookd acknowledged and reported to them."""

import contextlib
import json
import random
import re
import shutil
import threading
import time
import traceback
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.harness import kiro
from tests.harness.chatter import Chatter
from tests.harness.home import wait_for
from tests.stress import shim

_NOTICE = re.compile(rb"hookd has a problem that the user may not know of: (.*)")
_FINDINGS_WITH_EVIDENCE = 20
"""A copy of all that hookd has stored, since the end of a stretch deletes that."""
_RECOVERY_SECONDS = 3
"""For so long after a fault, a process may still be starting because of it."""


@dataclass
class Episode:
    """A fault or a pair of them, and what hookd reported meanwhile."""

    name: str
    began: float = field(default_factory=time.monotonic)
    ended: float = float("inf")
    killed_at: float = 0
    reports: set[str] = field(default_factory=set)


class Call(NamedTuple):
    began: float
    ended: float
    decision: str


class Gap(NamedTuple):
    """Something that hookd did not keep. It is a finding unless a report has one of `words`."""

    kind: str
    what: str
    began: float
    ended: float
    words: tuple[str, ...]


class Traffic(Chatter):
    def __init__(self, home, kinds, seed):
        super().__init__(home, len(kinds))
        self.home, self._shim = home, str(home.bin / "hookd-shim")
        self.chats = [kind(self, n, random.Random(f"{seed}-{n}")) for n, kind in enumerate(kinds)]
        self._at_work = {chat: threading.Lock() for chat in self.chats}
        self._resting = []
        self._counting = threading.Lock()
        self.totals = Counter()
        self.slowest_under = ""
        self.findings = []
        self.episodes = []
        self.notices = deque(maxlen=100)
        self.gaps = []
        self.is_disk_failing = False
        self.has_plugins = True
        self.is_hurried = False
        """Around a fault the builders do not pause, so that it meets them at work."""
        self.undo_is_to_die = False
        self.forget()

    def forget(self):
        """What has been checked."""
        self.calls, self.commands, self.versions = {}, {}, {}

    def count(self, what, number=1):
        with self._counting:
            self.totals[what] += number

    def find(self, finding):
        self.findings.append(finding)
        latest = ", then ".join(episode.name for episode in self.episodes[-2:])
        print(f"FINDING at event {self.events:,} ({latest}): {finding}", flush=True)
        if (number := len(self.findings)) <= _FINDINGS_WITH_EVIDENCE:
            with contextlib.suppress(OSError):  # its files come and go meanwhile
                shutil.copytree(self.home.paths.kiro, self.home.root / f"finding-{number}", True)

    def send(self, payload, expected=("allow",)):
        """The decision, if it is one of those expected."""
        stdin, began = json.dumps(payload).encode(), time.monotonic()
        answer = shim.run(self._shim, stdin, self.home.env)
        ended = time.monotonic()
        with self._counting:
            self.events += 1
            if ended - began > self.slowest:
                self.slowest = ended - began
                self.slowest_under = self.episodes[-1].name if self.episodes else "no fault"
        decision = {(0, False): "allow", (2, True): "block"}.get((answer.code, bool(answer.stderr)))
        if decision not in expected:
            self.find(f"{payload} got {answer}, not {' or '.join(expected)}")
            return None
        if notice := _NOTICE.search(answer.stdout):
            self.notices.append((ended, notice[1].decode()))
            if self.episodes:
                self.episodes[-1].reports.add(notice[1].decode())
        if arguments := payload.get("tool_input"):
            key = payload["session_id"], arguments.get("command")
            if "path" in arguments:
                self.calls.setdefault((key[0], arguments["path"]), Call(began, ended, decision))
            else:
                records = self.commands if "tool_response" in payload else self.calls
                records[key] = Call(began, ended, decision)
        return decision

    def ask_for_reports(self):
        """As a user would: by starting a chat."""
        keys = {"session": f"asking-{self.events}", "cwd": str(self.home.project)}
        self.send(kiro.start(**keys))
        self.send(kiro.end(**keys))

    def episodes_around(self, began, ended):
        return [
            e for e in self.episodes if e.began <= ended and began <= e.ended + _RECOVERY_SECONDS
        ]

    def let_pass(self, events=12, seconds=120):
        """With fewer `seconds`, it may end early: some faults make each event start a process."""
        goal, enough_at = self.events + events, time.monotonic() + seconds
        at_least = min(goal, self.events + len(self.chats))
        wait_for(
            lambda: self.events >= (goal if time.monotonic() < enough_at else at_least), seconds=180
        )

    def pause(self, chat, events):
        goal = self.events + events
        while self.events < goal and not (self.is_hurried or self.should_stop(chat)):
            time.sleep(0.01)

    def should_stop(self, chat):
        return self._over.is_set() or any(isinstance(chat, kind) for kind in self._resting)

    @contextlib.contextmanager
    def resting(self, kind=object):
        """The chats of that kind finish their rounds, and begin no more."""
        self._resting.append(kind)
        try:
            for chat, at_work in self._at_work.items():
                if isinstance(chat, kind):
                    with at_work:
                        pass
            yield
        finally:
            self._resting.remove(kind)

    def _chat(self, number):
        with contextlib.closing(self.chats[number]) as chat:
            while not self._over.is_set():
                with self._at_work[chat]:
                    if not self.should_stop(chat):
                        try:
                            chat.round()
                            continue
                        except Exception:
                            self.find(traceback.format_exc())
                time.sleep(0.02)
