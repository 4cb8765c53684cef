"""`hookctl ui` on a year of data: how soon it shows things, and what it costs while open."""

import contextlib
import os
import pty
import select
import statistics
import subprocess
import termios
import time

import psutil

from tests.bench import history
from tests.bench.history import CALLS_A_TURN, TURNS_A_CHAT, TURNS_A_DAY
from tests.harness import kiro
from tests.harness.commands import CONFIRMED
from tests.harness.home import Home
from tests.harness.undo import Agent

DAYS, UNDO_TURNS = 365, 14 * TURNS_A_DAY
ROUNDS = 5


def fill_open_chat(home):
    agent = Agent(home)
    for number in range(TURNS_A_CHAT):
        with agent.turn(f"fix the auth bug, part {number}"):
            for n in range(CALLS_A_TURN):
                agent.write("auth.py", f"skew = {number}.{n}\n")
    home.shim(kiro.shell(CONFIRMED))


class Screen:
    def __init__(self, home):
        self._screen, device = pty.openpty()
        termios.tcsetwinsize(device, (40, 120))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
        self._shown, self._since = b"", time.perf_counter()
        env = home.env | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen([home.bin / "hookctl", "ui"], env=env, **streams)
        os.close(device)

    def press(self, keys):
        self._shown, self._since = b"", time.perf_counter()
        os.write(self._screen, keys.encode())

    def seconds_until(self, text):
        """From the start, or from the last key."""
        while text.encode() not in self._shown:
            assert select.select([self._screen], [], [], 30)[0], text
            self._shown += os.read(self._screen, 1 << 16)
        return time.perf_counter() - self._since

    def watch(self, seconds):
        """Take what it draws, or it would stop."""
        if select.select([self._screen], [], [], seconds)[0]:
            os.read(self._screen, 1 << 16)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)


def openings(home):
    for _ in range(ROUNDS):
        started = time.perf_counter()
        home.ctl("sessions")
        baseline = time.perf_counter() - started
        with contextlib.closing(Screen(home)) as screen:
            yield baseline, screen.seconds_until("1 waiting"), screen.seconds_until("Press a")


def run():
    with Home() as home:
        history.fill(home, DAYS, UNDO_TURNS)
        home.start()
        fill_open_chat(home)
        turns = DAYS * TURNS_A_DAY
        print(f"{turns:,} turns, {turns * CALLS_A_TURN:,} decisions, {3 * UNDO_TURNS:,} undo steps")
        names = "hookctl sessions", "the chats and the chart", "the steps and details too"
        medians = [statistics.median(each) for each in zip(*openings(home), strict=True)]
        for name, seconds in zip(names, medians, strict=True):
            print(f"{name:32}{seconds:6.2f} s{seconds / medians[0]:6.1f} x")
        with contextlib.closing(Screen(home)) as screen:
            screen.seconds_until("Press a")
            process = psutil.Process(screen.process.pid)
            before = sum(process.cpu_times()[:2])
            time.sleep(10)
            share = (sum(process.cpu_times()[:2]) - before) / 10
            print(f"open and idle: {share:.1%} of a core, {process.memory_info().rss / 1e6:.0f} MB")
            screen.press("/")
            screen.seconds_until("earch chats")
            screen.press("zebra")
            print(f"a search of the whole year: {screen.seconds_until('test_5.py'):.2f} s")
