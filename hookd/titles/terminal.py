"""The terminal that an agent runs in, and its title."""

import os
import re
from itertools import islice

from hookd.support import system
from hookd.support.text import printable

_SAVE_TITLE, _RESTORE_TITLE = b"\x1b[22;0t", b"\x1b[23;0t"
_PSEUDO_TERMINAL = re.compile(r"/dev/pts/\d+")
_MAX_ANCESTORS = 8


def device_of(pid: int, shared_server: str = "") -> str:
    """The terminal of a process or its nearest ancestor, or "". Hooks themselves have none.

    A process with the argument `shared_server` serves many chats, so its terminal is no one's.
    """
    for process in islice(system.ancestors(pid), _MAX_ANCESTORS):
        if shared_server and shared_server in system.arguments(process.pid):
            break
        streams = (system.stream(process.pid, number) for number in range(3))
        if device := process.terminal or next(filter(_PSEUDO_TERMINAL.fullmatch, streams), ""):
            return device
    return ""


class Terminal:
    """Never blocks. While it is open, the device's number cannot pass to someone else's new tab."""

    def __init__(self, device: str) -> None:
        self._descriptor = os.open(device, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        self._unsent = b""
        self._wanted = self._shown = ""

    def save_title(self) -> None:
        self._unsent += _SAVE_TITLE

    def send(self, sequence: bytes) -> None:
        self._unsent += sequence
        self.flush()

    def is_behind(self) -> bool:
        return bool(self._unsent)

    def show(self, title: str) -> None:
        self._wanted = title
        self.flush()

    def restore_title(self, otherwise: str) -> None:
        """Not every terminal keeps saved titles; those that do not are left with `otherwise`."""
        self.show(otherwise)
        self._unsent += _RESTORE_TITLE
        self.flush()

    def flush(self) -> None:
        """Raises OSError once the terminal is closed. After Ctrl-S, the latest title waits."""
        try:
            while self._unsent or self._wanted != self._shown:
                if not self._unsent:
                    self._unsent = b"\x1b]0;%s\x07" % printable(self._wanted).encode()
                    self._shown = self._wanted
                self._unsent = self._unsent[os.write(self._descriptor, self._unsent) :]
        except BlockingIOError:
            pass

    def close(self) -> None:
        os.close(self._descriptor)
