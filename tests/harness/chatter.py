"""Chats that run in threads for as long as a `with` block lasts."""

import threading

from tests.harness.home import wait_for


class Chatter:
    """A subclass has `_chat(number)`, which counts its `events` and ends once `_over` is set."""

    def __init__(self, home, chats):
        self._home = home
        self._over = threading.Event()
        self._threads = [threading.Thread(target=self._chat, args=[n]) for n in range(chats)]
        self.events = 0
        self.slowest = 0

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        for thread in self._threads:
            thread.join()

    def let_pass(self, events=12):
        goal = self.events + events
        wait_for(lambda: self.events >= goal, seconds=120)
